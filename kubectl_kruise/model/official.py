"""The official controllers, and what their Deployments tell of them."""

from contextlib import suppress
from typing import NamedTuple

from kubectl_kruise.model.manager import NEWEST_RELEASE, Manager, parse_gates, parse_release
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import DEPLOYMENTS, Json


class Official(NamedTuple):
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


KRUISE_MANAGER = Official("kruise-manager", "kruise-controller-manager", "kruise-system", "kruise-manager")
KRUISE_ROLLOUT = Official("kruise-rollout", "kruise-rollout-controller-manager", "kruise-rollout", "71ddec2c.kruise.io")


class ControllerDeployment(Object):
    resource = DEPLOYMENTS

    @property
    def _container(self) -> Json:
        containers: list[Json] = ((self.spec.get("template") or {}).get("spec") or {}).get("containers") or [{}]
        return next((each for each in containers if each.get("name") == "manager"), containers[0])

    def flag_values(self, name: str) -> list[str]:
        """Every value given to one of its flags. A flag that stands alone is `true`."""
        words = [*(self._container.get("command") or ()), *(self._container.get("args") or ())]
        values = []
        for word, following in zip(words, [*words[1:], "-"], strict=False):
            flag, has_value, value = word.lstrip("-").partition("=")
            if word.startswith("-") and flag == name:
                values.append(value if has_value else "true" if following.startswith("-") else following)
        return values

    def as_manager(self) -> Manager:
        release, gates, is_inspected = NEWEST_RELEASE, {}, False
        # A tag such as `latest`, or a digest alone, tells nothing.
        with suppress(ValueError):
            release = parse_release(self._container.get("image", "").partition("@")[0].rpartition(":")[2])
        with suppress(ValueError):
            gates, is_inspected = parse_gates(self.flag_values("feature-gates")), True
        excludes = self.flag_values("cloneset-scaling-exclude-preparing-delete")[-1:] == ["true"]
        return Manager(release, gates, is_inspected, excludes)
