"""Partition style: the workload's own partition is lowered, batch by batch."""

from kubectl_kruise.kinds.batchrelease.plan import RollingStyle
from kubectl_kruise.kinds.batchrelease.planner.driver import Driver, batch_name, ensure
from kubectl_kruise.kinds.statefulset.planner.members import FIRST_VERSION_TO_COUNT_PARTITION
from kubectl_kruise.kinds.statefulset.slots import Slots
from kubectl_kruise.kinds.statefulset.view import START_GATE, StatefulSet
from kubectl_kruise.model.int_or_percent import IntOrPercent
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.planner.draft import Draft


class Partitioned(Driver):
    style = RollingStyle.PARTITION

    @property
    def rolling(self) -> Json:
        strategy = self.workload.spec.get("updateStrategy") or {}
        return strategy.get("rollingUpdate") or strategy

    @property
    def hold(self) -> Json:
        """The fields of the rolling update that hold every pod."""
        strategy = self.workload.hold_patch["spec"]["updateStrategy"]
        return {**strategy.get("rollingUpdate", strategy), "paused": False}

    @property
    def lift(self) -> Json:
        return {"partition": None, "paused": False}

    def kept(self, index: int) -> int:
        """How many pods stay on the old revision once this batch is done."""
        movable = self.desired - self.spared
        return movable - self.release.plan.size(index, movable)

    def wanted(self, index: int) -> int:
        return self.desired - self.kept(index)

    def partition_for(self, index: int) -> int | str:
        return self.kept(index)

    def as_read_by(self, manager: Manager, partition: int | str) -> int | str:
        """What to write for the workload's controller to keep this many pods."""
        return partition

    def is_holding(self, index: int) -> bool:
        return self._scaled(self.rolling.get("partition")) >= self._scaled(self.partition_for(index))

    def prepare(self, draft: Draft) -> bool:
        return self.take_control(
            draft, self.workload.rolling_patch(**self.hold), "take control of it, and hold every pod"
        )

    def open(self, draft: Draft, index: int) -> bool:
        partition = self.as_read_by(draft.manager, self.partition_for(index))
        # Only ever forward: raising it could revert pods that were updated on purpose.
        if self._scaled(self.rolling.get("partition")) <= self._scaled(partition):
            return True
        reason = f"open {batch_name(self.release, index)}: partition {partition}"
        return ensure(draft, self.workload, self.workload.rolling_patch(partition=partition), reason)

    def finish(self, draft: Draft) -> bool:
        return self.let_go(draft, self.workload.rolling_patch(**self.lift))

    def _scaled(self, partition: object) -> int:
        return IntOrPercent.read(partition or 0, f"the partition of {self.workload}").rounded_up(self.desired)


class PartitionedCloneSet(Partitioned):
    @property
    def updated_ready(self) -> int:
        return self.workload.status.get("updatedReadyReplicas") or 0

    def partition_for(self, index: int) -> int | str:
        """A percentage, which keeps its meaning when the set is scaled, wherever one comes to exactly these pods."""
        kept = self.kept(index)
        if self.release.plan.batches[index].is_percentage and self.desired:
            percentage = f"{kept * 100 // self.desired}%"
            if self._scaled(percentage) == kept:
                return percentage
        return kept


class PartitionedStatefulSet(Partitioned):
    @property
    def lift(self) -> Json:
        # Not null: with no webhook to default it, kruise-manager cannot do without the field.
        return {"partition": 0}

    @property
    def is_ordered(self) -> bool:
        return self.rolling.get("unorderedUpdate") is None

    def partition_for(self, index: int) -> int:
        # In order, the pods that need no rollback are the lowest ordinals, so they lie below the partition too.
        return self.kept(index) + (self.spared if self.is_ordered else 0)

    def as_read_by(self, manager: Manager, partition: int | str) -> int | str:
        """An older manager takes it for an ordinal, so that each reserved one below it would let one more pod go."""
        workload = self.workload
        is_ordinal = self.is_ordered and manager.version < FIRST_VERSION_TO_COUNT_PARTITION
        if not (is_ordinal and isinstance(workload, StatefulSet) and workload.reservations and partition):
            return partition
        start = workload.start_ordinal if manager.has(START_GATE) else 0
        return Slots(start, int(partition), workload.reservations).end - start

    def is_spared(self, pod: Pod, index: int) -> bool:
        ordinal = pod.name.rpartition("-")[2]
        if self.is_ordered and ordinal.isdigit():
            return int(ordinal) < self.partition_for(index)
        return super().is_spared(pod, index)


class PartitionedNativeStatefulSet(PartitionedStatefulSet):
    @property
    def hold(self) -> Json:
        return {"partition": super().hold["partition"]}


class PartitionedDaemonSet(Partitioned):
    @property
    def desired(self) -> int:
        return self.workload.status.get("desiredNumberScheduled") or 0

    @property
    def updated(self) -> int:
        return self.workload.status.get("updatedNumberScheduled") or 0

    @property
    def update_revision(self) -> str:
        return self.workload.status.get("daemonSetHash") or super().update_revision

    @property
    def stable_revision(self) -> str:
        return ""

    @property
    def hold(self) -> Json:
        return {"partition": self.desired, "paused": False}
