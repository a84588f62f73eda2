"""The objects that act on pods through the manager's webhooks, and so miss the pods that are made under a rescue."""

from collections.abc import Mapping

from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import SIDECARSETS, Resource
from kubectl_kruise.model.selectors import Selector

_INJECTED_ANNOTATION = "kruise.io/sidecarset-injected-list"
_LAUNCH_ANNOTATION = "apps.kruise.io/container-launch-priority"


class SidecarSet(Object):
    resource = SIDECARSETS

    @property
    def selector(self) -> Selector:
        return Selector.from_json(self.spec.get("selector"), f"{self!r}: spec.selector")

    @property
    def container_names(self) -> list[str]:
        return [each.get("name", "") for key in ("initContainers", "containers") for each in self.spec.get(key) or ()]

    def missing_from(self, pod: Pod) -> list[str]:
        """Its containers that the pod should have and has not."""
        present = {each.get("name", "") for each in (*pod.containers, *(pod.spec.get("initContainers") or ()))}
        # A container that can be upgraded hot runs as a pair, with numbers after its name.
        missing = [name for name in self.container_names if present.isdisjoint((name, f"{name}-1"))]
        # What a SidecarSet gained after it was injected is not the rescue's doing.
        was_injected = self.name in injected_sidecar_sets(pod) and missing != self.container_names
        return missing if self.selector.matches(pod.labels) and not was_injected else []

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


def injected_sidecar_sets(pod: Pod) -> set[str]:
    """Their names. The webhook leaves no trace on a pod that it has nothing to add to, so none proves nothing."""
    return set(pod.annotations.get(_INJECTED_ANNOTATION, "").split(",")) - {""}


def lacks_launch_order(pod: Pod) -> bool:
    """Whether it asks for one, and has none of the barriers that the webhook would have added."""
    variables = [variable for container in pod.containers for variable in container.get("env") or ()]
    is_wanted = pod.annotations.get(_LAUNCH_ANNOTATION) == "Ordered" or any(
        each.get("name") == "KRUISE_CONTAINER_PRIORITY" and each.get("value") != "0" for each in variables
    )
    has_barrier = any(each.get("name") == "KRUISE_CONTAINER_BARRIER" for each in variables)
    return is_wanted and len(pod.containers) > 1 and not has_barrier
