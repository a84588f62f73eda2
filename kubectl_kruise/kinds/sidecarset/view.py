"""The fields of a SidecarSet, and which pods it is meant for."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.injection import (
    SIDECAR_HASH,
    SIDECAR_HASH_WITHOUT_IMAGE,
    injected_sidecar_sets,
    injection_of,
    working_container,
)
from kubectl_kruise.model.int_or_percent import IntOrPercent
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.namespace import NAME_LABEL, Namespace, namespace_labels
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import SIDECARSETS, Json
from kubectl_kruise.model.selectors import Requirement, Selector
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.upstream import KRUISE_MANAGER

# The revisions of all SidecarSets.
OF_ANY_SIDECARSET = Selector((Requirement("kruise.io/sidecarset-name", "exists"),))
# As it is installed, the webhook passes these over.
_NEVER_INJECTED = ("kube-system", KRUISE_MANAGER.namespace)


class SidecarSet(Managed):
    resource = SIDECARSETS

    @cached_property
    def selector(self) -> Selector:
        return Selector.from_json(self.spec.get("selector"), "spec.selector")

    @cached_property
    def namespace_selector(self) -> Selector:
        return Selector.from_json(self.spec.get("namespaceSelector"), "spec.namespaceSelector")

    @property
    def needs_namespace_labels(self) -> bool:
        return any(each.key != NAME_LABEL for each in self.namespace_selector.requirements)

    @property
    def containers(self) -> list[Json]:
        return self.spec.get("containers") or []

    @property
    def init_containers(self) -> list[Json]:
        return self.spec.get("initContainers") or []

    @property
    def container_names(self) -> list[str]:
        return [each.get("name", "") for each in (*self.init_containers, *self.containers)]

    @cached_property
    def empty_images(self) -> dict[str, str]:
        """For each container that is upgraded hot, the image of the idle one of its pair."""
        strategies = {each["name"]: each.get("upgradeStrategy") or {} for each in self.containers}
        hot = (name for name, each in strategies.items() if each.get("upgradeType") == "HotUpgrade")
        return {name: strategies[name].get("hotUpgradeEmptyImage", "") for name in hot}

    def names_in_pod(self, name: str) -> tuple[str, ...]:
        return (f"{name}-1", f"{name}-2") if name in self.empty_images else (name,)

    def sidecar_named(self, container: str) -> str:
        """Its own name for a container of a pod. Empty if that is not one of its own."""
        return next((each for each in self.container_names if container in self.names_in_pod(each)), "")

    @property
    def is_injection_paused(self) -> bool:
        return bool((self.spec.get("injectionStrategy") or {}).get("paused"))

    @property
    def pinned_revision(self) -> str:
        """The revision or version that new pods get in place of the newest. Empty if there is none."""
        revision = (self.spec.get("injectionStrategy") or {}).get("revision") or {}
        return revision.get("revisionName") or revision.get("customVersion") or ""

    @property
    def update_strategy(self) -> Json:
        return Fields(self.spec, "spec").section("updateStrategy").raw

    def amount(self, field: str, default: int) -> IntOrPercent:
        value = self.update_strategy.get(field)
        return IntOrPercent.read(default if value is None else value, f"spec.updateStrategy.{field}")

    @cached_property
    def update_selector(self) -> Selector:
        return Selector.from_json(self.update_strategy.get("selector"), "spec.updateStrategy.selector")

    @property
    def standstill(self) -> str:
        """Why it updates no pod at all. Empty if it does."""
        if self.update_strategy.get("type") == "NotUpdate":
            return "its strategy is NotUpdate, so only new pods get a change"
        return "its update is paused" if self.update_strategy.get("paused") else ""

    def covers(self, namespace: str, snapshot: Snapshot) -> bool | None:
        """None if that depends on labels which were not read."""
        if self.spec.get("namespace") not in (None, "", namespace):
            return False
        if self.needs_namespace_labels and not snapshot.get(Namespace, "", namespace):
            return None
        return self.namespace_selector.matches(namespace_labels(namespace, snapshot))

    def may_select(self, pod: Pod, snapshot: Snapshot | None = None) -> bool:
        if not pod.is_active or self.selector.is_empty or not self.selector.matches(pod.labels):
            return False
        return self.covers(pod.namespace, snapshot or Snapshot()) is not False

    def is_in(self, pod: Pod) -> bool:
        return self.name in injected_sidecar_sets(pod)

    def own_pods(self, snapshot: Snapshot) -> list[Pod]:
        with suppress(InvalidField):
            return [pod for pod in snapshot.all(Pod) if self.is_in(pod) and self.may_select(pod, snapshot)]
        return []

    def absent_from(self, pod: Pod) -> list[str]:
        present = {each.get("name", "") for each in (*pod.containers, *(pod.spec.get("initContainers") or ()))}
        return [name for name in self.container_names if not present.issuperset(self.names_in_pod(name))]

    def has_passed_over(self, pod: Pod) -> bool:
        return not self.is_in(pod) and pod.namespace not in _NEVER_INJECTED and bool(self.absent_from(pod))

    def missing_from(self, pod: Pod) -> list[str]:
        """Its containers that the pod should have got when it was created, and has not."""
        missing = self.absent_from(pod)
        # What a SidecarSet gained after it was injected is not the rescue's doing.
        was_injected = self.is_in(pod) and missing != self.container_names
        return missing if self.selector.matches(pod.labels) and not was_injected else []

    def injects_in(self, namespace: str, labels: Mapping[str, str] | None) -> bool:
        """With no labels to go by, it may."""
        is_elsewhere = self.spec.get("namespace") not in (None, "", namespace)
        if self.is_injection_paused or self.selector.is_empty or is_elsewhere:
            return False
        return labels is None or self.namespace_selector.matches(labels)

    def counts(self, pod: Pod) -> bool:
        """kruise-manager neither counts nor updates a pod that lacks one of its containers."""
        return self.is_in(pod) and {each["name"] for each in self.containers}.isdisjoint(self.absent_from(pod))

    def has_updated(self, pod: Pod) -> bool:
        return injection_of(pod, self.name).hash == self.annotations.get(SIDECAR_HASH, "")

    def can_update(self, pod: Pod) -> bool:
        """Whether the pod's sidecars differ from its own in nothing but their images."""
        wanted = self.annotations.get(SIDECAR_HASH_WITHOUT_IMAGE, "")
        return self.counts(pod) and injection_of(pod, self.name).hash_without_image == wanted

    def images_in(self, pod: Pod) -> dict[str, str]:
        """The image at work in the pod for each of its containers."""
        images = {each.get("name"): each.get("image", "") for each in pod.containers}
        names = (each["name"] for each in self.containers)
        return {name: image for name in names if (image := images.get(working_container(pod, name) or name))}

    def old_inits_in(self, pod: Pod) -> list[str]:
        """Its init containers that have another image in the pod. No update changes those."""
        images = {each.get("name"): each.get("image") for each in pod.spec.get("initContainers") or ()}
        return [x["name"] for x in self.init_containers if images.get(x["name"], x.get("image")) != x.get("image")]

    def left_running_in(self, pod: Pod) -> list[str]:
        """Of each hot-upgrade pair, the container that is being replaced and has yet to get the empty image."""
        images = {each.get("name"): each.get("image") for each in pod.containers}
        return [
            container
            for name, empty in self.empty_images.items()
            for container in self.names_in_pod(name)
            if container != working_container(pod, name) and images.get(container, empty) != empty
        ]
