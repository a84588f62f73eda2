"""All that a planner may know besides the snapshot."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.objects import Object


@dataclass(frozen=True, slots=True)
class Tally:
    count: int
    last_at: float


@dataclass(frozen=True, slots=True)
class Memory:
    """What this process has lately seen of one workload. It only paces work, so losing it is harmless."""

    # The server's words, by the subject of each step that failed and is backing off.
    refusals: Mapping[str, str] = field(default_factory=dict)
    tallies: Mapping[str, Tally] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class PlanContext:
    now: float
    manager: Manager = field(default_factory=Manager)
    memory: Memory = field(default_factory=Memory)
    # New names are drawn from this.
    seed: int = 0
    # Whether a change or a timer will bring another plan, so that a write may be put off to save a request.
    will_plan_again: bool = False
    # False where the plan stands for kruise-manager's, which deletes a PVC even if another pod mounts it.
    spares_shared_pvcs: bool = True
    server_version: tuple[int, int] = (1, 34)
    # The versions that a kind's CRD serves with no conversion to its storage version.
    unconverted_versions: Mapping[type[Object], tuple[str, ...]] = field(default_factory=dict)
    # The version that a kind's CRD stores, where it serves several.
    storage_versions: Mapping[type[Object], str] = field(default_factory=dict)
