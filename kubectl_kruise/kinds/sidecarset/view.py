"""The fields of a SidecarSet."""

from collections.abc import Mapping

from kubectl_kruise.model.injection import injected_sidecar_sets
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import SIDECARSETS
from kubectl_kruise.model.selectors import Selector


class SidecarSet(Managed):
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
