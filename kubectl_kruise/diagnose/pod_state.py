"""Plain facts from a pod's status."""

from kubectl_kruise.model.pod import KRUISE_GATES, Pod
from kubectl_kruise.model.resources import Json

STARTING_REASONS = ("ContainerCreating", "PodInitializing")


def unset_gates(pod: Pod) -> list[str]:
    return [gate for gate in KRUISE_GATES if pod.has_gate(gate) and pod.condition(gate) is None]


def waiting_reason(pod: Pod) -> str:
    """The one word that kubectl would show, such as `ImagePullBackOff`."""
    return next(filter(None, (waiting_state(each).get("reason") for each in all_container_statuses(pod))), "")


def all_container_statuses(pod: Pod) -> list[Json]:
    return [*(pod.status.get("initContainerStatuses") or ()), *pod.container_statuses.values()]


def waiting_state(status: Json) -> Json:
    return (status.get("state") or {}).get("waiting") or {}


def closed_foreign_gates(pod: Pod) -> list[str]:
    gates = (each.get("conditionType") for each in pod.spec.get("readinessGates") or ())
    return [gate for gate in gates if gate not in KRUISE_GATES and pod.condition(gate) != "True"]
