"""The upstream controllers, and what their Deployments tell of them."""

from typing import NamedTuple

from kubectl_kruise.common.manager_flags import flag_values
from kubectl_kruise.model.lease import Lease
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import DEPLOYMENTS, Json


class UpstreamController(NamedTuple):
    """A controller's names in a default install."""

    name: str
    deployment: str
    namespace: str
    lease: str

    def lease_under(self, deployment: "ControllerDeployment | None") -> tuple[str, str]:
        """The namespace and name of the Lease that its leader holds, when it runs from this Deployment."""
        if deployment is None:
            return self.namespace, self.lease
        namespaces = deployment.namespace, *deployment.flag_values("leader-election-namespace")
        names = self.lease, *deployment.flag_values("leader-election-id")
        return namespaces[-1], names[-1]


KRUISE_MANAGER = UpstreamController("kruise-manager", "kruise-controller-manager", "kruise-system", "kruise-manager")
KRUISE_DAEMON = "kruise-daemon"
KRUISE_ROLLOUT = UpstreamController(
    "kruise-rollout", "kruise-rollout-controller-manager", "kruise-rollout", "71ddec2c.kruise.io"
)
# No handover between two leaders takes this long.
DEAD_AFTER = 60.0
_ELECTION_FLAGS = ("enable-leader-election", "leader-elect")


class ControllerDeployment(Object):
    resource = DEPLOYMENTS

    @property
    def container(self) -> Json:
        containers: list[Json] = ((self.spec.get("template") or {}).get("spec") or {}).get("containers") or [{}]
        return next((each for each in containers if each.get("name") == "manager"), containers[0])

    def flag_values(self, name: str) -> list[str]:
        words = [*(self.container.get("command") or ()), *(self.container.get("args") or ())]
        return flag_values(words, name)


def has_ready_pods(deployment: ControllerDeployment | None) -> bool:
    """Such a pod may start to write at any moment, so nobody else may do its work."""
    return bool(deployment and deployment.status.get("readyReplicas"))


def is_hung(deployment: ControllerDeployment, lease: Lease, now: float, patience: float = DEAD_AFTER) -> bool:
    """Its pods are Ready while none of them leads. `patience` is how long they may take to pick up an expired Lease."""
    switches = [value.lower() for flag in _ELECTION_FLAGS for value in deployment.flag_values(flag)]
    # With election off, the Lease is a leftover.
    elects = switches[-1:] not in (["false"], ["f"], ["0"])
    return elects and has_ready_pods(deployment) and now - lease.expires_at >= patience
