"""The objects that act on pods through the manager's webhooks, and so miss the pods that are made under a rescue."""

from collections.abc import Mapping

from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import SIDECARSETS, Resource
from kubectl_kruise.model.selectors import Selector

_INJECTED_ANNOTATION = "kruise.io/sidecarset-injected-list"
_SPREAD_ANNOTATION = "apps.kruise.io/matched-workloadspread"


class SidecarSet(Object):
    resource = SIDECARSETS

    @property
    def selector(self) -> Selector:
        return Selector.from_json(self.spec.get("selector"), f"{self!r}: spec.selector")

    @property
    def container_names(self) -> list[str]:
        return [each.get("name", "") for key in ("initContainers", "containers") for each in self.spec.get(key) or ()]

    def injects_in(self, namespace: str, labels: Mapping[str, str] | None) -> bool:
        """With no labels to go by, it may."""
        is_paused = (self.spec.get("injectionStrategy") or {}).get("paused")
        if is_paused or self.selector.is_empty or self.spec.get("namespace") not in (None, "", namespace):
            return False
        selector = Selector.from_json(self.spec.get("namespaceSelector"), f"{self!r}: spec.namespaceSelector")
        return labels is None or selector.matches(labels)


class WorkloadSpread(Object):
    resource = Resource("apps.kruise.io", "v1alpha1", "workloadspreads", "WorkloadSpread")


class PersistentPodState(Object):
    resource = Resource("apps.kruise.io", "v1alpha1", "persistentpodstates", "PersistentPodState")


def shows_webhook_at_work(pod: Pod) -> bool:
    """The webhook leaves no trace on a pod that it has nothing to add to, so False proves nothing."""
    return any(pod.annotations.get(key) for key in (_INJECTED_ANNOTATION, _SPREAD_ANNOTATION))
