"""How a PVC compares with the template that it was made from, and whether its class lets it grow."""

from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.quantity import parse_quantity
from kubectl_kruise.model.resources import STORAGE_CLASSES, Json


class StorageClass(Object):
    resource = STORAGE_CLASSES

    @property
    def allows_expansion(self) -> bool:
        return self.raw.get("allowVolumeExpansion") is True


class PVCShape(NamedTuple):
    """What a PVC template asks for."""

    name: str
    storage_class: str | None
    access_modes: tuple[str, ...]
    size: Fraction
    resources: Json

    @classmethod
    def read(cls, template: Fields) -> "PVCShape":
        spec = template.section("spec")
        requests = spec.section("resources").section("requests")
        try:
            size = parse_quantity(requests.raw["storage"] if requests.has("storage") else 0)
        except ValueError as error:
            raise InvalidField(requests.path_of("storage"), "is not a size such as 10Gi") from error
        storage_class = spec.text("storageClassName") if spec.has("storageClassName") else None
        name = template.section("metadata").text("name")
        return cls(name, storage_class, spec.texts("accessModes"), size, spec.section("resources").raw)

    def mismatch(self, pvc: PVC) -> str:
        """What differs, of the things that a PVC can never change."""
        own_class = pvc.spec.get("storageClassName")
        if None not in (own_class, self.storage_class) and own_class != self.storage_class:
            return "storage class"
        return "access modes" if tuple(pvc.spec.get("accessModes") or ()) != self.access_modes else ""

    def is_met_by(self, pvc: PVC) -> bool:
        return not self.mismatch(pvc) and _size(pvc.requested_size) >= self.size

    def is_ready(self, pvc: PVC) -> bool:
        capacity = (pvc.status.get("capacity") or {}).get("storage")
        return not self.mismatch(pvc) and _is_at_least(str(capacity or 0), pvc.requested_size)


def awaits_file_system(pvc: PVC) -> bool:
    """Whether the volume has grown, and only its file system has yet to, which may take a restart of the pod."""
    conditions = pvc.status.get("conditions") or ()
    return any((each.get("type"), each.get("status")) == ("FileSystemResizePending", "True") for each in conditions)


# Every pass asks this of every PVC, and fractions are slow to compare.
@lru_cache(maxsize=64)
def _is_at_least(size: str, other: str) -> bool:
    return _size(size) >= _size(other)


def _size(quantity: object) -> Fraction:
    try:
        return parse_quantity(quantity or 0)
    except ValueError:
        return Fraction(0)
