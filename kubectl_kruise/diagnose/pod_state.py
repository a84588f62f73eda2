"""What a pod's own status and events say of why it is not ready."""

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.diagnose.phrases import quoted
from kubectl_kruise.model.event import events_about
from kubectl_kruise.model.pod import KRUISE_GATES, Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.in_place.restarts import Progress, unfinished

STARTING_REASONS = ("ContainerCreating", "PodInitializing")
_CRASH_LOOP = "CrashLoopBackOff"


def unset_gates(pod: Pod) -> list[str]:
    return [gate for gate in KRUISE_GATES if pod.has_gate(gate) and pod.condition(gate) is None]


def waiting_reason(pod: Pod) -> str:
    """The one word that kubectl would show, such as `ImagePullBackOff`."""
    return next(filter(None, (waiting_state(each).get("reason") for each in all_container_statuses(pod))), "")


def why_unready(pod: Pod, snapshot: Snapshot) -> str:
    """The pod's own reason, in words that pods with the same fault share."""
    if not pod.node_name:
        pvcs = (snapshot.get(PVC, pod.namespace, name) for name in pod.pvc_names)
        unbound = " (a PVC of the pod is not bound)" if any(each and each.phase != "Bound" for each in pvcs) else ""
        said = pod.conditions.get("PodScheduled", {}).get("message")
        return f"not scheduled{unbound}" + (f": {quoted(said)}" if said else "")
    unready = [each for each in all_container_statuses(pod) if not each.get("ready")]
    if failing := [each for each in unready if waiting_state(each).get("reason") not in STARTING_REASONS] or unready:
        return _describe_container(failing[0], pod, snapshot)
    if gates := closed_foreign_gates(pod):
        return f"readiness gate {gates[0]} is not True"
    return "still pulling its new image" if is_pulling(pod, snapshot) else f"{pod.phase}, and not ready"


def is_crash_looping(pod: Pod) -> bool:
    return any(
        waiting_state(each).get("reason") == _CRASH_LOOP and not _backs_off_from_before_update(each, pod)
        for each in all_container_statuses(pod)
    )


def _backs_off_from_before_update(status: Json, pod: Pod) -> bool:
    """Between its tries to start a new image, a kubelet reports the container that it stopped as a crash loop."""
    if waiting_state(status).get("reason") != _CRASH_LOOP:
        return False
    try:
        state = pod.in_place.state
    except InvalidField:
        return False
    return state is not None and unfinished(pod, state).get(status["name"]) is Progress.PENDING


def _describe_container(status: Json, pod: Pod, snapshot: Snapshot) -> str:
    name, reason = status.get("name"), waiting_state(status).get("reason")
    ended = (status.get("state") or {}).get("terminated") or (status.get("lastState") or {}).get("terminated")
    containers = (*pod.containers, *(pod.spec.get("initContainers") or ()))
    image = next((each.get("image") for each in containers if each.get("name") == name), "")
    if reason and "Image" in reason:
        return f"container {name} cannot pull {image} ({reason})"
    if _backs_off_from_before_update(status, pod):
        failure = "cannot pull" if _has_failed_to_pull(pod, snapshot) else "has not started"
        return f"container {name} {failure} {image} ({reason} is about the container before the update)"
    text = f"container {name} is waiting: {reason}" if reason else f"container {name} is not ready"
    if ended and (ended.get("exitCode") or reason):
        return f"{text}, last exit {ended.get('exitCode')} ({ended.get('reason') or 'no reason given'})"
    if reason and (said := waiting_state(status).get("message")):
        return f"{text}: {quoted(said)}"
    return text if reason else f"container {name} runs, but does not pass its readiness or startup probe"


def _has_failed_to_pull(pod: Pod, snapshot: Snapshot) -> bool:
    """Whether the latest word on a pull is that it failed."""
    for event in events_about(pod, snapshot):
        if event.reason == "Pulled" or (event.reason == "Failed" and "pull" in event.message.lower()):
            return event.reason == "Failed"
    return False


def all_container_statuses(pod: Pod) -> list[Json]:
    return [*(pod.status.get("initContainerStatuses") or ()), *pod.container_statuses.values()]


def waiting_state(status: Json) -> Json:
    return (status.get("state") or {}).get("waiting") or {}


def closed_foreign_gates(pod: Pod) -> list[str]:
    gates = (each.get("conditionType") for each in pod.spec.get("readinessGates") or ())
    return [gate for gate in gates if gate not in KRUISE_GATES and pod.condition(gate) != "True"]


def is_pulling(pod: Pod, snapshot: Snapshot) -> bool:
    events = [event for event in events_about(pod, snapshot) if event.reason in ("Pulling", "Pulled")]
    return bool(events) and all(
        each.reason == "Pulling" for each in events if each.last_seen_at == events[0].last_seen_at
    )
