"""Pod templates, as each release of kruise-manager reads, defaults and records them."""

from kubectl_kruise.model.template.canonical import canonical_template, dropped_fields
from kubectl_kruise.model.template.defaults import with_claim_defaults, with_webhook_defaults
from kubectl_kruise.model.template.paths import FieldPath, differences, format_path
from kubectl_kruise.model.template.recorded import claim_templates_hash, container_hashes, revision_data, template_of
from kubectl_kruise.model.template.validation import validate_template

__all__ = [
    "FieldPath",
    "canonical_template",
    "claim_templates_hash",
    "container_hashes",
    "differences",
    "dropped_fields",
    "format_path",
    "revision_data",
    "template_of",
    "validate_template",
    "with_claim_defaults",
    "with_webhook_defaults",
]
