"""Why one pod is not available. Each pod gets one cause, so that no two findings blame it twice."""

from enum import Enum, auto
from typing import NamedTuple

from kubectl_kruise.insight.case import Rollout, Scene, last_step_at, update_started_at
from kubectl_kruise.insight.phrases import quoted
from kubectl_kruise.model.claim import Claim
from kubectl_kruise.model.event import events_about
from kubectl_kruise.model.lifecycle import State
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import IN_PLACE_GATE, KRUISE_GATE, Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.in_place.completion import IMAGE_PENDING, unsettled
from kubectl_kruise.planner.in_place.update import grace_ends_at
from kubectl_kruise.planner.lifecycle import hook_wait
from kubectl_kruise.planner.upkeep import corruption

KRUISE_GATES = (IN_PLACE_GATE, KRUISE_GATE)
_STARTING = ("ContainerCreating", "PodInitializing")
# The kubelet's back-off adds up to five minutes by this restart.
_CRASH_LOOP_RESTARTS = 5


class Trouble(Enum):
    # It waits for the controller, or for a grace period to end.
    NONE = auto()
    MIN_READY = auto()
    NODE_LOST = auto()
    CLAIM_UNUSABLE = auto()
    HOOK = auto()
    IMAGE_UNCHANGED = auto()
    UNCONFIRMED = auto()
    GATE_UNSET = auto()
    UNHEALTHY = auto()


class Diagnosis(NamedTuple):
    trouble: Trouble
    since: float | None


def diagnose(rollout: Rollout, pod: Pod) -> Diagnosis:
    snapshot, since = rollout.snapshot, _unready_since(pod)
    if is_on_lost_node(pod, rollout.scene):
        return Diagnosis(Trouble.NODE_LOST, since)
    if rollout.scene.knows(Claim) and pod.phase == "Pending" and unusable_claims(pod, snapshot):
        return Diagnosis(Trouble.CLAIM_UNUSABLE, since)
    is_leaving = pod.state in (State.PREPARING_DELETE, State.PREPARING_UPDATE)
    is_running = pod.condition("ContainersReady") == "True" or pod.has_ready_condition
    # A hook that admits pods rightly waits for one that is broken.
    if (is_leaving or is_running) and hook_wait(pod, rollout.workload.lifecycle):
        return Diagnosis(Trouble.HOOK, pod.state_since or pod.created_at)
    if is_leaving or corruption(pod):
        return Diagnosis(Trouble.NONE, last_step_at(pod))
    if pod.in_place.grace:
        return Diagnosis(Trouble.NONE, grace_ends_at(pod))
    if pod.is_serving:
        return Diagnosis(Trouble.MIN_READY, since)
    state = pod.in_place.state
    outstanding = state and unsettled(pod, state, rollout.scene.context.manager)
    if outstanding and not any(_waiting(each) for each in _statuses(pod)):
        if outstanding != IMAGE_PENDING:
            return Diagnosis(Trouble.UNCONFIRMED, since)
        return Diagnosis(Trouble.UNHEALTHY if _is_pulling(pod, snapshot) else Trouble.IMAGE_UNCHANGED, since)
    if is_running and unset_gates(pod):
        return Diagnosis(Trouble.GATE_UNSET, pod.condition_since("ContainersReady") or since)
    if is_running and not _foreign_gates(pod):
        return Diagnosis(Trouble.NONE, last_step_at(pod))
    return Diagnosis(Trouble.UNHEALTHY, since)


def overdue_with(rollout: Rollout, trouble: Trouble) -> dict[Pod, float]:
    """The pods that have had this trouble for too long, each with the time when it began."""
    found = ((pod, diagnose(rollout, pod)) for pod in rollout.unavailable)
    return {pod: since or 0 for pod, (its, since) in found if its is trouble and rollout.scene.is_overdue(since)}


def is_late(rollout: Rollout, pod: Pod) -> bool:
    """Whether a pod that is not available should have been by now."""
    trouble, since = diagnose(rollout, pod)
    return trouble is not Trouble.MIN_READY and rollout.scene.is_overdue(since)


def are_all_overdue(rollout: Rollout, pods: list[Pod]) -> bool:
    """Whether none of these pods is still on its way. With no pods, whether the workload has stood still."""
    return all(rollout.scene.is_overdue(diagnose(rollout, pod).since) for pod in pods) if pods else rollout.is_quiet


