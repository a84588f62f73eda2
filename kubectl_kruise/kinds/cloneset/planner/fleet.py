"""A CloneSet's pods as one pass sees them."""

from kubectl_kruise.common.text import counted
from kubectl_kruise.kinds.cloneset.planner.arithmetic import Allowance, Headcount, Limits, compute_quota
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.plan import History, ReplicaStatus


class CloneSetPods:
    """`pods` are active, controlled by the CloneSet, match its selector and are in name order. Sets hold names."""

    def __init__(self, draft: Draft, cloneset: CloneSet, history: History, pods: list[Pod]) -> None:
        self.cloneset = cloneset
        self.history = history
        self.pods = pods
        self.limits = Limits.of(cloneset)
        self._manager = draft.manager
        min_ready, update_key = cloneset.min_ready_seconds, cloneset.revision_key(history.update)
        self.available = frozenset(pod.name for pod in pods if pod.is_available(min_ready, draft.now))
        self.updated = frozenset(pod.name for pod in pods if cloneset.pod_revision_key(pod) == update_key)
        self.marked = frozenset(pod.name for pod in pods if cloneset.is_marked_for_deletion(pod))
        self.pre_deleting = frozenset(pod.name for pod in pods if pod.state == LifecycleState.PREPARING_DELETE)
        self.update_quota = self._quota(self.updated)
        self.new_for_scaling, self.scale_quota = self.updated, self.update_quota
        if self._manager.has("PreparingUpdateAsUpdate"):
            self.new_for_scaling |= {pod.name for pod in pods if pod.state == LifecycleState.PREPARING_UPDATE}
            self.scale_quota = self._quota(self.new_for_scaling)

    @property
    def replica_status(self) -> ReplicaStatus:
        limits = self.limits
        return ReplicaStatus(
            history=self.history,
            desired=limits.replicas,
            expected_updated=limits.replicas - limits.partition,
            max_unavailable=limits.max_unavailable,
            max_surge=limits.max_surge,
            pods=tuple(self.pods),
            updated=self.updated,
            available=self.available,
        )

    @property
    def target(self) -> Revision:
        """Where pods are moving: back to the current revision when a raised partition rolls them back."""
        return self.history.current if self.update_quota.update < 0 else self.history.update

    def named(self, names: frozenset[str]) -> list[Pod]:
        return [pod for pod in self.pods if pod.name in names]

    @property
    def unavailable(self) -> list[Pod]:
        return [pod for pod in self.pods if pod.name not in self.available]

    def describe_budget(self, going: list[Pod]) -> str:
        """Such as `maxUnavailable 20% of 10 allows 2, and 8 of 10 pods are available`. `going` are about to go."""
        written, limits = self.cloneset.update_strategy.max_unavailable, self.limits
        allows = f"{written.describe(limits.replicas)} allows" if written.is_percentage else "is"
        left = len(self.available - {pod.name for pod in going})
        verb = "will be" if left < len(self.available) else "is" if 1 in (left, limits.replicas) else "are"
        return (
            f"maxUnavailable {allows} {limits.max_unavailable}, "
            f"and {left} of {counted(limits.replicas, 'pod')} {verb} available"
        )

    def _quota(self, new: frozenset[str]) -> Allowance:
        def headcount(names: frozenset[str]) -> Headcount:
            return Headcount.of(
                (name in self.pre_deleting, name in self.marked, name in self.available) for name in names
            )

        in_rollout = self.history.current.name != self.history.update.name
        return compute_quota(
            self.limits,
            headcount(frozenset(pod.name for pod in self.pods) - new),
            headcount(new),
            may_roll_back=in_rollout and self._manager.has("CloneSetPartitionRollback"),
            excludes_pre_deleting=(
                self.cloneset.scale_strategy.excludes_preparing_delete or self._manager.excludes_preparing_delete
            ),
        )
