"""Which pods `kubectl drain` evicts."""

from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import NATIVE_DAEMONSETS
from kubectl_kruise.model.snapshot import Snapshot

_MIRROR_ANNOTATION = "kubernetes.io/config.mirror"


def controller_of(pod: Pod) -> Identity | None:
    return next((Identity.of_owner(each, pod.namespace) for each in pod.owners if each.get("controller")), None)


def is_static(pod: Pod) -> bool:
    return _MIRROR_ANNOTATION in pod.annotations


def is_skipped(pod: Pod) -> bool:
    """With --ignore-daemonsets. That flag does not cover an Advanced DaemonSet."""
    owner = controller_of(pod)
    return is_static(pod) or bool(owner and owner.is_of(NATIVE_DAEMONSETS) and not pod.is_finished)


def due_for_eviction(workload: Managed, snapshot: Snapshot) -> list[Pod]:
    """Its pods on cordoned nodes, by name."""
    placed = ((pod, snapshot.get(Node, "", pod.node_name)) for pod in workload.own_pods(snapshot))
    pods = (pod for pod, node in placed if node and node.is_cordoned and pod.is_active and not is_skipped(pod))
    return sorted(pods, key=lambda pod: pod.name)
