"""Whether each container runs the image that an in-place update gave it.

No status says which spec a container was started from. A runtime reports any one tag of a digest, and a kubelet
finishes the restart that it has begun before it looks at a newer spec, reporting the old container all the while.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from enum import Enum, auto

from kubectl_kruise.common.times import parse_time
from kubectl_kruise.model.images import qualified, reports_image
from kubectl_kruise.model.in_place_record import InPlaceState
from kubectl_kruise.model.pod import IN_PLACE_GATE, Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.planner.in_place.container_restarts import Restart, read_restarts

_STARTING_REASONS = ("ContainerCreating", "PodInitializing")


class RestartProgress(Enum):
    DONE = auto()
    PENDING = auto()
    # The container from before runs the right image, but the node may be stopping it for an update that was undone.
    MAY_BE_STOPPING = auto()
    # A new container reports another image: that of an earlier update, or another tag of the right digest.
    MAY_BE_EARLIER = auto()


def unfinished(pod: Pod, state: InPlaceState, confirmed: Collection[str] = ()) -> dict[str, RestartProgress]:
    """By container. For those that are `confirmed`, kruise-daemon reports that they were started from today's spec."""
    statuses = pod.container_statuses
    images = {container["name"]: container.get("image", "") for container in pod.containers}
    # An open gate is a controller's verdict, which a later doubt must not take back.
    is_judged = pod.condition(IN_PLACE_GATE) == "True"
    # So it is with nearly every pod that was ever updated in place, and our note is slow to read.
    if is_judged and all(
        name in statuses and reports_image(statuses[name], images.get(name, ""))
        for name in {*state.image_ids_before, *images}
    ):
        return {}
    restarts = read_restarts(pod)
    found: dict[str, RestartProgress] = {}
    for name in sorted({*state.image_ids_before, *restarts}):
        status, restart = statuses.get(name), restarts.get(name)
        if status is None:
            progress = RestartProgress.PENDING
        elif (is_judged and reports_image(status, images.get(name, ""))) or (
            name in confirmed and not (restart and _is_undone(restart, status))
        ):
            progress = RestartProgress.DONE
        elif restart:
            progress = _by_our_note(pod, status, restart, state.image_ids_before.get(name))
        else:
            progress = _by_official_record(pod, status, images.get(name, ""), state)
        if progress is RestartProgress.PENDING or not (progress is RestartProgress.DONE or is_judged):
            found[name] = progress
    return found


def restarts_after(pod: Pod, images: Mapping[str, str], earlier: Collection[str]) -> dict[str, Restart]:
    """The note for giving containers these images, while the `earlier` ones have yet to get their last."""
    noted, statuses = read_restarts(pod), pod.container_statuses
    restarts = {}
    for container in pod.containers:
        name, previous = container["name"], container.get("image", "")
        if name not in statuses or not (name in images or name in earlier):
            continue
        status, image = statuses[name], images.get(name, previous)
        container_id = status.get("containerID") or ""
        next_count = (status.get("restartCount") or 0) + bool(container_id)
        if name not in earlier and container_id:
            restarts[name] = Restart(image) if image == previous else Restart(image, container_id, previous, next_count)
            continue
        # What is known of the restart that is still to come.
        restart = noted.get(name) or Restart(previous, container_id, _guess_origin(status, image), next_count)
        if image != previous:
            if restart.container_id != container_id:
                restart = replace(restart, container_id=container_id, started_from=_guess_origin(status, image))
            if _has_failed_to_start(status):
                failed = tuple(dict.fromkeys((*restart.failed_images, previous)))
                restart = replace(restart, restart_count=next_count, failed_images=failed)
            else:
                restart = replace(restart, restart_count=max(restart.restart_count, next_count) + 1)
        restarts[name] = replace(restart, image=image)
    return restarts


def started_at(status: Json) -> float | None:
    """When the latest container started, whether or not it still runs."""
    state, last = status.get("state") or {}, status.get("lastState") or {}
    return parse_time(
        (state.get("running") or state.get("terminated") or last.get("terminated") or {}).get("startedAt")
    )


def _by_our_note(pod: Pod, status: Json, restart: Restart, image_id_before: str | None) -> RestartProgress:
    if not status.get("containerID"):
        return RestartProgress.PENDING
    if status["containerID"] == restart.container_id:
        if not (_is_undone(restart, status) and _is_running(status)) or _is_node_behind(pod):
            return RestartProgress.PENDING
        return RestartProgress.DONE if "observedGeneration" in pod.status else RestartProgress.MAY_BE_STOPPING
    is_as_before = restart.started_from == restart.image and status.get("imageID") == image_id_before
    if is_as_before or reports_image(status, restart.image):
        return RestartProgress.DONE
    is_early = (status.get("restartCount") or 0) < restart.restart_count
    if is_early or any(reports_image(status, image) for image in restart.failed_images):
        return RestartProgress.MAY_BE_EARLIER
    return RestartProgress.DONE


def _by_official_record(pod: Pod, status: Json, image: str, state: InPlaceState) -> RestartProgress:
    """For an update that kruise-manager began, or an earlier release of ours."""
    name, is_named = status["name"], reports_image(status, image)
    if (status.get("imageID") or "") != state.image_ids_before[name]:
        return RestartProgress.DONE if is_named else RestartProgress.MAY_BE_EARLIER
    times = (parse_time(batch["timestamp"]) for batch in state.batches if name in batch["containers"])
    changed_at = max(filter(None, times), default=state.started_at)
    if status.get("restartCount") and (started_at(status) or 0) >= changed_at:
        return RestartProgress.DONE
    if not (is_named and _is_running(status)) or _is_node_behind(pod):
        return RestartProgress.PENDING
    # Either an update was undone before the node saw it, or the spec has a new name for what runs, which brings a
    # restart. kruise-manager assumes the first. So do we, unless the name is plainly new or the stop known to be slow.
    is_same_name = qualified(status.get("image") or "") == qualified(image)
    stops_slowly = any((each.get("lifecycle") or {}).get("preStop") for each in pod.containers if each["name"] == name)
    return RestartProgress.DONE if is_same_name and not stops_slowly else RestartProgress.MAY_BE_STOPPING


def _is_undone(restart: Restart, status: Json) -> bool:
    """Whether the spec is back at what the container was started from, so that no restart may ever come."""
    return restart.started_from == restart.image and status.get("containerID") == restart.container_id


def _guess_origin(status: Json, image: str) -> str:
    return image if status.get("containerID") and reports_image(status, image) else ""


def _is_node_behind(pod: Pod) -> bool:
    """Kubelets say which spec they have got to from 1.34 on."""
    return bool((pod.status.get("observedGeneration") or pod.generation) < pod.generation)


def _is_running(status: Json) -> bool:
    return not {"waiting", "terminated"} & (status.get("state") or {}).keys()


def _has_failed_to_start(status: Json) -> bool:
    waiting = (status.get("state") or {}).get("waiting")
    return waiting is not None and waiting.get("reason") not in _STARTING_REASONS
