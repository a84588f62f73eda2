"""Where a SidecarSet's update stands, counted from its pods as kruise-manager counts them."""

from collections.abc import Callable, Iterable
from functools import cached_property

from kubectl_kruise.kinds.sidecarset.view import SidecarSet
from kubectl_kruise.model.injection import sidecars_not_restarted
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot


class SidecarUpdate:
    def __init__(self, item: SidecarSet, pods: Iterable[Pod], snapshot: Snapshot) -> None:
        self.item = item
        selected = sorted((x for x in pods if item.may_select(x, snapshot)), key=lambda pod: (pod.namespace, pod.name))
        self.injected = [pod for pod in selected if item.is_in(pod)]
        self.lacking = [pod for pod in selected if item.has_passed_over(pod) and item.covers(pod.namespace, snapshot)]
        self.matched = [pod for pod in self.injected if item.counts(pod)]
        self.updated = [pod for pod in self.matched if item.has_updated(pod)]
        self.old = [pod for pod in self.injected if not (item.counts(pod) and item.has_updated(pod))]
        self.with_old_inits = [pod for pod in self.injected if item.old_inits_in(pod)]
        # Pods that its status counts, in namespaces that were not read.
        self.unseen = max((item.status.get("matchedPods") or 0) - len(self.matched), 0)
        self.total = len(self.matched) + self.unseen
        self.max_unavailable = item.amount("maxUnavailable", 1).rounded_up(self.total)
        self.partition = partition_of(item, self.total)

    def is_ready(self, pod: Pod) -> bool:
        return pod.is_ready and not sidecars_not_restarted(pod, self.item.name)

    @cached_property
    def stranded(self) -> list[Pod]:
        """Those that get the change only by being replaced."""
        return [pod for pod in self.old if not self.item.can_update(pod)]

    @cached_property
    def waiting(self) -> list[Pod]:
        return in_update_order(self.item, self.old, self.item.can_update)

    @cached_property
    def due(self) -> list[Pod]:
        """Those that nothing but maxUnavailable holds back."""
        return [] if self.item.standstill else self.waiting[: max(len(self.waiting) - self.partition, 0)]

    @cached_property
    def spenders(self) -> list[Pod]:
        """Only updated pods count against maxUnavailable, whatever keeps them from being ready."""
        return [pod for pod in self.updated if not self.is_ready(pod)]

    @property
    def is_out_of_budget(self) -> bool:
        """A pod that is not ready is updated free of charge."""
        is_spent = len(self.spenders) >= self.max_unavailable
        return is_spent and bool(self.due) and all(pod.is_ready for pod in self.due)


def partition_of(item: SidecarSet, total: int) -> int:
    partition = item.amount("partition", 0)
    held = partition.rounded_up(total)
    # Short of 100%, one pod at least is updated.
    is_too_many = partition.is_percentage and partition.number < 100 and held == total > 1
    return total - 1 if is_too_many else min(held, total)


def in_update_order(item: SidecarSet, old: Iterable[Pod], can_update: Callable[[Pod], bool]) -> list[Pod]:
    """Those that its update selects: the least settled first. A priority or scatter strategy changes this order."""

    def settledness(pod: Pod) -> tuple[bool, bool, bool, float, float]:
        ready_at = (pod.condition_since("Ready") or 0) if pod.is_ready else 0
        return bool(pod.node_name), pod.phase == "Running", pod.is_ready, -ready_at, -(pod.created_at or 0)

    return sorted((pod for pod in old if can_update(pod) and item.update_selector.matches(pod.labels)), key=settledness)
