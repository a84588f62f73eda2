"""A PodDisruptionBudget, which the API server asks before it evicts a pod."""

from functools import cached_property

from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Resource
from kubectl_kruise.model.selectors import Selector


class DisruptionBudget(Object):
    resource = Resource("policy", "v1", "poddisruptionbudgets", "PodDisruptionBudget")
    short_name = "pdb"

    @cached_property
    def _selector(self) -> Selector | None:
        selector = self.spec.get("selector")
        return None if selector is None else Selector.from_json(selector, f"{self}: spec.selector")

    def covers(self, pod: Pod) -> bool:
        """An empty selector covers every pod of the namespace, and a missing one covers none."""
        return pod.namespace == self.namespace and self._selector is not None and self._selector.matches(pod.labels)

    def count(self, name: str) -> int:
        return int(self.status.get(name) or 0)

    @property
    def is_observed(self) -> bool:
        return self.count("observedGeneration") >= self.generation

    @property
    def failure(self) -> str:
        """Why Kubernetes cannot count its pods. It then allows no disruption."""
        failed = (each for each in self.status.get("conditions") or () if each.get("reason") == "SyncFailed")
        return next((each.get("message") or "SyncFailed" for each in failed), "")

    @property
    def lets_unready_pods_go(self) -> bool:
        is_met = 0 < self.count("desiredHealthy") <= self.count("currentHealthy")
        return is_met or self.spec.get("unhealthyPodEvictionPolicy") == "AlwaysAllow"
