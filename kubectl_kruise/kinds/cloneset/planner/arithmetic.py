"""How many pods to create, remove and update. The figures must equal the manager's, or a handover would move pods."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from kubectl_kruise.kinds.cloneset.view import CloneSet


class Limits(NamedTuple):
    """The strategy's figures, as numbers of pods."""

    replicas: int
    partition: int
    max_surge: int
    max_unavailable: int
    scale_limit: int | None

    @classmethod
    def of(cls, cloneset: CloneSet) -> "Limits":
        replicas, strategy = cloneset.replicas, cloneset.update_strategy
        partition = strategy.partition.rounded_up(replicas)
        # Anything short of 100% means that some pod should be updated, however it rounds.
        if strategy.partition.is_percentage and str(strategy.partition) != "100%" and partition == replicas > 1:
            partition -= 1
        surge = 0 if strategy.paused or cloneset.ignores_surge else strategy.max_surge.rounded_up(replicas)
        # Without a surge, rounding down could leave no room to update at all.
        rounded = strategy.max_unavailable.rounded_down if surge else strategy.max_unavailable.rounded_up
        scale_limit = cloneset.scale_strategy.max_unavailable
        return cls(
            replicas=replicas,
            partition=min(partition, replicas),
            max_surge=surge,
            max_unavailable=rounded(replicas),
            scale_limit=scale_limit.rounded_up(replicas) if scale_limit else None,
        )


class Headcount(NamedTuple):
    """The pods on one side of a rollout, old or new."""

    staying: int = 0
    # Those of the staying pods that are marked for deletion.
    marked: int = 0
    pre_deleting: int = 0
    # Pre-deleting, or else unmarked and not available.
    down: int = 0

    @classmethod
    def of(cls, pods: Iterable[tuple[bool, bool, bool]]) -> "Headcount":
        """Each pod is given as whether it is pre-deleting, marked and available."""
        staying = marked = pre_deleting = down = 0
        for is_pre_deleting, is_marked, is_available in pods:
            pre_deleting += is_pre_deleting
            staying += not is_pre_deleting
            marked += is_marked and not is_pre_deleting
            down += is_pre_deleting or not (is_marked or is_available)
        return cls(staying, marked, pre_deleting, down)


@dataclass(frozen=True, slots=True)
class Allowance:
    surge: int
    surge_old: int
    create: int
    create_old: int
    # `create`, less what scaleStrategy.maxUnavailable holds back.
    create_now: int
    remove: int
    remove_old: int
    # How many serving pods may be deleted.
    delete_budget: int
    # Negative to move pods back to the current revision.
    update: int
    update_budget: int


def compute_quota(
    limits: Limits, old: Headcount, new: Headcount, *, may_roll_back: bool, excludes_pre_deleting: bool
) -> Allowance:
    excess_old = old.staying - limits.partition
    excess_new = new.staying - (limits.replicas - limits.partition)
    if not may_roll_back:
        excess_old, excess_new = max(excess_old, 0), min(excess_new, 0)
    update = excess_old if abs(excess_old) <= abs(excess_new) else -excess_new
    marked, down = old.marked + new.marked, old.down + new.down

    for_marked = min(max(down + marked - limits.max_unavailable, 0), marked)
    for_rollout = abs(update) if excess_old * excess_new < 0 else 0
    if for_marked >= for_rollout:
        wanted, wanted_old = for_marked, max(for_marked - new.marked, 0)
    else:
        wanted, wanted_old = for_rollout, for_rollout if excess_old < 0 else 0
    surge = min(wanted, limits.max_surge)
    surge_old = min(wanted_old, surge)

    existing = old.staying + old.pre_deleting + new.staying + new.pre_deleting
    counted = old.staying + new.staying if excludes_pre_deleting else existing
    counted_old = old.staying + (0 if excludes_pre_deleting else old.pre_deleting)
    create = max(limits.replicas + surge - counted, 0)
    remove = max(counted - marked - limits.replicas - surge, 0)
    spare = limits.max_unavailable + existing - limits.replicas
    return Allowance(
        surge=surge,
        surge_old=surge_old,
        create=create,
        create_old=max(limits.partition + surge_old - counted_old, 0) if create else 0,
        create_now=create if limits.scale_limit is None else min(create, max(limits.scale_limit - down, 0)),
        remove=remove,
        remove_old=max(counted_old - old.marked - limits.partition - surge_old, 0) if remove else 0,
        delete_budget=max(spare - down, 0) if marked or remove else 0,
        update=update,
        update_budget=spare if update else 0,
    )
