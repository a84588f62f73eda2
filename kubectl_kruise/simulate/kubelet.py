"""What a node would report about a pod next. Pure, so the sandbox and a forecast agree.

What takes time on a node is in `simulated_node.py`, and one container's status in `simulated_containers.py`.
"""

from dataclasses import replace

from kubectl_kruise.common.times import format_time
from kubectl_kruise.model.resources import Json
from kubectl_kruise.simulate.containers import Moment, container_status, is_infeasible, is_resizing, terminated, waiting

VERSION = (1, 34)

_FINISHED = ("Succeeded", "Failed")
_RESIZE_CONDITIONS = {"Infeasible": "PodResizePending", "InProgress": "PodResizeInProgress"}
_FIRST_WITH_RESIZE_CONDITIONS = (1, 33)
_FIRST_WITH_OBSERVED_GENERATION = (1, 34)


def next_status(pod: Json, now: float, *, faults: bool = True) -> Json | None:
    """The status once the node has carried out the pod's spec. Without `faults`, every image runs well."""
    return status_at(pod, Moment(now, faults))


def status_at(pod: Json, moment: Moment, version: tuple[int, int] = VERSION) -> Json | None:
    """The whole status that a healthy node would write, or None if it would write nothing.

    The pod counts as scheduled. One that has finished or is being deleted is left alone.
    """
    old, now = pod.get("status") or {}, moment.now
    if old.get("phase") in _FINISHED or pod["metadata"].get("deletionTimestamp"):
        return None
    initial, initialized = _init_container_statuses(pod, replace(moment, is_busy=False))
    previous = _by_name(old.get("containerStatuses"))
    containers = [
        container_status(pod, container, previous.get(container["name"], {}), moment)
        if initialized
        else waiting(container, {}, "PodInitializing")
        for container in pod["spec"].get("containers") or []
    ]
    status = {
        "startTime": format_time(now),
        **old,
        "phase": "Running" if all(container.get("containerID") for container in containers) else "Pending",
        "containerStatuses": containers,
    }
    if version >= _FIRST_WITH_OBSERVED_GENERATION and (generation := pod["metadata"].get("generation")):
        status["observedGeneration"] = generation
    if initial:
        status["initContainerStatuses"] = initial
    status = with_condition(status, "PodScheduled", True, now)
    status = with_condition(status, "Initialized", initialized, now, "" if initialized else "ContainersNotInitialized")
    status = _with_resize(pod, _with_readiness(pod, status, now), now, version)
    return None if status == old else status


def evicted_status(pod: Json, now: float) -> Json:
    """The status of a pod that its node has evicted. Its containers are removed, and nothing is known of them."""
    old = pod.get("status") or {}
    unknown = {"terminated": {"exitCode": 137, "reason": "ContainerStatusUnknown"}}
    containers = [
        waiting(container, {}, "") | {"state": unknown, "lastState": unknown, "restartCount": 1}
        for container in pod["spec"].get("containers") or []
    ]
    message = "The node was low on resource: ephemeral-storage."
    status = {**old, "phase": "Failed", "reason": "Evicted", "message": message, "containerStatuses": containers}
    status = with_condition(status, "DisruptionTarget", True, now, "TerminationByKubelet", message)
    for name in ("ContainersReady", "Ready"):
        status = with_condition(status, name, False, now, "PodFailed")
    return status


def lost_status(pod: Json, now: float) -> Json | None:
    """The status once the pod's node has stopped answering: unready, and otherwise as last reported."""
    old = pod.get("status") or {}
    if old.get("phase") in _FINISHED or _conditions(old).get("Ready") != "True":
        return None
    return with_condition(old, "Ready", False, now)


def stopped_status(pod: Json, now: float) -> Json | None:
    """The last status of a pod that is being deleted, once its containers have shut down."""
    old = pod.get("status") or {}
    if old.get("phase") in _FINISHED:
        return None
    previous = old.get("containerStatuses") or []
    clean = bool(previous) and all("running" in (container.get("state") or {}) for container in previous)
    ending = terminated(0 if clean else 137, now)
    status = {
        **old,
        "phase": "Succeeded" if clean else "Failed",
        "containerStatuses": [{**each, "ready": False, "started": False, "state": ending} for each in previous],
    }
    for name in ("ContainersReady", "Ready"):
        status = with_condition(status, name, False, now, "PodCompleted" if clean else "PodFailed")
    return status


