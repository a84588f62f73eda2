"""A plan in the making. The parts of a planner each add their steps and waits to it."""

from collections.abc import Collection, Iterable
from random import Random

from kubectl_kruise.common.patches import merge_diff
from kubectl_kruise.common.text import some_of
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.actions import Step, merge_patch
from kubectl_kruise.planner.context import PlanContext
from kubectl_kruise.planner.plan import Cause, Notice, Plan, ReplicaStatus, Wait

# No vowels, so that no name spells a word.
_NAME_ALPHABET = "bcdfghjklmnpqrstvwxz2456789"


class Draft:
    def __init__(self, workload: Managed, snapshot: Snapshot, context: PlanContext) -> None:
        self.snapshot = snapshot
        self.context = context
        self.now = context.now
        self.manager = context.manager
        self.replica_status: ReplicaStatus | None = None
        # By failure condition: the refusal that it should report, and whether such work is being tried now.
        self.failures: dict[str, str] = {}
        self.attempts: set[str] = set()
        self._workload = workload
        self._random = Random(f"{context.seed} {workload.uid}")
        self._first: list[Step] = []
        self._steps: list[Step] = []
        self._status: Step | None = None
        self._waits: list[Wait] = []
        self._refused: dict[str, list[Object]] = {}
        self._notices: list[Notice] = []
        self._touched: set[int] = set()
        self._wake_at: float | None = None
        self._needs_fresh_read = False

    def pods_keeping(self, pvc: Object) -> list[Pod]:
        """Those whose use of a PVC stands in the way of its deletion."""
        return self.snapshot.pods_mounting(pvc) if self.context.spares_shared_pvcs else []

    def add(self, step: Step, *, first: bool = False, needs_fresh_read: bool = False) -> bool:
        """Plan a step. One that is backing off from a failure becomes a wait instead, and False is returned."""
        if not self._accepts(step):
            return False
        (self._first if first else self._steps).append(step)
        self._touched.update(id(action.target) for action in step.actions)
        self._needs_fresh_read |= needs_fresh_read
        return True

    def ask_for_fresh_read(self) -> None:
        self._needs_fresh_read = True

    def is_refused(self, step: Step) -> bool:
        return step.subject in self.context.memory.refusals

    def touches(self, item: Object) -> bool:
        return id(item) in self._touched

    def set_status(self, status: Json, *, needs_fresh_read: bool = False) -> None:
        """Write the fields that differ. A field that is None is removed, and one that is left out is left alone."""
        stored = {key: value for key, value in self._workload.status.items() if key in status}
        changes = merge_diff(stored, {key: value for key, value in status.items() if value is not None})
        if changes:
            reason = f"report {some_of(sorted(changes))} in the status"
            step = Step("status", (merge_patch(self._workload, {"status": changes}, reason, subresource="status"),))
            self._status = step if self._accepts(step) else None
            self._needs_fresh_read |= needs_fresh_read

    def wait(self, cause: Cause, reason: str, objects: Iterable[Object] = (), next_pod: str = "") -> None:
        self._waits.append(Wait(cause, reason, tuple(objects), next_pod))

    def withdraw(self, cause: Cause) -> None:
        self._waits = [wait for wait in self._waits if wait.cause is not cause]

    def excuse(self, causes: Collection[Cause], hold: Wait) -> None:
        """The waits so far that have these causes are intended, and this hold says why."""
        kept = [wait for wait in self._waits if wait.cause not in causes]
        self._waits = kept if len(kept) == len(self._waits) else [*kept, hold]

    def warn(self, message: str, *, event: str = "") -> None:
        self._notices.append(Notice(message, event))

    def wake_at(self, instant: float) -> None:
        self._wake_at = instant if self._wake_at is None else min(self._wake_at, instant)

    def random_suffix(self) -> str:
        return "".join(self._random.choices(_NAME_ALPHABET, k=5))

    def finish(self) -> Plan:
        refusals = [Wait(Cause.REFUSED, message, tuple(targets)) for message, targets in self._refused.items()]
        return Plan(
            self._workload,
            first=tuple(self._first),
            steps=tuple(self._steps),
            status=self._status,
            waits=(*refusals, *self._waits),
            notices=tuple(self._notices),
            wake_at=self._wake_at,
            needs_fresh_read=self._needs_fresh_read,
            replica_status=self.replica_status,
        )

    def _accepts(self, step: Step) -> bool:
        refusal = self.context.memory.refusals.get(step.subject)
        if refusal is None:
            self.attempts.add(step.failure_condition)
            return True
        self._refused.setdefault(refusal, []).append(step.actions[-1].target)
        self.failures.setdefault(step.failure_condition, refusal)
        return False
