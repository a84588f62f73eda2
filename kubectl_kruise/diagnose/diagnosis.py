"""Why one pod is not available. Each pod gets one cause, so that no two findings blame it twice."""

from enum import Enum, auto
from typing import NamedTuple

from kubectl_kruise.common.times import parse_time
from kubectl_kruise.diagnose.causes.cause import PodCause, Reason
from kubectl_kruise.diagnose.causes.classify import cause_of, crash_loop_since
from kubectl_kruise.diagnose.cluster_facts import ClusterFacts
from kubectl_kruise.diagnose.facts import Facts, WorkloadFacts, last_step_at, remembered, update_started_at
from kubectl_kruise.diagnose.pod_state import (
    all_container_statuses,
    closed_foreign_gates,
    unset_gates,
    waiting_state,
)
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import REVISION_LABEL, Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.in_place.completion import IMAGE_PENDING, unsettled
from kubectl_kruise.planner.in_place.update import grace_ends_at
from kubectl_kruise.planner.lifecycle import hook_wait
from kubectl_kruise.planner.upkeep import corruption

FAILURES = (
    *(Reason.IMAGE_NOT_FOUND, Reason.IMAGE_UNAUTHORIZED, Reason.REGISTRY_UNAVAILABLE, Reason.PULL_FAILED),
    *(Reason.CANNOT_START, Reason.CONFIG_MISSING, Reason.OOM_KILLED, Reason.PROBE_KILLS, Reason.EXITS_ZERO),
    *(Reason.CRASH, Reason.NO_ROOM, Reason.HOST_PORT, Reason.TAINT, Reason.AFFINITY, Reason.VOLUME_ZONE),
    *(Reason.NODE_NOT_READY, Reason.NODE_SHUT_DOWN),
)


class Trouble(Enum):
    # It waits for the controller, or for a grace period to end.
    NONE = auto()
    MIN_READY = auto()
    NODE_LOST = auto()
    PVC_UNUSABLE = auto()
    HOOK = auto()
    IMAGE_UNCHANGED = auto()
    UNCONFIRMED = auto()
    GATE_UNSET = auto()
    UNHEALTHY = auto()


class Diagnosis(NamedTuple):
    trouble: Trouble
    since: float | None


@remembered
def diagnose(facts: WorkloadFacts, pod: Pod) -> Diagnosis:
    snapshot, since = facts.snapshot, _unready_since(facts, pod)
    if is_on_lost_node(pod, facts.cluster):
        return Diagnosis(Trouble.NODE_LOST, since)
    if facts.cluster.knows(PVC) and pod.phase == "Pending" and unusable_pvcs(pod, snapshot):
        return Diagnosis(Trouble.PVC_UNUSABLE, since)
    is_leaving = pod.state in (LifecycleState.PREPARING_DELETE, LifecycleState.PREPARING_UPDATE)
    is_running = pod.condition("ContainersReady") == "True" or pod.has_ready_condition
    # A hook that admits pods rightly waits for one that is broken.
    if (is_leaving or is_running) and hook_wait(pod, facts.workload.lifecycle):
        return Diagnosis(Trouble.HOOK, pod.state_since or pod.created_at)
    if is_leaving or corruption(pod):
        return Diagnosis(Trouble.NONE, last_step_at(pod))
    if pod.in_place.grace:
        return Diagnosis(Trouble.NONE, grace_ends_at(pod))
    if _loop_since(facts, pod):
        return Diagnosis(Trouble.UNHEALTHY, since)
    if pod.is_serving:
        return Diagnosis(Trouble.MIN_READY, since)
    state = pod.in_place.state
    outstanding = state and unsettled(pod, state, facts.cluster.context.manager)
    if outstanding and not any(waiting_state(each) for each in all_container_statuses(pod)):
        if outstanding != IMAGE_PENDING:
            return Diagnosis(Trouble.UNCONFIRMED, since)
        is_explained = cause_for(facts, pod).reason not in (Reason.UNKNOWN, Reason.READINESS_GATE)
        return Diagnosis(Trouble.UNHEALTHY if is_explained else Trouble.IMAGE_UNCHANGED, since)
    if is_running and unset_gates(pod):
        return Diagnosis(Trouble.GATE_UNSET, pod.condition_since("ContainersReady") or since)
    if is_running and not closed_foreign_gates(pod):
        return Diagnosis(Trouble.NONE, last_step_at(pod))
    return Diagnosis(Trouble.UNHEALTHY, since)


@remembered
def cause_for(facts: Facts, pod: Pod) -> PodCause:
    return cause_of(pod, facts.snapshot, facts.cluster.context.now)


