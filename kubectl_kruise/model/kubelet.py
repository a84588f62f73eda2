"""What a node would report about a pod next. Pure, so the sandbox and a forecast agree.

Containers start at once. A fault is asked for by a word in the image's name, and a container
that already runs the right image keeps whatever status it has.
"""

from hashlib import sha256

from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.times import format_time

UNPULLABLE = "unpullable"
CRASHING = "crashing"
NEVER_READY = "never-ready"
ALIAS_SUFFIX = "-alias"

_FINISHED = ("Succeeded", "Failed")


def next_status(pod: Json, now: float, *, faults: bool = True) -> Json | None:
    """The whole status that a healthy node would write, or None if it would write nothing.

    The pod counts as scheduled. One that has finished or is being deleted is left alone. Without `faults`,
    every image runs well, whatever its name asks for.
    """
    old = pod.get("status") or {}
    if old.get("phase") in _FINISHED or pod["metadata"].get("deletionTimestamp"):
        return None
    stamp = format_time(now)
    initial, initialized = _init_container_statuses(pod, stamp, faults)
    previous = _by_name(old.get("containerStatuses"))
    containers = [
        _container_status(pod, container, previous.get(container["name"], {}), stamp, faults)
        if initialized
        else _waiting(container, {}, "PodInitializing")
        for container in pod["spec"].get("containers") or []
    ]
    status = {
        "startTime": stamp,
        **old,
        "phase": "Running" if all(container.get("containerID") for container in containers) else "Pending",
        "containerStatuses": containers,
    }
    if initial:
        status["initContainerStatuses"] = initial
    status = with_condition(status, "PodScheduled", True, now)
    status = with_condition(status, "Initialized", initialized, now, "" if initialized else "ContainersNotInitialized")
    status = _with_readiness(pod, status, now)
    return None if status == old else status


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
    ending = _terminated(0 if clean else 137, format_time(now))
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


def image_id(image: str) -> str:
    """A made-up digest, the same on every node."""
    name = _qualified(image.removesuffix(ALIAS_SUFFIX))
    if "@" in name:
        return name
    return f"{name.rpartition(':')[0]}@sha256:{sha256(name.encode()).hexdigest()}"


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


def _init_container_statuses(pod: Json, stamp: str, faults: bool) -> tuple[list[Json], bool]:
    """Init containers run in order, and the first that fails holds up all that follow."""
    previous = _by_name((pod.get("status") or {}).get("initContainerStatuses"))
    already = _conditions(pod.get("status") or {}).get("Initialized") == "True"
    statuses, initialized = [], True
    for container in pod["spec"].get("initContainers") or []:
        old = previous.get(container["name"], {})
        sidecar = container.get("restartPolicy") == "Always"
        if not initialized:
            status = _waiting(container, {}, "PodInitializing")
        elif not sidecar and old.get("ready"):
            status = old
        else:
            status = _container_status(pod, container, old, stamp, faults)
            if not sidecar and status.get("started"):
                status = {**status, "ready": True, "started": False, "state": _terminated(0, stamp)}
            initialized = already or "waiting" not in (status.get("state") or {})
        statuses.append(status)
    return statuses, initialized


def _container_status(pod: Json, container: Json, old: Json, stamp: str, faults: bool) -> Json:
    image = container.get("image") or ""
    if faults and UNPULLABLE in image:
        return _waiting(container, old, "ImagePullBackOff", f'Back-off pulling image "{image}"')
    status = (
        old
        if _has_run(old, image) and not _resize_restarts(container, old)
        else _start(pod, container, old, stamp, faults)
    )
    resources = container.get("resources") or {}
    if resources == (status.get("resources") or {}):
        return status
    status = {key: value for key, value in status.items() if key != "allocatedResources"}
    allocated = {"allocatedResources": resources["requests"]} if resources.get("requests") else {}
    return {**status, "resources": resources, **allocated}


def _start(pod: Json, container: Json, old: Json, stamp: str, faults: bool) -> Json:
    image, name = container.get("image") or "", container["name"]
    restarts = old.get("restartCount", 0) + bool(old.get("containerID"))
    identity = f"{pod['metadata'].get('uid') or pod['metadata'].get('name')}/{name}/{restarts}"
    status = {
        "name": name,
        "image": image,
        "imageID": image_id(image),
        "containerID": f"sandbox://{sha256(identity.encode()).hexdigest()}",
        "restartCount": restarts,
        "started": True,
        "ready": not (faults and NEVER_READY in image),
        "state": {"running": {"startedAt": stamp}},
        "lastState": _terminated(0, stamp) if old.get("containerID") else {},
    }
    if not (faults and CRASHING in image):
        return status
    crashed = {**status, "restartCount": restarts + 1, "lastState": _terminated(1, stamp)}
    return _waiting(container, crashed, "CrashLoopBackOff", f"back-off 10s restarting failed container={name}")


def _waiting(container: Json, old: Json, reason: str, message: str = "") -> Json:
    """A container that has run before goes on showing the image that it ran."""
    blank = {"name": container["name"], "image": container.get("image") or "", "imageID": "", "restartCount": 0}
    waiting = {"reason": reason, "message": message} if message else {"reason": reason}
    base = old if old.get("containerID") else {**blank, "lastState": {}}
    return {**base, "started": False, "ready": False, "state": {"waiting": waiting}}


def _terminated(exit_code: int, stamp: str) -> Json:
    reason = "Error" if exit_code else "Completed"
    return {"terminated": {"exitCode": exit_code, "reason": reason, "startedAt": stamp, "finishedAt": stamp}}


def _has_run(status: Json, image: str) -> bool:
    state = status.get("state") or {}
    if not state or ("waiting" in state and state["waiting"].get("reason") != "CrashLoopBackOff"):
        return False
    digest = image.partition("@")[2]
    if digest:
        return bool((status.get("imageID") or "").endswith(digest))
    return _qualified(status.get("image") or "") == _qualified(image)


def _resize_restarts(container: Json, status: Json) -> bool:
    wanted, actual = container.get("resources") or {}, status.get("resources") or {}
    return bool(actual) and any(
        (wanted.get(bound) or {}).get(policy.get("resourceName"))
        != (actual.get(bound) or {}).get(policy.get("resourceName"))
        for policy in container.get("resizePolicy") or []
        if policy.get("restartPolicy") == "RestartContainer"
        for bound in ("requests", "limits")
    )


def _qualified(image: str) -> str:
    """Real runtimes report `nginx` as `docker.io/library/nginx:latest`."""
    name = image.removeprefix("docker.io/").removeprefix("library/")
    return name if ":" in name.rpartition("/")[2] else f"{name}:latest"


def _by_name(statuses: list[Json] | None) -> dict[str, Json]:
    return {status["name"]: status for status in statuses or []}


def _conditions(status: Json) -> dict[str | None, str | None]:
    return {condition.get("type"): condition.get("status") for condition in status.get("conditions") or []}
