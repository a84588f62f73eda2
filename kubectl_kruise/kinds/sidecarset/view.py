"""The fields of a SidecarSet."""

from collections.abc import Mapping
from functools import cached_property

from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.injection import injected_sidecar_sets
from kubectl_kruise.model.int_or_percent import IntOrPercent
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import SIDECARSETS, Json
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.model.snapshot import Snapshot


class SidecarSet(Managed):
    resource = SIDECARSETS

    @cached_property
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

    @property
    def update_strategy(self) -> Json:
        return Fields(self.spec, "spec").section("updateStrategy").raw

    def has_container(self, name: str) -> bool:
        return any(name in (each, f"{each}-1", f"{each}-2") for each in self.container_names)

    def is_in(self, pod: Pod) -> bool:
        return pod.is_active and self.name in injected_sidecar_sets(pod) and self.selector.matches(pod.labels)

    def pods(self, snapshot: Snapshot) -> list[Pod]:
        return sorted(filter(self.is_in, snapshot.all(Pod)), key=lambda pod: (pod.namespace, pod.name))

    def hold(self, matched: int, updated: int) -> str:
        """What in its spec keeps the other pods from being updated. Empty if nothing does."""
        strategy = self.update_strategy
        if strategy.get("type") == "NotUpdate":
            return "its strategy is NotUpdate, so only new pods get a change"
        if strategy.get("paused"):
            return "its update is paused"
        partition = IntOrPercent.read(strategy.get("partition") or 0, "spec.updateStrategy.partition")
        return f"partition {partition} holds the rest" if matched - updated <= partition.rounded_up(matched) else ""

    def cannot_update(self, pod: Pod) -> bool:
        """All SidecarSets of a pod share one condition, whose message has a flag for each."""
        condition = pod.conditions.get("SidecarSetUpgradable") or {}
        return condition.get("status") == "False" and f'"{self.name}":true' not in (condition.get("message") or "")
