"""A CloneSet's status. It describes the pods as they were observed, before this pass's writes."""

from kubectl_kruise.common.times import format_time, parse_time
from kubectl_kruise.kinds.cloneset.planner.fleet import CloneSetPods
from kubectl_kruise.model.resources import Json
from kubectl_kruise.planner.conditions import find_condition, with_condition, with_failures
from kubectl_kruise.planner.draft import Draft

_PROGRESSING = "Progressing"
_UNDER_WAY = "CloneSetUpdated"
_TIMED_OUT = "ProgressDeadlineExceeded"


def cloneset_status(draft: Draft, fleet: CloneSetPods) -> Json:
    cloneset, history, limits = fleet.cloneset, fleet.history, fleet.limits
    ready = {pod.name for pod in fleet.pods if pod.is_ready}
    is_rolled_out = len(fleet.updated) == len(fleet.pods) == limits.replicas
    failure_conditions = cloneset.scale_failure_condition, cloneset.update_failure_condition
    conditions = with_failures(draft, cloneset.status.get("conditions") or [], failure_conditions)
    progress = _progress(draft, fleet, find_condition(conditions, _PROGRESSING))
    return {
        "observedGeneration": cloneset.generation,
        "replicas": len(fleet.pods),
        "readyReplicas": len(ready),
        "availableReplicas": len(fleet.available),
        "updatedReplicas": len(fleet.updated),
        "updatedReadyReplicas": len(fleet.updated & ready),
        # The manager leaves these two out at 0.
        "updatedAvailableReplicas": len(fleet.updated & fleet.available) or None,
        "expectedUpdatedReplicas": limits.replicas - limits.partition or None,
        "updateRevision": history.update.name,
        "currentRevision": (history.update if is_rolled_out else history.current).name,
        "collisionCount": history.collision_count,
        "labelSelector": str(cloneset.selector),
        "conditions": with_condition(conditions, _PROGRESSING, progress) or None,
    }


def _progress(draft: Draft, fleet: CloneSetPods, stored: Json | None) -> Json | None:
    cloneset, limits, update = fleet.cloneset, fleet.limits, fleet.history.update.name
    deadline = cloneset.progress_deadline
    if deadline is None:
        return None

    def condition(reason: str, message: str, *, is_new: bool = False) -> Json:
        status, now = "False" if reason == _TIMED_OUT else "True", format_time(draft.now)
        if stored and not is_new and (stored.get("status"), stored.get("reason")) == (status, reason):
            return stored
        times = {"lastUpdateTime": now, "lastTransitionTime": now}
        return {"type": _PROGRESSING, "status": status, "reason": reason, "message": message, **times}

    done = len(fleet.updated & fleet.available)
    if len(fleet.pods) == done == limits.replicas:
        return condition("CloneSetAvailable", "CloneSet is available")
    if cloneset.update_strategy.paused:
        return condition("CloneSetPaused", "CloneSet is paused")
    if limits.partition and done >= limits.replicas - limits.partition:
        return condition("ProgressPartitionAvailable", "CloneSet has been paused due to partition ready")
    # Only time spent rolling out this very revision counts, not the time that the set was available or paused.
    running = stored if stored and cloneset.stated_update_revision == update else {}
    started_at = parse_time(running.get("lastUpdateTime")) if running.get("reason") == _UNDER_WAY else None
    if running.get("reason") == _TIMED_OUT or (started_at is not None and started_at + deadline < draft.now):
        return condition(_TIMED_OUT, f"CloneSet revision {update} has timed out progressing")
    draft.wake_at((draft.now if started_at is None else started_at) + deadline + 1)
    return condition(_UNDER_WAY, "CloneSet is progressing", is_new=started_at is None)
