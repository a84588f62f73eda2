"""What the loop remembers of one workload between passes. None of it is needed after a restart."""

import secrets
from dataclasses import dataclass, field
from typing import NamedTuple

from kubectl_kruise.controller.backoffs import Backoffs
from kubectl_kruise.controller.election.blocker import Blocker
from kubectl_kruise.controller.election.leadership import Leadership
from kubectl_kruise.controller.writing.execution import Execution
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.planner.plan import Plan

FIRST_AUDIT_SECONDS = 10.0


class Key(NamedTuple):
    view: type[Object]
    namespace: str
    name: str

    @classmethod
    def of(cls, item: Object) -> "Key":
        return cls(type(item), item.namespace, item.name)


def new_seed() -> int:
    return secrets.randbits(64)


@dataclass(eq=False)
class Work:
    """Times are the loop's monotonic ones."""

    workload: Managed
    backoffs: Backoffs
    plan: Plan | None = None
    # By the server's clock.
    planned_at: float = 0
    # Why it is not being planned.
    blocker: Blocker | None = None
    # Something has changed since the last plan, or a write of that plan is still due.
    is_dirty: bool = True
    # It has its turn to write, and all that blocks it is that its Lease must be renewed first.
    awaits_renewal: bool = False
    is_reading: bool = False
    execution: Execution | None = None
    passes: int = 0
    # The server has refused a creation for that reason. It cannot be undone: a new namespace has new workloads.
    is_namespace_terminating: bool = False
    seed: int = field(default_factory=new_seed)

    # The leader period in which its namespace was last read. None asks for a read before the next write.
    read_in: Leadership | None = None
    # A read is due even if the cache shows nothing to do.
    wants_read: bool = False
    # In a row. Until a read succeeds, its failure stays the blocker.
    failed_reads: int = 0
    audit_at: float | None = None
    audit_interval: float = FIRST_AUDIT_SECONDS

    not_before: float = 0
    status_written_at: float = float("-inf")
    idle_since: float | None = None
    awaited: frozenset[Key] = frozenset()
    told_waits: tuple[str, ...] | None = None
    told_notices: frozenset[str] = frozenset()

    @property
    def key(self) -> Key:
        return Key.of(self.workload)

    @property
    def is_busy(self) -> bool:
        return self.is_reading or self.execution is not None

    @property
    def is_at_rest(self) -> bool:
        """Only the cluster, a timer or the user can give it more to do."""
        if self.blocker:
            return self.blocker.is_final
        return self.plan is not None and not (self.is_dirty or self.is_busy)
