"""Moves pods through their lifecycle states, as their hooks allow."""

from kubectl_kruise.common.text import some_of
from kubectl_kruise.common.times import format_time
from kubectl_kruise.model.lifecycle import STATE_LABEL, STATE_TIME_ANNOTATION, Hook, Lifecycle, LifecycleState
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.planner.actions import Action, delete, pod_patch
from kubectl_kruise.planner.readiness import DELETE_HOLDER, UPDATE_HOLDER, close_gate, with_holder


def state_metadata(state: str, now: float) -> Json:
    return {"labels": {STATE_LABEL: state}, "annotations": {STATE_TIME_ANNOTATION: format_time(now)}}


def enter_state(pod: Pod, state: str, reason: str, now: float) -> Action:
    return pod_patch(pod, {"metadata": state_metadata(state, now)}, f"enter {state}: {reason}")


def removal(pod: Pod, lifecycle: Lifecycle, reason: str, now: float) -> tuple[Action, ...]:
    """Delete the pod, or hand it to its preDelete hook. Empty while that hook has it."""
    hook = lifecycle.pre_delete
    if not hook.present_on(pod):
        # The hook may take hold of the pod at any moment, and must then have its turn.
        return (delete(pod, reason, guarded=hook.is_defined),)
    if pod.state == LifecycleState.PREPARING_DELETE:
        return ()
    return _hand_to_hook(pod, hook, DELETE_HOLDER, enter_state(pod, LifecycleState.PREPARING_DELETE, reason, now), now)


def before_in_place(pod: Pod, lifecycle: Lifecycle, reason: str, now: float) -> tuple[Action, ...] | None:
    """What the inPlaceUpdate hook needs first: None if the update may start, and empty while the hook has the pod."""
    hook = lifecycle.in_place_update
    metadata = state_metadata(LifecycleState.PREPARING_UPDATE, now)
    if pod.state == LifecycleState.UPDATED and hook.is_defined:
        # The hook's owner has yet to take the pod back from the last update, so hand it over ourselves.
        metadata = metadata | {"labels": {**hook.labels, **metadata["labels"]}, "finalizers": list(hook.finalizers)}
    elif pod.state == LifecycleState.UPDATING or not hook.present_on(pod):
        return None
    elif pod.state == LifecycleState.PREPARING_UPDATE:
        return ()
    entry = pod_patch(pod, {"metadata": metadata}, f"enter {LifecycleState.PREPARING_UPDATE}: {reason}")
    return _hand_to_hook(pod, hook, UPDATE_HOLDER, entry, now)


def _hand_to_hook(pod: Pod, hook: Hook, holder: str, entry: Action, now: float) -> tuple[Action, ...]:
    condition = with_holder(pod, holder, now) if hook.marks_not_ready else None
    if condition is None:
        return (entry,)
    return close_gate(pod, condition, f"make it unready for the {hook.name} hook", now, ahead_of=entry), entry


def next_state(pod: Pod, lifecycle: Lifecycle, *, is_updated: bool, is_complete: bool, needs_node: bool) -> str:
    """The state that a pod moves to by itself, or else the one that it has."""
    after_update = LifecycleState.UPDATED if lifecycle.in_place_update.missing_from(pod) else LifecycleState.NORMAL
    match pod.state:
        case LifecycleState.PREPARING_NORMAL if lifecycle.pre_normal.is_defined:
            return pod.state if lifecycle.pre_normal.missing_from(pod) else LifecycleState.NORMAL
        case LifecycleState.PREPARING_NORMAL if pod.node_name or not needs_node:
            return LifecycleState.NORMAL
        case LifecycleState.PREPARING_UPDATE if is_updated:
            return after_update
        case LifecycleState.UPDATING if is_complete:
            return after_update
        case LifecycleState.UPDATED:
            return after_update
    return pod.state


def wanted_holders(state: str) -> set[str]:
    if state == LifecycleState.PREPARING_DELETE:
        return {DELETE_HOLDER, UPDATE_HOLDER}
    return {UPDATE_HOLDER} if state in (LifecycleState.PREPARING_UPDATE, LifecycleState.UPDATING) else set()


def hook_wait(pod: Pod, lifecycle: Lifecycle) -> str:
    """What a hook must do to let this pod go on. Empty if none is in its way."""
    to_remove = {
        LifecycleState.PREPARING_DELETE: lifecycle.pre_delete,
        LifecycleState.PREPARING_UPDATE: lifecycle.in_place_update,
    }
    to_add = {LifecycleState.PREPARING_NORMAL: lifecycle.pre_normal, LifecycleState.UPDATED: lifecycle.in_place_update}
    if (hook := to_remove.get(pod.state)) and (parts := hook.present_on(pod)):
        return f"in {pod.state} until the {hook.name} hook removes {some_of(parts)}"
    if (hook := to_add.get(pod.state)) and (parts := hook.missing_from(pod)):
        return f"in {pod.state} until the {hook.name} hook adds {some_of(parts)}"
    return ""
