"""The upstream controllers, and what their Deployments tell of them."""

from typing import NamedTuple

from kubectl_kruise.common.manager_flags import flag_values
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


class ControllerDeployment(Object):
    resource = DEPLOYMENTS

    @property
    def container(self) -> Json:
        containers: list[Json] = ((self.spec.get("template") or {}).get("spec") or {}).get("containers") or [{}]
        return next((each for each in containers if each.get("name") == "manager"), containers[0])

    def flag_values(self, name: str) -> list[str]:
        words = [*(self.container.get("command") or ()), *(self.container.get("args") or ())]
        return flag_values(words, name)
