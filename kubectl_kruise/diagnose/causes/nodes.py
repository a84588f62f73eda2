"""What a node does to its pods."""

from kubectl_kruise.diagnose.causes.cause import PodCause, Reason
from kubectl_kruise.diagnose.phrases import quoted
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot


def node_cause(pod: Pod, snapshot: Snapshot) -> PodCause | None:
    if not pod.node_name:
        return None
    node, word = snapshot.get(Node, "", pod.node_name), pod.status.get("reason") or ""
    disruption = pod.conditions["DisruptionTarget"] if pod.condition("DisruptionTarget") == "True" else {}
    said = pod.status.get("message") or disruption.get("message") or ""
    if node and not node.is_ready:
        said = node.ready_condition.get("message") or ""
        is_off = "shutting down" in said or any(str(each.get("key")).endswith("/shutdown") for each in node.taints)
        reason, text = (Reason.NODE_SHUT_DOWN, "is shut down") if is_off else (Reason.NODE_NOT_READY, "is not ready")
    elif word in ("Shutdown", "NodeShutdown") or "node shutdown" in said:
        reason, text = Reason.NODE_SHUT_DOWN, "was shut down"
    elif word == "Evicted" or disruption.get("reason") in ("TerminationByKubelet", "DeletionByTaintManager"):
        reason, text = Reason.EVICTED, "evicts the pod"
    elif word and pod.phase == "Failed" and word != "DeadlineExceeded":
        reason, text = Reason.NODE_REFUSED, f"refused the pod ({word})"
    elif pod.is_finished and pod.spec.get("restartPolicy") == "Always" and not pod.is_deleting:
        # Such a pod never ends by itself, and a kubelet may report the end before it reports why.
        reason, text = Reason.EVICTED, "has stopped the pod, as it does to evict one"
    elif node is None and _was_marked_unready(pod):
        reason, text = Reason.NODE_NOT_READY, "seems to have stopped reporting"
    else:
        return None
    evidence = (quoted(said),) if said else ()
    return PodCause(pod, reason, f"node {pod.node_name} {text}", subject=f"node/{pod.node_name}", evidence=evidence)


def _was_marked_unready(pod: Pod) -> bool:
    """A kubelet gives a reason for Ready=False. The node controller changes that one condition, and gives none."""
    gates = (each.get("conditionType") for each in pod.spec.get("readinessGates") or ())
    return (
        (pod.condition("Ready"), pod.condition("ContainersReady")) == ("False", "True")
        and pod.conditions["Ready"].get("reason") in (None, "NodeNotReady")
        and all(pod.condition(gate) == "True" for gate in gates)
    )