@remembered
def looping_pods(facts: WorkloadFacts) -> dict[Pod, float]:
    """Those in a crash loop, even if they are ready at this moment, each with the time when it began."""
    return {pod: since for pod in facts.replica_status.pods if (since := _loop_since(facts, pod))}


def overdue_with(facts: WorkloadFacts, trouble: Trouble) -> dict[Pod, float]:
    """The pods that have had this trouble for too long, each with the time when it began."""
    found = _diagnoses(facts).items()
    return {pod: since or 0 for pod, (its, since) in found if its is trouble and facts.cluster.is_overdue(since)}


@remembered
def _diagnoses(facts: WorkloadFacts) -> dict[Pod, Diagnosis]:
    return {pod: diagnose(facts, pod) for pod in (*facts.unavailable, *looping_pods(facts))}


@remembered
def failing_with_none_available(facts: WorkloadFacts) -> dict[Pod, float]:
    """With the whole workload down, a failure counts at once. A pod that is only starting does not."""
    available = (pod for pod in facts.replica_status.pods if pod.name in facts.replica_status.available)
    if not (facts.cluster.knows(Pod) and all(_loop_since(facts, pod) for pod in available)):
        return {}
    found = ((pod, diagnose(facts, pod)) for pod in facts.replica_status.pods)
    return {
        pod: since or 0
        for pod, (trouble, since) in found
        if trouble is Trouble.UNHEALTHY and cause_for(facts, pod).reason in FAILURES
    }


def is_late(facts: WorkloadFacts, pod: Pod) -> bool:
    """Whether a pod that is not available should have been by now."""
    trouble, since = diagnose(facts, pod)
    return trouble is not Trouble.MIN_READY and facts.cluster.is_overdue(since)


def are_all_overdue(facts: WorkloadFacts, pods: list[Pod]) -> bool:
    """Whether none of these pods is still on its way. With no pods, whether the workload has stood still."""
    return all(facts.cluster.is_overdue(diagnose(facts, pod).since) for pod in pods) if pods else facts.is_quiet


def is_on_lost_node(pod: Pod, cluster: ClusterFacts) -> bool:
    node = cluster.snapshot.get(Node, "", pod.node_name)
    if node:
        return not node.is_ready
    # Kubernetes deletes the pods of a node that is gone within a minute. Any other is best judged by its own status.
    return bool(pod.node_name) and cluster.knows(Node) and pod.is_deleting


def is_stranded(pod: Pod, cluster: ClusterFacts) -> bool:
    """Down on a lost node for too long. A DaemonSet leaves such a node out of its counts, but the pod is still down."""
    is_down = pod.is_active and not pod.has_ready_condition and is_on_lost_node(pod, cluster)
    return is_down and cluster.is_overdue(pod.condition_since("Ready") or pod.created_at)


def unusable_pvcs(pod: Pod, snapshot: Snapshot) -> dict[str, PVC | None]:
    pvcs = {name: snapshot.get(PVC, pod.namespace, name) for name in pod.pvc_names}
    return {name: pvc for name, pvc in pvcs.items() if pvc is None or pvc.is_deleting}


def _loop_since(facts: Facts, pod: Pod) -> float | None:
    return crash_loop_since(pod, facts.snapshot, facts.cluster.context.now)


def _unready_since(facts: Facts, pod: Pod) -> float | None:
    # A pod in a crash loop is ready for a moment after each restart, which must not start its clock again.
    turned_at = _loop_since(facts, pod) or pod.condition_since("Ready")
    return max(filter(None, (pod.created_at, turned_at, update_started_at(pod))), default=None)


def ownerless_pods(facts: WorkloadFacts) -> list[Pod]:
    """Pods that look like the workload's and that nobody controls, by name."""
    workload, cluster = facts.workload, facts.cluster
    namespace, selector = workload.namespace, workload.selector
    candidates = min((cluster.ownerless(namespace, label) for label in (None, *selector.match_labels.items())), key=len)
    pods = {pod for pod in candidates if selector.matches(pod.labels)}
    for revision in facts.history.revisions:
        for label in {revision.name, workload.revision_key(revision)}:
            pods.update(cluster.ownerless(namespace, (REVISION_LABEL, label)))
    return sorted(pods.difference(facts.replica_status.pods), key=lambda pod: pod.name)


def describe_node(facts: Facts, name: str) -> str:
    node = facts.snapshot.get(Node, "", name)
    if node is None:
        return f"node {name} no longer exists"
    condition = node.ready_condition
    lasting = facts.cluster.lasting(parse_time(condition.get("lastTransitionTime")))
    return f"node {name} has been Ready={condition.get('status', 'Unknown')} {lasting}"
