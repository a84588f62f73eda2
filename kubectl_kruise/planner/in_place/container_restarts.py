"""Our note of the containers that an in-place update asked a node to restart.

kruise-manager's record holds only the image ID, which two tags may share and which any other image changes.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.go_json import go_json
from kubectl_kruise.common.times import format_time
from kubectl_kruise.model.in_place_record import InPlaceState, annotation_fields
from kubectl_kruise.model.pod import Pod

RESTARTS_ANNOTATION = "kubectl-kruise.io/inplace-restarts"


@dataclass(frozen=True, slots=True)
class Restart:
    """With nothing but `image`, it says that whichever container runs is taken to run that image."""

    image: str
    # The container that was there before, and the image in the spec that it was started from.
    container_id: str = ""
    started_from: str = ""
    # Below this restart count, a new container may still be one that an earlier update asked for.
    restart_count: int = 0
    # Images of earlier updates that the node had failed to start. It may have succeeded since.
    failed_images: tuple[str, ...] = ()


def read_restarts(pod: Pod) -> dict[str, Restart]:
    """By container. kruise-manager leaves the note behind, so one about another update or image is ignored."""
    if RESTARTS_ANNOTATION not in pod.annotations:
        return {}
    # The update can be finished without the note.
    with suppress(InvalidField):
        note, state = annotation_fields(pod.annotations, RESTARTS_ANNOTATION), pod.in_place.state
        if note and state and note.text("update") == _identity(state):
            images = {container["name"]: container.get("image") for container in pod.containers}
            return {
                entry.text("name"): Restart(
                    entry.text("image"),
                    entry.text("containerID"),
                    entry.text("startedFrom"),
                    entry.count("restartCount"),
                    entry.texts("failedImages"),
                )
                for entry in note.sections("containers")
                if images.get(entry.text("name")) == entry.text("image")
            }
    return {}


def encode_restarts(restarts: Mapping[str, Restart], state: InPlaceState) -> str | None:
    entries = [
        {
            "name": name,
            "image": restart.image,
            "containerID": restart.container_id,
            "startedFrom": restart.started_from,
            "restartCount": restart.restart_count,
            "failedImages": list(restart.failed_images),
        }
        for name, restart in sorted(restarts.items())
    ]
    containers = [{key: value for key, value in entry.items() if value} for entry in entries]
    return go_json({"update": _identity(state), "containers": containers}).decode() if containers else None


def _identity(state: InPlaceState) -> str:
    return f"{state.revision} {format_time(state.started_at)}"
