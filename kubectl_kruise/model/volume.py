"""A PersistentVolume."""

from collections.abc import Hashable, Iterator

from kubectl_kruise.common.times import parse_time
from kubectl_kruise.model.eligibility import meets_term
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import VOLUMES, Json
from kubectl_kruise.model.snapshot import Snapshot

_CLAIMED_IN = "claimed in"


class Volume(Object):
    resource = VOLUMES

    @property
    def reclaim_policy(self) -> str:
        return self.spec.get("persistentVolumeReclaimPolicy") or "Retain"

    @property
    def phase(self) -> str:
        return self.status.get("phase") or "Pending"

    @property
    def is_released(self) -> bool:
        """Its PVC is gone. It has failed if its reclaim policy could not be carried out."""
        return self.phase in ("Released", "Failed")

    @property
    def phase_since(self) -> float | None:
        """Kubernetes records it since 1.29."""
        return parse_time(self.status.get("lastPhaseTransitionTime"))

    @property
    def capacity(self) -> str:
        return str((self.spec.get("capacity") or {}).get("storage") or "")

    @property
    def pvc_reference(self) -> Json:
        """The PVC that it is bound to or reserved for. The reference outlives that PVC."""
        return self.spec.get("claimRef") or {}

    @property
    def node_terms(self) -> list[Json]:
        """A node must meet one of these to mount it. Empty if any node can."""
        return ((self.spec.get("nodeAffinity") or {}).get("required") or {}).get("nodeSelectorTerms") or []

    def is_reachable_from(self, node: Node) -> bool:
        return not self.node_terms or any(meets_term(node, term) for term in self.node_terms)

    def index_keys(self) -> Iterator[Hashable]:
        yield from super().index_keys()
        yield _CLAIMED_IN, self.pvc_reference.get("namespace")


def volumes_claimed_in(namespace: str, snapshot: Snapshot) -> list[Volume]:
    return snapshot.filed_under(Volume, (_CLAIMED_IN, namespace))
