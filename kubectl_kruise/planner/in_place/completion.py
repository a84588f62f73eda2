"""Whether the node has carried out what an in-place update asked of it."""

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.model.in_place_record import RUNTIME_ANNOTATION, InPlaceState, annotation_fields
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.quantity import parse_quantity
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.template import container_hashes
from kubectl_kruise.planner.in_place.metadata_env import env_hash
from kubectl_kruise.planner.in_place.restarts import RestartProgress, unfinished

UNREADABLE_REPORT = "kruise-daemon's report on it cannot be read"
ENV_PENDING = "kruise-daemon has not confirmed the new env"
RESIZE_PENDING = "the node has not confirmed the new resources"
IMAGE_PENDING = "the node has not reported a container with the new image"


def is_complete(pod: Pod, manager: Manager) -> bool:
    """Raises InvalidField when the pod's record is corrupt."""
    state = pod.in_place.state
    if pod.in_place.grace:
        return False
    return state is None or not (state.remaining.names or unsettled(pod, state, manager))


def unsettled(pod: Pod, state: InPlaceState, manager: Manager) -> str:
    """What is outstanding of the batches applied so far. Empty once they have taken effect, ready or not."""
    try:
        reported = _daemon_hashes(pod)
    except InvalidField:
        return UNREADABLE_REPORT
    if state.updates_env and not all(
        reported.get(each["name"], {}).get("extractedEnvFromMetadataHash") == env_hash(pod, each)
        for each in pod.containers
    ):
        return ENV_PENDING
    if state.updates_resources and manager.has("InPlaceWorkloadVerticalScaling") and unconfirmed_resources(pod):
        return RESIZE_PENDING
    return IMAGE_PENDING if image_progress(pod, state, manager) else ""


def image_progress(pod: Pod, state: InPlaceState, manager: Manager) -> dict[str, RestartProgress]:
    """The containers that are not known to run their new image."""
    try:
        reported = _daemon_hashes(pod)
    except InvalidField:
        reported = {}
    confirmed = [
        each["name"]
        for each in pod.containers
        if each["name"] in reported
        and reported[each["name"]].get("plainHash") in container_hashes(each, manager.version)
    ]
    return unfinished(pod, state, confirmed)


def containers_on_old_image(pod: Pod, state: InPlaceState) -> list[str]:
    return list(unfinished(pod, state))


def _daemon_hashes(pod: Pod) -> dict[str, Json]:
    """What kruise-daemon reports by container, leaving out reports on a container that has since been replaced."""
    report = annotation_fields(pod.annotations, RUNTIME_ANNOTATION)
    if report is None:
        return {}
    statuses = pod.container_statuses
    return {
        entry.text("name"): {key: hashes.count(key, maximum=2**64) for key in hashes.raw}
        for entry in report.sections("containers")
        if entry.text("containerID") == statuses.get(entry.text("name"), {}).get("containerID")
        for hashes in [entry.section("hashes")]
    }


def unconfirmed_resources(pod: Pod) -> list[tuple[str, str]]:
    """Each container and resource whose amount in the status is not that in the spec."""

    def amounts(holder: Json) -> dict[tuple[str, str], object]:
        resources = holder.get("resources") or {}
        bounds = ((bound, resources.get(bound) or {}) for bound in ("limits", "requests"))
        return {(bound, name): parse_quantity(value) for bound, values in bounds for name, value in values.items()}

    statuses = pod.container_statuses
    differing = {
        (container["name"], name)
        for container in pod.containers
        for (_, name), _ in amounts(container).items() ^ amounts(statuses.get(container["name"], {})).items()
    }
    return sorted(differing)
