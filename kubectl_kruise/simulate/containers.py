"""What a simulated runtime reports of one container. A fault is asked for by a word in the image's name."""

from dataclasses import dataclass
from hashlib import sha256

from kubectl_kruise.common.times import format_time, parse_time
from kubectl_kruise.model.images import ImageReference, qualified, reports_image
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.quantity import parse_quantity
from kubectl_kruise.model.resources import Json
from kubectl_kruise.planner.in_place.container_restarts import read_restarts

UNPULLABLE = "unpullable"
CRASHING = "crashing"
CRASHING_LATER = "crashing-later"
NEVER_READY = "never-ready"
SLOW_PULL = "slowpull"
ALIAS_SUFFIX = "-alias"
RETRY_SECONDS = 2

_RUNTIME = "simulated://"
_ROOM = {"cpu": "64", "memory": "256Gi"}


@dataclass(frozen=True, slots=True)
class Moment:
    now: float
    # Without faults every image runs well, whatever its name asks for, and every resize fits.
    faults: bool = True
    # The node is still stopping, pulling or resizing, and has nothing new to report of any container.
    is_busy: bool = False
    # How many seconds ago the node began to try its failing containers again. None during the back-off.
    retry_age: float | None = None


def container_status(pod: Json, container: Json, old: Json, moment: Moment) -> Json:
    image = container.get("image") or ""
    if moment.is_busy:
        return old or waiting(container, {}, "ContainerCreating")
    if moment.faults and UNPULLABLE in image:
        return _unpullable(container, old, moment)
    is_crashing = moment.faults and CRASHING in image
    is_retried = is_crashing and moment.retry_age is not None and "waiting" in (old.get("state") or {})
    status = _start(pod, container, old, moment) if is_retried or needs_start(pod, container, old) else old
    if is_crashing:
        status = _crashed(container, status, moment)
    resources = container.get("resources") or {}
    if resources == (status.get("resources") or {}) or (moment.faults and is_infeasible(container, old)):
        return status
    status = {key: value for key, value in status.items() if key != "allocatedResources"}
    allocated = {"allocatedResources": resources["requests"]} if resources.get("requests") else {}
    return {**status, "resources": resources, **allocated}


def needs_start(pod: Json, container: Json, old: Json) -> bool:
    return not _has_run(pod, old, container.get("image") or "") or _resize_restarts(container, old)


def is_resizing(container: Json, status: Json) -> bool:
    return bool(status.get("resources")) and status["resources"] != container.get("resources")


def is_infeasible(container: Json, status: Json) -> bool:
    requests = (container.get("resources") or {}).get("requests") or {}
    return is_resizing(container, status) and any(
        parse_quantity(requests.get(name, 0)) > parse_quantity(room) for name, room in _ROOM.items()
    )


def image_id(image: str) -> str:
    """A made-up digest, the same on every node."""
    name = qualified(image.removesuffix(ALIAS_SUFFIX))
    return name if "@" in name else f"{ImageReference.parse(name).repository}@sha256:{_digest(name)}"


def waiting(container: Json, old: Json, reason: str, message: str = "") -> Json:
    """A container that has run before goes on showing the image that it ran."""
    blank = {"name": container["name"], "image": container.get("image") or "", "imageID": "", "restartCount": 0}
    why = {"reason": reason, "message": message} if message else {"reason": reason}
    base = old if old.get("containerID") else {**blank, "lastState": {}}
    return {**base, "started": False, "ready": False, "state": {"waiting": why}}


def terminated(exit_code: int, now: float, status: Json | None = None) -> Json:
    """The state of a container that ends now. Without its `status`, it has also just started."""
    stamp, reason = format_time(now), "Error" if exit_code else "Completed"
    began = (((status or {}).get("state") or {}).get("running") or {}).get("startedAt") or stamp
    return {"terminated": {"exitCode": exit_code, "reason": reason, "startedAt": began, "finishedAt": stamp}}


