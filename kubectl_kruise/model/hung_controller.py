"""An upstream controller whose pods are Ready while none of them leads. `status` and `reconcile` judge it alike."""

from kubectl_kruise.model.lease import Lease
from kubectl_kruise.model.upstream import ControllerDeployment

# No handover between two leaders takes this long.
DEAD_AFTER = 60.0
_ELECTION_FLAGS = ("enable-leader-election", "leader-elect")


def has_ready_pods(deployment: ControllerDeployment | None) -> bool:
    """Such a pod may start to write at any moment, so nobody else may do its work."""
    return bool(deployment and deployment.status.get("readyReplicas"))


def is_hung(deployment: ControllerDeployment, lease: Lease, now: float, patience: float = DEAD_AFTER) -> bool:
    """`patience` is how long ready pods may take to pick up an expired Lease."""
    switches = [value.lower() for flag in _ELECTION_FLAGS for value in deployment.flag_values(flag)]
    # With election off, the Lease is a leftover.
    elects = switches[-1:] not in (["false"], ["f"], ["0"])
    return elects and has_ready_pods(deployment) and now - lease.expires_at >= patience
