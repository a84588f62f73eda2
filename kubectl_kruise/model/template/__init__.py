"""Pod templates, as each version of kruise-manager reads, defaults and records them."""

from kubectl_kruise.model.template.canonical import canonical_template, dropped_fields
from kubectl_kruise.model.template.defaults import with_pvc_defaults, with_webhook_defaults, without_webhook_defaults
from kubectl_kruise.model.template.paths import FieldPath, differences, format_path
from kubectl_kruise.model.template.recorded import container_hashes, pvc_templates_hash, revision_data, template_of
from kubectl_kruise.model.template.validation import validate_template

__all__ = [
    "FieldPath",
    "canonical_template",
    "container_hashes",
    "differences",
    "dropped_fields",
    "format_path",
    "pvc_templates_hash",
    "revision_data",
    "template_of",
    "validate_template",
    "with_pvc_defaults",
    "with_webhook_defaults",
    "without_webhook_defaults",
]
