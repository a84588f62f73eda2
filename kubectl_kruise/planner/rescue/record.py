"""The record of open rescues, kept on each webhook configuration that they changed. docs/outage.md gives its format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import orjson

from kubectl_kruise.common.errors import InvalidField, UserError
from kubectl_kruise.common.names import is_dns_label
from kubectl_kruise.common.times import format_time, parse_time
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.webhooks import WebhookConfiguration

RECORD_ANNOTATION = "kubectl-kruise.io/rescue"
_VERSION = 1


class Opening(NamedTuple):
    since: float
    # The entries that were given an exclusion for this namespace.
    webhooks: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class RescueRecord:
    namespaces: Mapping[str, Opening] = field(default_factory=dict)
    # "absent" or "empty" if we filled the manager's `template` annotation, and otherwise nothing.
    template_was: str = ""

    def encode(self) -> str:
        namespaces = {
            name: {"since": format_time(opening.since), "webhooks": opening.webhooks}
            for name, opening in sorted(self.namespaces.items())
        }
        template: Json = {"templateWas": self.template_was} if self.template_was else {}
        return orjson.dumps({"version": _VERSION, "namespaces": namespaces, **template}).decode()


def record_of(configuration: WebhookConfiguration) -> RescueRecord:
    """Raises UserError for one that is damaged or too new: a guess could leave a namespace open for good."""
    text = configuration.annotations.get(RECORD_ANNOTATION)
    if not text:
        return RescueRecord()
    subject = f"annotation {RECORD_ANNOTATION} of {configuration!r}"
    try:
        fields = Fields(orjson.loads(text), "record")
        if (version := fields.count("version")) > _VERSION:
            raise UserError(f"{subject} has format version {version}", remedy="upgrade kubectl-kruise")
        return _decode(fields)
    except (orjson.JSONDecodeError, InvalidField) as error:
        remedy = "repair it, or undo the rescue by hand as docs/outage.md describes"
        raise UserError(f"{subject} is damaged ({error})", remedy=remedy) from error


def _decode(fields: Fields) -> RescueRecord:
    if fields.count("version") != _VERSION:
        raise InvalidField(fields.path_of("version"), "is missing")
    listed, namespaces = fields.section("namespaces"), {}
    for name in listed.raw:
        if not is_dns_label(name):
            raise InvalidField(listed.path, "holds a key that is not the name of a namespace")
        entry = listed.section(name)
        if (since := parse_time(entry.text("since"))) is None:
            raise InvalidField(entry.path_of("since"), "must be a time")
        namespaces[name] = Opening(since, entry.texts("webhooks"))
    return RescueRecord(namespaces, fields.choice("templateWas", "", "absent", "empty"))
