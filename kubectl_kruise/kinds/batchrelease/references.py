"""How a release and its workload name each other."""

import json
from typing import Any, NamedTuple

from kubectl_kruise.kinds.batchrelease.hold import CONTROL_ANNOTATION
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.resources import BATCH_RELEASES, Json
from kubectl_kruise.model.snapshot import Snapshot, View

# Releases and Rollouts are also filed under the workload that they name.
TARGET = "target"


class Reference(NamedTuple):
    """An object in the same namespace, in whichever API version."""

    group: str
    kind: str
    name: str

    @classmethod
    def to(cls, item: Object) -> "Reference":
        return cls(item.resource.group, item.resource.kind, item.name)

    @classmethod
    def read(cls, value: object) -> "Reference | None":
        """None unless it has an apiVersion that parses, a kind and a name."""
        parts = [value.get(key) for key in ("apiVersion", "kind", "name")] if isinstance(value, dict) else [None]
        texts = [part for part in parts if part and isinstance(part, str)]
        if len(texts) < 3 or texts[0].count("/") > 1:
            return None
        return cls(texts[0].rpartition("/")[0], texts[1], texts[2])

    def __str__(self) -> str:
        return f"{self.kind.lower()}/{self.name}"

    def is_of(self, view: type[Object]) -> bool:
        return (self.group, self.kind) == (view.resource.group, view.resource.kind)


class ControlInfo(NamedTuple):
    name: str
    uid: str


def control_info_of(workload: Object) -> ControlInfo | None:
    """The release that its control annotation names, which may be long gone. None if that is missing or malformed."""
    value = workload.json_annotation(CONTROL_ANNOTATION)
    reference = Reference.read(value)
    if reference is None or (value["apiVersion"], reference.kind) != (BATCH_RELEASES.api_version, BATCH_RELEASES.kind):
        return None
    return ControlInfo(reference.name, str(value.get("uid") or ""))


def control_patch(release: Object | None) -> Json:
    """The merge patch by which this release takes control of a workload, or by which none has it any more."""
    value = release and json.dumps(release.owner_reference(), separators=(",", ":"))
    return {"metadata": {"annotations": {CONTROL_ANNOTATION: value}}}


def workload_reference(item: Object) -> Any:
    """As it is written. A Rollout of `v1alpha1` has it one level deeper."""
    return value_at(item.spec, "workloadRef") or value_at(item.spec, "objectRef.workloadRef")


def target_of(item: Object) -> Reference | None:
    return Reference.read(workload_reference(item))


def aimed_at(view: type[View], snapshot: Snapshot, namespace: str, target: Reference | None) -> list[View]:
    """The releases or Rollouts that name this workload, oldest first."""
    found = snapshot.filed_under(view, (TARGET, namespace, target)) if target else []
    return sorted(found, key=lambda each: (each.created_at or 0, each.name))
