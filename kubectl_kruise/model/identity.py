"""Names an object of any kind, in whichever API version, whether or not we have a view for it."""

from typing import NamedTuple

from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import ADVANCED_DAEMONSETS, ADVANCED_STATEFULSETS, PVCS, Json, Resource

# Where the kind in lower case would be mistaken for another, or is too long to read.
_SHORT_NAMES = {ADVANCED_STATEFULSETS: "asts", ADVANCED_DAEMONSETS: "ads", PVCS: "pvc"}


class Identity(NamedTuple):
    group: str
    kind: str
    # Empty for a kind that has none.
    namespace: str
    name: str

    @classmethod
    def of(cls, item: Object) -> "Identity":
        if isinstance(item, AnyObject):
            return cls.in_manifest(item.raw, "")
        return cls(item.resource.group, item.resource.kind, item.namespace, item.name)

    @classmethod
    def in_manifest(cls, raw: Json, default_namespace: str) -> "Identity":
        namespace, name = raw["metadata"].get("namespace") or default_namespace, raw["metadata"].get("name") or ""
        return cls(raw["apiVersion"].rpartition("/")[0], raw["kind"], str(namespace), str(name))

    @classmethod
    def of_owner(cls, reference: Json, namespace: str) -> "Identity":
        group = (reference.get("apiVersion") or "").rpartition("/")[0]
        return cls(group, reference.get("kind") or "", namespace, reference.get("name") or "")

    def is_of(self, *resources: Resource) -> bool:
        return any((self.group, self.kind) == (each.group, each.kind) for each in resources)

    @property
    def target(self) -> str:
        """Such as `cloneset/web`."""
        short_names = (word for resource, word in _SHORT_NAMES.items() if self.is_of(resource))
        return f"{next(short_names, self.kind.lower())}/{self.name}"

    def __str__(self) -> str:
        return f"{self.target} in {self.namespace}" if self.namespace else self.target


class AnyObject(Object):
    """An object of a kind that has no view of its own."""

    def __repr__(self) -> str:
        return Identity.of(self).target
