"""What a workload's controller last wrote of its pods. It is shown only where the pods themselves cannot be counted."""

from typing import NamedTuple

from kubectl_kruise.model.managed import Managed

# A DaemonSet has its own names for them.
_FIELDS = (
    ("replicas", "currentNumberScheduled"),
    ("availableReplicas", "numberAvailable"),
    ("updatedReplicas", "updatedNumberScheduled"),
)


class Reported(NamedTuple):
    desired: int
    current: int
    available: int
    updated: int


def reported_counts(workload: Managed) -> Reported | None:
    """None if its status counts nothing."""
    status = workload.status
    desired = status.get("desiredNumberScheduled", workload.spec.get("replicas", 1))
    if not isinstance(desired, int) or not any(name in status for names in _FIELDS for name in names):
        return None
    return Reported(desired, *(status.get(name) or status.get(other) or 0 for name, other in _FIELDS))
