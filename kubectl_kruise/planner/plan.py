"""What a planner answers: the writes to make now, and what it waits for."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.planner.actions import Action, Step


class Cause(Enum):
    PARTITION = auto()
    PAUSED = auto()
    APPROVAL = auto()
    BEING_DELETED = auto()
    PVC_IN_USE = auto()

    INVALID = auto()
    REFUSED = auto()
    CORRUPT_POD = auto()
    NOT_IN_PLACE = auto()
    GATE_UNKNOWN = auto()
    PVC_UNFIT = auto()

    NOT_READY = auto()
    MIN_READY = auto()
    HOOK = auto()
    GRACE_PERIOD = auto()
    IN_PLACE = auto()
    DAEMON_REPORT = auto()
    UPDATE_BUDGET = auto()
    DISRUPTION_BUDGET = auto()
    SCALE_LIMIT = auto()
    DELETE_BUDGET = auto()
    MARKED_FIRST = auto()
    NAME_HELD = auto()
    NODE_HELD = auto()
    NODES_UNKNOWN = auto()
    TERMINATING = auto()
    PVC_GOING = auto()
    PVC_RESIZE = auto()
    ORDINAL = auto()
    BACKOFF = auto()
    WORKLOAD = auto()
    BATCH = auto()

    @property
    def is_hold(self) -> bool:
        """Somebody wants it so: the workload counts as settled."""
        return self in (Cause.PARTITION, Cause.PAUSED, Cause.APPROVAL, Cause.BEING_DELETED, Cause.PVC_IN_USE)


@dataclass(frozen=True, slots=True)
class Wait:
    cause: Cause
    reason: str
    # What is waited on. A change to any of these calls for a new plan.
    objects: tuple[Object, ...] = ()
    # The pod whose turn comes when the wait is over.
    next_pod: str = ""

    @property
    def text(self) -> str:
        return f"{self.reason}; pod {self.next_pod} is next" if self.next_pod else self.reason


def are_all_holds(waits: Iterable[Wait]) -> bool:
    return all(wait.cause.is_hold for wait in waits)


class Notice(NamedTuple):
    """A warning. With an `event` reason it is also recorded on the workload."""

    message: str
    event: str = ""


@dataclass(frozen=True, slots=True)
class History:
    # Oldest first. `update` is missing from it while it has yet to be created.
    revisions: tuple[Revision, ...]
    update: Revision
    current: Revision
    collision_count: int


@dataclass(frozen=True, slots=True)
class ReplicaStatus:
    """How the planner sees a workload, in terms that fit every kind. Sets hold pod names."""

    history: History
    desired: int
    expected_updated: int
    max_unavailable: int
    max_surge: int
    pods: tuple[Pod, ...]
    updated: frozenset[str]
    available: frozenset[str]

    @property
    def starting(self) -> list[Pod]:
        """Updated, and not yet available."""
        names = self.updated - self.available
        return [pod for pod in self.pods if pod.name in names]


@dataclass(frozen=True, slots=True)
class Plan:
    workload: Managed
    # These run one by one, ahead of the rest. If one fails, nothing else in the plan is done.
    first: tuple[Step, ...] = ()
    steps: tuple[Step, ...] = ()
    # Written last, whatever became of the steps.
    status: Step | None = None
    waits: tuple[Wait, ...] = ()
    notices: tuple[Notice, ...] = ()
    wake_at: float | None = None
    # It destroys or adopts something, so it may run only if it was made from a fresh read, not from a cache.
    needs_fresh_read: bool = False
    replica_status: ReplicaStatus | None = None
    invalid: InvalidField | None = None

    @property
    def actions(self) -> list[Action]:
        steps = (*self.first, *self.steps, *([self.status] if self.status else []))
        return [action for step in steps for action in step.actions]

    @property
    def is_settled(self) -> bool:
        return not (self.first or self.steps or self.status) and are_all_holds(self.waits)
