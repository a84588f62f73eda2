"""Starts an in-place update, and carries on one that any controller began."""

from dataclasses import replace

from kubectl_kruise.common.patches import patched
from kubectl_kruise.model.in_place_record import ContainerChanges, InPlaceChange, InPlaceState
from kubectl_kruise.model.pod import IN_PLACE_GATE, Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import short_hash
from kubectl_kruise.planner.actions import Action, pod_patch
from kubectl_kruise.planner.context import PlanContext
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.in_place.batches import apply_batch, merged_metadata, record_metadata, restarts_metadata
from kubectl_kruise.planner.in_place.completion import unsettled
from kubectl_kruise.planner.readiness import close_gate, gate_condition


def start_update(pod: Pod, change: InPlaceChange, metadata: Json, context: PlanContext) -> tuple[Action, ...]:
    """Take the pod out of service, then change it. `metadata` holds its new revision labels and lifecycle state."""
    reason = f"update in place to {change.revision}"
    if pod.in_place.state:
        change = replace(change, containers=_on_top_of(pod.in_place.state.remaining, change.containers))
    containers = change.containers
    state = InPlaceState(
        change.revision,
        context.now,
        updates_env=bool(containers.metadata),
        updates_resources=bool(containers.resources),
        updates_images=bool(containers.images) and context.manager.version > (1, 6),
    )
    if change.grace_seconds:
        records = record_metadata(pod, state, change.encode()), restarts_metadata(pod, state, {}, context)
        patch = {"metadata": merged_metadata(metadata, *records)}
        writes: tuple[Action, ...] = (pod_patch(pod, patch, f"{reason}, after {change.grace_seconds}s of grace"),)
    else:
        writes = apply_batch(pod, state, containers, merged_metadata(change.metadata_patch, metadata), reason, context)
    writes = *writes[:-1], replace(writes[-1], begins_in_place_update=True)
    if not pod.has_gate(IN_PLACE_GATE) or pod.condition(IN_PLACE_GATE) == "False" or is_quiet_resize(pod, containers):
        return writes[0].guarded(), *writes[1:]
    closed = gate_condition(IN_PLACE_GATE, is_open=False, now=context.now, reason="StartInPlaceUpdate")
    return close_gate(pod, closed, "make it unready for an in-place update", context.now, ahead_of=writes[-1]), *writes


def _on_top_of(unapplied: ContainerChanges, newer: ContainerChanges) -> ContainerChanges:
    """The pod's label already names the earlier revision, so batches that it never got would otherwise be lost."""
    return ContainerChanges(
        {**unapplied.images, **newer.images},
        patched(dict(unapplied.metadata), dict(newer.metadata)),
        patched(dict(unapplied.resources), dict(newer.resources)),
    )


def is_quiet_resize(pod: Pod, changes: ContainerChanges) -> bool:
    """Whether only resources change, and none of them restarts its container."""
    if changes.images or changes.metadata or not changes.resources:
        return False
    return not any(
        policy.get("restartPolicy") == "RestartContainer" and policy.get("resourceName") in changed
        for container in pod.containers
        for policy in container.get("resizePolicy") or ()
        for changed in changes.resources.get(container["name"], {}).values()
    )


def grace_ends_at(pod: Pod) -> float | None:
    grace, state = pod.in_place.grace, pod.in_place.state
    return None if grace is None else (state.started_at if state else 0) + grace.grace_seconds


def continue_update(draft: Draft, pod: Pod) -> tuple[Action, ...]:
    """The next write of an update under way. Empty if there is none, or its time has not come."""
    grace, state = pod.in_place.grace, pod.in_place.state
    if grace and (state is None or short_hash(grace.revision) != short_hash(pod.revision_label)):
        reason = "drop a grace period that belongs to another revision"
        return (pod_patch(pod, {"metadata": record_metadata(pod, None)}, reason, guarded=True),)
    if state is None:
        return ()
    if grace:
        ends_at = state.started_at + grace.grace_seconds
        if draft.now < ends_at:
            draft.wake_at(ends_at)
            return ()
        changes, metadata, reason = grace.containers, grace.metadata_patch, "the grace period is over"
    elif state.remaining.names and not unsettled(pod, state, draft.manager) and _may_go_on(pod, state):
        changes, metadata, reason = state.remaining, {}, "the next containers are due"
    else:
        return ()
    writes = apply_batch(pod, state, changes, metadata, f"update in place to {state.revision}: {reason}", draft.context)
    return writes[0].guarded(), *writes[1:]


def _may_go_on(pod: Pod, state: InPlaceState) -> bool:
    statuses = pod.container_statuses
    return all(statuses.get(name, {}).get("ready") for name in state.required_ready)
