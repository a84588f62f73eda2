"""Fills a StatefulSet's slots from the lowest up, and removes its surplus pods from the highest down."""

from dataclasses import dataclass

from kubectl_kruise.common.text import counted
from kubectl_kruise.kinds.statefulset.planner.creation import create_pod, is_obstructed, restore_pvcs
from kubectl_kruise.kinds.statefulset.planner.members import Members
from kubectl_kruise.kinds.statefulset.planner.removal import Removals
from kubectl_kruise.kinds.statefulset.planner.retention import PVCOwners
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.new_pods import MOST_PODS_PER_PASS
from kubectl_kruise.planner.plan import Cause
from kubectl_kruise.planner.waits import scale_limit_reason


@dataclass(frozen=True, slots=True)
class Stop:
    """The pass goes no further."""

    # The pod that all later work waits for, if it is one.
    blocker: Pod | None = None


def fill_slots(draft: Draft, members: Members, owners: PVCOwners, removals: Removals) -> Stop | None:
    statefulset, limit = members.statefulset, members.statefulset.scale_limit
    allowance = statefulset.pods_allowed_by(limit) if limit else members.slots.count
    created = kept_old = 0
    for ordinal in members.slots:
        pod = members.seated.get(ordinal)
        if pod is None and is_obstructed(draft, statefulset, owners, ordinal):
            if statefulset.is_ordered:
                return Stop()
            continue
        if pod is None:
            revision = members.revision_for(ordinal, kept_old)
            if not create_pod(draft, statefulset, owners, ordinal, revision) or created == MOST_PODS_PER_PASS:
                return Stop()
            created += 1
            kept_old += revision is not members.history.update
        elif pod.name in members.available:
            continue
        elif pod.is_finished:
            removals.remove(pod, f"it has {pod.phase}, and is recreated once it is gone")
        elif pod.phase == "Pending" and not pod.is_deleting:
            restore_pvcs(draft, statefulset, owners, pod)
        if statefulset.is_ordered:
            return Stop(pod)
        allowance -= 1
        if not allowance:
            _wait_for_scale_limit(draft, members, ordinal)
            break
    return None


def remove_surplus(draft: Draft, members: Members, owners: PVCOwners, removals: Removals) -> Stop | None:
    descending = list(reversed(members.surplus.values()))
    going, stop = descending, None
    if members.statefulset.is_ordered and descending:
        blocker = _ahead_of(members, descending[0])
        going, stop = [] if blocker else descending[:1], Stop(blocker or descending[0])
    for pod in going:
        removals.remove(pod, _why_surplus(members, pod))
    for ordinal in members.surplus:
        owners.settle(ordinal, is_retiring=True)
    return stop


def _ahead_of(members: Members, highest: Pod) -> Pod | None:
    """The lower pod that must recover before this one may go."""
    if highest.name in members.available or highest.is_deleting or highest.state == LifecycleState.PREPARING_DELETE:
        return None
    unhealthy = (pod for pod in members.surplus.values() if pod.is_deleting or not pod.is_serving)
    return next((pod for pod in unhealthy if pod is not highest), None)


def _why_surplus(members: Members, pod: Pod) -> str:
    statefulset = members.statefulset
    ordinal = statefulset.ordinal_of(pod) or 0
    if any(ordinal in reserved for reserved in statefulset.reservations):
        return f"scale in: ordinal {ordinal} is reserved"
    if ordinal < members.slots.start:
        return f"scale in: the ordinals start at {members.slots.start}"
    return f"scale in: ordinal {ordinal} is beyond {counted(statefulset.replicas, 'replica')}"


def _wait_for_scale_limit(draft: Draft, members: Members, reached: int) -> None:
    statefulset, limit = members.statefulset, members.statefulset.scale_limit
    higher = members.slots.count - members.slots.below(reached + 1)
    if limit and (missing := higher - sum(ordinal > reached for ordinal in members.seated)):
        reason = scale_limit_reason(missing, limit, statefulset.replicas, statefulset.pods_allowed_by(limit))
        lower = (pod for ordinal, pod in members.seated.items() if ordinal <= reached)
        draft.wait(Cause.SCALE_LIMIT, reason, (pod for pod in lower if pod.name not in members.available))
