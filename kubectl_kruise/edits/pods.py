"""Which pod and container `exec` enters."""

from collections.abc import Iterable

from kubectl_kruise.edits.containers import unknown_container
from kubectl_kruise.model.injection import working_container
from kubectl_kruise.model.pod import Pod


def best_pod(pods: Iterable[Pod]) -> Pod | None:
    """A running one: ready if possible, and of those the oldest, so that repeated commands meet the same pod."""
    running = (pod for pod in pods if pod.is_active and pod.phase == "Running")
    return min(running, key=lambda pod: (not pod.is_ready, pod.created_at or 0, pod.name), default=None)


def container_to_enter(pod: Pod, container: str, sidecar: str) -> tuple[str, bool]:
    """The name, empty for the pod's default, and whether it is the working half of a hot-upgrade sidecar."""
    working = working_container(pod, sidecar)
    name = working or container or sidecar
    known = [each for key in ("containers", "initContainers", "ephemeralContainers") for each in pod.spec.get(key, ())]
    if name and name not in (each["name"] for each in known):
        raise unknown_container(name, known)
    return name, bool(working)
