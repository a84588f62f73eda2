"""What an engine knows besides the snapshot."""

from dataclasses import dataclass, field

from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.planner.context import PlanContext


@dataclass(frozen=True, slots=True)
class Context(PlanContext):
    """A planner's context, and the kinds: the engines are handed these, and import none."""

    kinds: Registry = field(kw_only=True)
    # The snapshot is of a file that `dump` did not write, which may leave out any kind.
    is_saved_by_hand: bool = field(default=False, kw_only=True)