def _start(pod: Json, container: Json, old: Json, moment: Moment) -> Json:
    image, name = container.get("image") or "", container["name"]
    restarts = old.get("restartCount", 0) + bool(old.get("containerID"))
    identity = f"{pod['metadata'].get('uid') or pod['metadata'].get('name')}/{name}/{restarts}"
    return {
        "name": name,
        # A runtime knows a digest by the first name under which it was pulled.
        "image": old["image"] if old.get("imageID") == image_id(image) else qualified(image),
        "imageID": image_id(image),
        "containerID": f"{_RUNTIME}{_digest(identity)[:48]}{_origin_mark(image)}",
        "restartCount": restarts,
        "started": True,
        "ready": not (moment.faults and NEVER_READY in image),
        "state": {"running": {"startedAt": format_time(moment.now)}},
        "lastState": _last_state(old, moment),
    }


def _last_state(old: Json, moment: Moment) -> Json:
    if "running" in (old.get("state") or {}):
        return terminated(0, moment.now, old)
    return old.get("lastState") or {}


def _unpullable(container: Json, old: Json, moment: Moment) -> Json:
    image, stopped = container["image"], {**old, "lastState": _last_state(old, moment)}
    if moment.retry_age is None:
        return waiting(container, stopped, "ImagePullBackOff", f'Back-off pulling image "{image}"')
    if moment.retry_age >= 1 and old.get("containerID"):
        # The kubelet takes the container that it stopped itself for one that keeps ending.
        return _backing_off(container, stopped)
    return waiting(container, stopped, "ErrImagePull", f'failed to pull and unpack image "{qualified(image)}"')


def _crashed(container: Json, status: Json, moment: Moment) -> Json:
    state = status["state"]
    if "running" in state:
        ends_at = (parse_time(state["running"].get("startedAt")) or 0) + RETRY_SECONDS
        if CRASHING_LATER in container["image"] and moment.now < ends_at:
            return status
        state = terminated(1, moment.now, status)
    if "terminated" not in state:
        return status
    has_just_ended = CRASHING_LATER in container["image"] and "running" in status["state"]
    if has_just_ended or moment.retry_age is not None:
        return {**status, "started": False, "ready": False, "state": state}
    # The first restart comes at once, and only then a back-off.
    restarts = status["restartCount"] + ("running" in status["state"])
    return _backing_off(container, {**status, "restartCount": restarts, "lastState": state})


def _backing_off(container: Json, status: Json) -> Json:
    message = f"back-off 10s restarting failed container={container['name']}"
    return waiting(container, status, "CrashLoopBackOff", message)


def _has_run(pod: Json, status: Json, image: str) -> bool:
    state = status.get("state") or {}
    last_exit = ((status.get("lastState") or {}).get("terminated") or {}).get("exitCode")
    if not state or ("waiting" in state and not (state["waiting"].get("reason") == "CrashLoopBackOff" and last_exit)):
        return False
    container_id: str = status.get("containerID") or ""
    if container_id.startswith(_RUNTIME):
        return container_id.endswith(_origin_mark(image))
    # A forecast meets containers of real nodes, which do not say what they were started from.
    restart = read_restarts(Pod(pod)).get(status["name"])
    if restart and restart.container_id == container_id:
        return restart.started_from == image and "running" in state
    return reports_image(status, image)


def _resize_restarts(container: Json, status: Json) -> bool:
    wanted, actual = container.get("resources") or {}, status.get("resources") or {}
    return (
        bool(actual)
        and not is_infeasible(container, status)
        and any(
            (wanted.get(bound) or {}).get(policy.get("resourceName"))
            != (actual.get(bound) or {}).get(policy.get("resourceName"))
            for policy in container.get("resizePolicy") or []
            if policy.get("restartPolicy") == "RestartContainer"
            for bound in ("requests", "limits")
        )
    )


def _origin_mark(image: str) -> str:
    """Any change to the image's text restarts a container, so its ID ends in a hash of that text."""
    return _digest(image)[:16]


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()
