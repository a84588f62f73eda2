"""What every pod is owed on every pass, paused or not: its next in-place batch, its gates and its lifecycle state."""

from collections.abc import Mapping

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.pod import IN_PLACE_GATE, KRUISE_GATE, Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.actions import Action, Step, pod_patch
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.in_place.batches import merged_metadata
from kubectl_kruise.planner.in_place.completion import is_complete
from kubectl_kruise.planner.in_place.doubts import settle_doubts
from kubectl_kruise.planner.in_place.update import continue_update
from kubectl_kruise.planner.lifecycle import next_state, state_metadata, wanted_holders
from kubectl_kruise.planner.readiness import gate_condition, without_stale_holders

_SCHEDULING_SECONDS = 10


def corruption(pod: Pod) -> InvalidField | None:
    """Why the pod's in-place record cannot be read. Nobody can tell how far such a pod is, so it is left alone."""
    try:
        _ = pod.in_place
    except InvalidField as error:
        return error
    return None


def due_state(draft: Draft, workload: Workload, pod: Pod, update: Revision) -> str:
    if pod.state in ("", LifecycleState.NORMAL) or corruption(pod):
        return pod.state
    return next_state(
        pod,
        workload.lifecycle,
        is_updated=workload.is_at(pod, update),
        is_complete=is_complete(pod, draft.manager),
        needs_node=workload.normal_needs_node(draft.manager),
    )


def tend(draft: Draft, workload: Workload, pod: Pod, update: Revision, labels: Mapping[str, str] | None = None) -> None:
    """Plan a pod's upkeep, unless another step has it. `labels` are those that it lacks and should be given."""
    if corruption(pod) or (_is_owed_nothing(pod) and not labels) or draft.touches(pod):
        return
    if (due_at := _put_off_until(draft, pod)) > draft.now:
        draft.wake_at(due_at)
        return
    actions = (
        continue_update(draft, pod)
        or settle_doubts(draft, workload, pod)
        or _gates_and_state(draft, workload, pod, update, labels)
    )
    if actions:
        draft.add(Step(f"tend {pod}", actions, failure_condition=workload.update_failure_condition))


def _put_off_until(draft: Draft, pod: Pod) -> float:
    """A new pod has no use for its gates until it has a node, and then one write can also change its state."""
    is_about_to_start = (
        draft.context.will_plan_again and pod.state == LifecycleState.PREPARING_NORMAL and not pod.node_name
    )
    return (pod.created_at or 0) + _SCHEDULING_SECONDS if is_about_to_start else 0


def _is_owed_nothing(pod: Pod) -> bool:
    """A quick answer for the pods at rest, which are nearly all of them."""
    record = pod.in_place
    is_updating = record.grace or (record.state and record.state.remaining.names)
    in_place, kruise = pod.condition(IN_PLACE_GATE), pod.condition(KRUISE_GATE)
    # Only an open gate says that an earlier update is over.
    is_over = in_place == "True" or not (record.state or pod.has_gate(IN_PLACE_GATE))
    is_let_in = kruise == "True" or not (kruise or pod.has_gate(KRUISE_GATE))
    return pod.is_serving and is_over and is_let_in and not is_updating


def _gates_and_state(
    draft: Draft, workload: Workload, pod: Pod, update: Revision, labels: Mapping[str, str] | None
) -> tuple[Action, ...]:
    state = due_state(draft, workload, pod, update)
    conditions = _due_conditions(draft, pod, state)
    if not (conditions or labels or state != pod.state):
        return ()
    opened = [each["type"] for each in conditions if each["status"] == "True"]
    reasons = [f"open readiness {'gate' if len(opened) == 1 else 'gates'} {' and '.join(opened)}"] if opened else []
    reasons += [f"lift the hook's hold on {each['type']}" for each in conditions if each["status"] != "True"]
    reasons += [f"add label {key}" for key in labels or ()]
    metadata: Json = {"labels": labels} if labels else {}
    if state != pod.state:
        reasons.append(f"enter {state}")
        metadata = merged_metadata(metadata, state_metadata(state, draft.now))
    patch: Json = {"metadata": metadata} if metadata else {}
    if not conditions:
        return (pod_patch(pod, patch, ", ".join(reasons)),)
    # A write to a pod's status may change its labels too, which saves a request per pod.
    patch["status"] = {"conditions": conditions}
    # A stale True must not overwrite the False of a newer update. A gate's first value overwrites nothing.
    overwrites = any(each["type"] in pod.conditions for each in conditions)
    return (pod_patch(pod, patch, ", ".join(reasons), subresource="status", guarded=overwrites),)


def _due_conditions(draft: Draft, pod: Pod, state: str) -> list[Json]:
    due = []
    if pod.condition(IN_PLACE_GATE) != "True" and pod.has_gate(IN_PLACE_GATE) and is_complete(pod, draft.manager):
        due.append(gate_condition(IN_PLACE_GATE, is_open=True, now=draft.now))
    if pod.condition(KRUISE_GATE) is None and pod.has_gate(KRUISE_GATE):
        due.append(gate_condition(KRUISE_GATE, is_open=True, now=draft.now))
    elif pod.condition(KRUISE_GATE) == "False" and (
        freed := without_stale_holders(pod, wanted_holders(state), draft.now)
    ):
        due.append(freed)
    return due
