"""How much it matters that PVCs are deleted."""

from collections.abc import Iterable

from kubectl_kruise.diagnose.losses import volume_of
from kubectl_kruise.kind_api.finding import Severity
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.snapshot import Snapshot


def severity_of_deleting(pvcs: Iterable[PVC], snapshot: Snapshot) -> Severity:
    """An error unless the data of each is known to survive, or it never had any."""

    def is_safe(pvc: PVC) -> bool:
        volume = volume_of(pvc, snapshot)
        return volume.reclaim_policy == "Retain" if volume else pvc.phase == "Pending" and not pvc.volume_name

    return Severity.WARNING if all(map(is_safe, pvcs)) else Severity.ERROR
