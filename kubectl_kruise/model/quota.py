"""A ResourceQuota, and how much of one a pod or a PVC takes."""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction

from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.quantity import parse_quantity
from kubectl_kruise.model.resources import Resource

# Amounts, under every name by which a quota may limit them.
Usage = dict[str, Fraction]


class ResourceQuota(Object):
    resource = Resource("", "v1", "resourcequotas", "ResourceQuota")

    @property
    def is_scoped(self) -> bool:
        """Whether it counts only some objects."""
        return bool(self.spec.get("scopes") or self.spec.get("scopeSelector"))

    def exceeded_by(self, usage: Usage) -> list[str]:
        """The limits that this much more would pass. Admission goes by the status, not by the spec."""
        hard, used = self.status.get("hard") or {}, self.status.get("used") or {}
        limited = sorted(name for name in usage.keys() & hard.keys() if usage[name])
        return [
            name for name in limited if parse_quantity(used.get(name, 0)) + usage[name] > parse_quantity(hard[name])
        ]


def usage_of_pod(pod: Pod) -> Usage:
    """Never too little: init containers are added in full, though most do not run beside the others."""
    usage: Usage = defaultdict(Fraction, {"pods": Fraction(1), "count/pods": Fraction(1)})
    holders = (pod.spec, *(pod.spec.get("containers") or ()), *(pod.spec.get("initContainers") or ()))
    overhead = dict.fromkeys(("requests", "limits"), pod.spec.get("overhead"))
    for resources in (overhead, *(holder.get("resources") or {} for holder in holders)):
        for section, prefixes in (("requests", ("requests.", "")), ("limits", ("limits.",))):
            for name, amount in (resources.get(section) or {}).items():
                for prefix in prefixes:
                    usage[prefix + name] += parse_quantity(amount)
    return usage


def usage_of_pvcs(pvcs: Iterable[PVC]) -> Usage:
    usage: Usage = defaultdict(Fraction)
    for pvc in pvcs:
        size = parse_quantity(((pvc.spec.get("resources") or {}).get("requests") or {}).get("storage", 0))
        usage["count/persistentvolumeclaims"] += 1
        for prefix in ("", f"{pvc.spec.get('storageClassName')}.storageclass.storage.k8s.io/"):
            usage[f"{prefix}persistentvolumeclaims"] += 1
            usage[f"{prefix}requests.storage"] += size
    return usage