def with_condition(status: Json, name: str, holds: bool, now: float, reason: str = "", message: str = "") -> Json:
    """A copy of `status` with one condition set. The others stay, as does the time unless the condition flips."""
    conditions: list[Json] = status.get("conditions") or []
    old = next((condition for condition in conditions if condition.get("type") == name), {})
    new = {key: value for key, value in old.items() if key not in ("reason", "message")}
    if old.get("status") != str(holds):
        new.update(type=name, status=str(holds), lastTransitionTime=format_time(now))
    new.update({key: text for key, text in (("reason", reason), ("message", message)) if text})
    return {**status, "conditions": [new if each is old else each for each in conditions] + ([] if old else [new])}


def _with_resize(pod: Json, status: Json, now: float, version: tuple[int, int]) -> Json:
    pairs = zip(pod["spec"].get("containers") or [], status["containerStatuses"], strict=True)
    resizing = [pair for pair in pairs if is_resizing(*pair)]
    state = "Infeasible" if any(is_infeasible(*pair) for pair in resizing) else "InProgress" if resizing else ""
    current = _RESIZE_CONDITIONS.get(state) if version >= _FIRST_WITH_RESIZE_CONDITIONS else None
    over = set(_RESIZE_CONDITIONS.values()) - {current}
    status = {key: value for key, value in status.items() if key != "resize"}
    status["conditions"] = [each for each in status["conditions"] if each.get("type") not in over]
    if current is None:
        return status | {"resize": state} if state else status
    why = (state, "Node didn't have enough capacity") if state == "Infeasible" else ()
    return with_condition(status, current, True, now, *why)


def _with_readiness(pod: Json, status: Json, now: float) -> Json:
    everything = [*status.get("initContainerStatuses", []), *status["containerStatuses"]]
    unready = " ".join(container["name"] for container in everything if not container.get("ready"))
    why = ("ContainersNotReady", f"containers with unready status: [{unready}]") if unready else ("", "")
    status = with_condition(status, "ContainersReady", not unready, now, *why)
    conditions = _conditions(status)
    closed = [
        f'the status of pod readiness gate "{gate}" is not "True", but {conditions[gate]}'
        if gate in conditions
        else f'corresponding condition of pod readiness gate "{gate}" does not exist.'
        for gate in (entry.get("conditionType") for entry in pod["spec"].get("readinessGates") or [])
        if conditions.get(gate) != "True"
    ]
    if closed and not unready:
        why = ("ReadinessGatesNotReady", ", ".join(closed))
    return with_condition(status, "Ready", not (unready or closed), now, *why)


def _init_container_statuses(pod: Json, moment: Moment) -> tuple[list[Json], bool]:
    """Init containers run in order, and the first that fails holds up all that follow."""
    previous = _by_name((pod.get("status") or {}).get("initContainerStatuses"))
    already = _conditions(pod.get("status") or {}).get("Initialized") == "True"
    statuses, initialized = [], True
    for container in pod["spec"].get("initContainers") or []:
        old = previous.get(container["name"], {})
        sidecar = container.get("restartPolicy") == "Always"
        if not initialized:
            status = waiting(container, {}, "PodInitializing")
        elif not sidecar and old.get("ready"):
            status = old
        else:
            status = container_status(pod, container, old, moment)
            if not sidecar and status.get("started"):
                status = {**status, "ready": True, "started": False, "state": terminated(0, moment.now)}
            initialized = already or bool(status.get("ready") or status.get("started"))
        statuses.append(status)
    return statuses, initialized


def _by_name(statuses: list[Json] | None) -> dict[str, Json]:
    return {status["name"]: status for status in statuses or []}


def _conditions(status: Json) -> dict[str | None, str | None]:
    return {condition.get("type"): condition.get("status") for condition in status.get("conditions") or []}
