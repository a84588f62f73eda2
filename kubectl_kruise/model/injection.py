"""The traces that kruise-manager's webhook leaves on a new pod."""

from typing import Any, NamedTuple

from kubectl_kruise.common.times import parse_time
from kubectl_kruise.model.pod import Pod

_INJECTED_ANNOTATION = "kruise.io/sidecarset-injected-list"
_LAUNCH_ANNOTATION = "apps.kruise.io/container-launch-priority"
# A SidecarSet and its revisions have these two as well, each with the bare hash.
SIDECAR_HASH = "kruise.io/sidecarset-hash"
SIDECAR_HASH_WITHOUT_IMAGE = "kruise.io/sidecarset-hash-without-image"
SIDECAR_UPDATE_STATE = "kruise.io/sidecarset-inplace-update-state"
WORKING_SIDECARS = "kruise.io/sidecarset-working-hotupgrade-container"


class Injection(NamedTuple):
    """What a pod records of one SidecarSet."""

    hash: str
    hash_without_image: str
    revision: str
    containers: list[str]
    # When it was injected, or last updated.
    changed_at: float


def injection_of(pod: Pod, sidecar_set: str) -> Injection:
    full, rest = (_record(pod, key, sidecar_set) for key in (SIDECAR_HASH, SIDECAR_HASH_WITHOUT_IMAGE))
    return Injection(
        full.get("hash") or "",
        rest.get("hash") or "",
        full.get("controllerRevision") or "",
        full.get("sidecarList") or [],
        parse_time(full.get("updateTimestamp")) or 0,
    )


def injector_of(pod: Pod, container: str) -> str:
    """The name of the SidecarSet that put it there, or empty. A hot-upgrade pair has numbers after its name."""
    for name in sorted(injected_sidecar_sets(pod)):
        for each in injection_of(pod, name).containers:
            if container == each or (working_container(pod, each) and container in (f"{each}-1", f"{each}-2")):
                return name
    return ""


def working_container(pod: Pod, sidecar: str) -> str:
    """Which of a hot-upgrade pair is meant to do the work. Empty for any other container."""
    return str(pod.json_annotation(WORKING_SIDECARS).get(sidecar) or "")


def sidecars_updated_at(pod: Pod, sidecar_set: str) -> float | None:
    """None if they are as they were injected."""
    # The record of the update keeps the time of the first one.
    was_updated = _record(pod, SIDECAR_UPDATE_STATE, sidecar_set).get("updateTimestamp")
    return (was_updated and injection_of(pod, sidecar_set).changed_at) or None


def sidecars_not_restarted(pod: Pod, sidecar_set: str) -> list[str]:
    """The containers that have been given a new image, and still report the old one."""
    before = _record(pod, SIDECAR_UPDATE_STATE, sidecar_set).get("lastContainerStatuses") or {}
    return [
        each["name"]
        for each in pod.containers
        if each.get("name") in before
        and (status := pod.container_statuses.get(each["name"]))
        and (status.get("imageID") or "") == (before[each["name"]].get("imageID") or "")
        and status.get("image") != each.get("image")
    ]


def _record(pod: Pod, annotation: str, sidecar_set: str) -> dict[str, Any]:
    # The oldest pods have the bare hash.
    entry = pod.json_annotation(annotation).get(sidecar_set)
    return entry if isinstance(entry, dict) else {"hash": entry}


def injected_sidecar_sets(pod: Pod) -> set[str]:
    """Their names. The webhook leaves no trace on a pod that it has nothing to add to, so none proves nothing."""
    return set(pod.annotations.get(_INJECTED_ANNOTATION, "").split(",")) - {""}


def lacks_launch_order(pod: Pod) -> bool:
    """Whether it asks for one, and has none of the barriers that the webhook would have added."""
    variables = [variable for container in pod.containers for variable in container.get("env") or ()]
    is_wanted = pod.annotations.get(_LAUNCH_ANNOTATION) == "Ordered" or any(
        each.get("name") == "KRUISE_CONTAINER_PRIORITY" and each.get("value") != "0" for each in variables
    )
    has_barrier = any(each.get("name") == "KRUISE_CONTAINER_BARRIER" for each in variables)
    return is_wanted and len(pod.containers) > 1 and not has_barrier