def is_on_lost_node(pod: Pod, scene: Scene) -> bool:
    node = scene.snapshot.get(Node, "", pod.node_name)
    if node:
        return not node.is_ready
    # Kubernetes deletes the pods of a node that is gone within a minute. Any other is best judged by its own status.
    return bool(pod.node_name) and scene.knows(Node) and pod.is_deleting


def unusable_claims(pod: Pod, snapshot: Snapshot) -> dict[str, Claim | None]:
    claims = {name: snapshot.get(Claim, pod.namespace, name) for name in pod.claim_names}
    return {name: claim for name, claim in claims.items() if claim is None or claim.is_deleting}


def unset_gates(pod: Pod) -> list[str]:
    return [gate for gate in KRUISE_GATES if pod.has_gate(gate) and pod.condition(gate) is None]


def waiting_reason(pod: Pod) -> str:
    """The one word that kubectl would show, such as `ImagePullBackOff`."""
    return next(filter(None, (_waiting(each).get("reason") for each in _statuses(pod))), "")


def why_unready(pod: Pod, snapshot: Snapshot) -> str:
    """The pod's own reason, in words that pods with the same fault share."""
    if not pod.node_name:
        claims = (snapshot.get(Claim, pod.namespace, name) for name in pod.claim_names)
        unbound = " (a claim of the pod is not bound)" if any(each and each.phase != "Bound" for each in claims) else ""
        said = pod.conditions.get("PodScheduled", {}).get("message")
        return f"not scheduled{unbound}" + (f": {quoted(said)}" if said else "")
    unready = [each for each in _statuses(pod) if not each.get("ready")]
    if failing := [each for each in unready if _waiting(each).get("reason") not in _STARTING] or unready:
        return _describe_container(failing[0], pod)
    if gates := _foreign_gates(pod):
        return f"readiness gate {gates[0]} is not True"
    return "still pulling its new image" if _is_pulling(pod, snapshot) else f"{pod.phase}, and not ready"


def _describe_container(status: Json, pod: Pod) -> str:
    name, reason = status.get("name"), _waiting(status).get("reason")
    ended = (status.get("state") or {}).get("terminated") or (status.get("lastState") or {}).get("terminated")
    if reason and "Image" in reason:
        containers = (*pod.containers, *(pod.spec.get("initContainers") or ()))
        image = next((each.get("image") for each in containers if each.get("name") == name), "")
        return f"container {name} cannot pull {image} ({reason})"
    text = f"container {name} is waiting: {reason}" if reason else f"container {name} is not ready"
    if ended and (ended.get("exitCode") or reason):
        return f"{text}, last exit {ended.get('exitCode')} ({ended.get('reason') or 'no reason given'})"
    if reason and (said := _waiting(status).get("message")):
        return f"{text}: {quoted(said)}"
    return text if reason else f"container {name} runs, but does not pass its readiness or startup probe"


def _statuses(pod: Pod) -> list[Json]:
    return [*(pod.status.get("initContainerStatuses") or ()), *pod.container_statuses.values()]


def _waiting(status: Json) -> Json:
    return (status.get("state") or {}).get("waiting") or {}


def _foreign_gates(pod: Pod) -> list[str]:
    gates = (each.get("conditionType") for each in pod.spec.get("readinessGates") or ())
    return [gate for gate in gates if gate not in KRUISE_GATES and pod.condition(gate) != "True"]


def _is_pulling(pod: Pod, snapshot: Snapshot) -> bool:
    events = [event for event in events_about(pod, snapshot) if event.reason in ("Pulling", "Pulled")]
    return bool(events) and all(
        each.reason == "Pulling" for each in events if each.last_seen_at == events[0].last_seen_at
    )


def _unready_since(pod: Pod) -> float | None:
    # A pod in a crash loop is ready for a moment after each restart, which must not start its clock again.
    is_looping = any(
        _waiting(each).get("reason") == "CrashLoopBackOff" and (each.get("restartCount") or 0) >= _CRASH_LOOP_RESTARTS
        for each in _statuses(pod)
    )
    turned_at = None if is_looping else pod.condition_since("Ready")
    return max(filter(None, (pod.created_at, turned_at, update_started_at(pod))), default=None)
