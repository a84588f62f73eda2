"""A StatefulSet's pods as one pass sees them."""

from functools import cached_property

from kubectl_kruise.kinds.statefulset.planner.start import slots_of
from kubectl_kruise.kinds.statefulset.view import StatefulSet
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.in_place.qualify import Routes
from kubectl_kruise.planner.plan import History, ReplicaStatus

FIRST_VERSION_TO_COUNT_PARTITION = (1, 8)


class Members:
    """Terminating and finished pods are members too, since they hold their ordinal. Maps are in ordinal order."""

    def __init__(self, draft: Draft, statefulset: StatefulSet, history: History, pods: list[Pod]) -> None:
        self.statefulset = statefulset
        self.history = history
        self.strategy = statefulset.update_strategy
        self._manager = draft.manager
        numbered = {ordinal: pod for pod in pods if (ordinal := statefulset.ordinal_of(pod)) is not None}
        self.pods = dict(sorted(numbered.items()))
        self.slots = slots_of(statefulset, draft.manager, self.pods)
        is_ordinal = self.strategy.priority is None and draft.manager.version < FIRST_VERSION_TO_COUNT_PARTITION
        # How many pods stay old.
        self.partition = self.partition_as_ordinal if is_ordinal else self.strategy.partition
        self.seated = {ordinal: pod for ordinal, pod in self.pods.items() if ordinal in self.slots}
        self.surplus = {ordinal: pod for ordinal, pod in self.pods.items() if ordinal not in self.seated}
        self.active = [pod for pod in self.pods.values() if pod.is_active]
        min_ready = statefulset.min_ready_seconds
        self.available = frozenset(pod.name for pod in self.active if pod.is_available(min_ready, draft.now))
        self.updated = frozenset(pod.name for pod in pods if statefulset.is_at(pod, history.update))
        self.routes = Routes(statefulset, history, draft.manager)

    @property
    def replica_status(self) -> ReplicaStatus:
        return ReplicaStatus(
            history=self.history,
            desired=self.slots.count,
            expected_updated=max(self.slots.count - self.partition, 0),
            max_unavailable=self.max_unavailable,
            max_surge=0,
            pods=tuple(self.active),
            updated=self.updated.intersection(pod.name for pod in self.active),
            available=self.available,
        )

    @property
    def partition_as_ordinal(self) -> int:
        return self.slots.below(self.slots.start + self.strategy.partition)

    @property
    def max_unavailable(self) -> int:
        return self.statefulset.pods_allowed_by(self.strategy.max_unavailable)

    @property
    def vacancies(self) -> int:
        return self.slots.count - len(self.seated)

    @cached_property
    def window(self) -> list[Pod]:
        """The pods that the partition lets a rolling update reach, in the order that it takes them."""
        partition, priority = self.partition, self.strategy.priority
        if self.strategy.on_delete:
            return []
        if priority is None:
            return [pod for ordinal, pod in reversed(self.seated.items()) if self.slots.below(ordinal) >= partition]
        descending = list(reversed(self.seated.values()))
        moved = [pod for pod in descending if pod.is_deleting or self._counts_as_updated(pod)]
        rest = [pod for pod in descending if not (pod.is_deleting or self._counts_as_updated(pod))]
        rest.sort(key=lambda pod: priority.rank(pod.labels))
        # A vacant slot takes a place too: it is refilled at the update revision whenever the window has room.
        return (moved + rest)[: max(len(descending) - partition, 0)]

    @cached_property
    def due(self) -> list[Pod]:
        return [pod for pod in self.window if pod.name not in self.updated and not pod.is_deleting]

    def revision_for(self, ordinal: int, kept_old: int) -> Revision:
        """What a vacant slot gets, once this pass has given the current revision to `kept_old` others."""
        old_elsewhere = self.slots.below(ordinal) if self.strategy.priority is None else self._old_count + kept_old
        return self.history.current if old_elsewhere < self.partition else self.history.update

    @cached_property
    def _old_count(self) -> int:
        return sum(not self._counts_as_updated(pod) for pod in self.seated.values())

    def _counts_as_updated(self, pod: Pod) -> bool:
        is_preparing = pod.state == LifecycleState.PREPARING_UPDATE and self._manager.has("PreparingUpdateAsUpdate")
        return pod.name in self.updated or is_preparing
