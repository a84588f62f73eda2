"""A ControllerRevision: one pod template that a workload has had."""

import hashlib
from functools import cached_property

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.go_json import go_json
from kubectl_kruise.model.manager import OLDEST_VERSION, KruiseVersion
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import REVISIONS, Json
from kubectl_kruise.model.template import canonical_template, revision_data, template_of

HASH_LABEL = "controller.kubernetes.io/hash"
PVCS_HASH_ANNOTATION = "kruise.io/cloneset-volumeclaimtemplate-hash"
# `<revision> <digest>`: the manager made that revision of the template with this digest, though its bytes are not ours.
PINNED_REVISION_ANNOTATION = "kubectl-kruise.io/template-revision"


class Revision(Object):
    resource = REVISIONS
    # Where its owner has what `template` holds.
    template_path: tuple[str, ...] = ("spec", "template")

    def __init__(self, raw: Json) -> None:
        super().__init__(raw)
        self._encodings: dict[KruiseVersion, tuple[bytes, bytes | None]] = {}

    @classmethod
    def trim(cls, raw: Json) -> Json:
        # The time at which its number was last written is the only record of a rollback.
        entries = raw["metadata"].pop("managedFields", None) or ()
        if times := [each.get("time") for each in entries if "f:revision" in (each.get("fieldsV1") or ())]:
            raw["metadata"]["managedFields"] = [{"time": time, "fieldsV1": {"f:revision": {}}} for time in times]
        return raw

    @property
    def number(self) -> int:
        return self.raw.get("revision") or 0

    @property
    def age_order(self) -> tuple[int, float, str]:
        return self.number, self.created_at or 0, self.name

    @cached_property
    def template(self) -> Json | None:
        """None unless it can be read as one: anyone can write a revision, and the server never looks at its data."""
        template = template_of(self.raw.get("data"))
        try:
            canonical_template(template, OLDEST_VERSION)
        except InvalidField:
            return None
        return template

    def holds_exactly(self, data: bytes, version: KruiseVersion) -> bool:
        return self._encoded(version)[0] == data

    def holds(self, data: bytes, version: KruiseVersion) -> bool:
        """Whether it holds the same template, perhaps as another version written it."""
        return data in self._encoded(version)

    def _encoded(self, version: KruiseVersion) -> tuple[bytes, bytes | None]:
        if version not in self._encodings:
            try:
                normalised = self.template and revision_data(self.template, version)
            except InvalidField:
                normalised = None
            self._encodings[version] = go_json(self.raw.get("data"), version=version), normalised or None
        return self._encodings[version]


def short_hash(name: str) -> str:
    return name.rpartition("-")[2]


def template_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
