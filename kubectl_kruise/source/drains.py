"""Reads what tells that a drain hangs, and what a dump needs for the checks of a whole cluster."""

from collections.abc import Sequence
from contextlib import suppress

from kubectl_kruise.kube.background import start
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.model.budget import UnavailableBudget, budget_name
from kubectl_kruise.model.disruption_budget import DisruptionBudget
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.namespace import Namespace
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.service import Service
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.source.reader import Reader
from kubectl_kruise.source.reads import Reads

# A drain concerns every pod, whoever owns it.
WHOLE_CLUSTER: tuple[type[Object], ...] = (PVC, Pod, Node, Volume, Namespace, DisruptionBudget, Service)


def _cordoned_nodes(reads: Reads) -> list[Node]:
    """A user who may not list nodes drains none, and is not told of this on every run."""
    with suppress(KubeError):
        return reads.quick.every(Node, None, field_selector="spec.unschedulable=true")
    return []


def ask_for_cordons(reads: Reads) -> None:
    """The reader keeps the answer for `start_reading_budgets`."""
    start(_cordoned_nodes, reads)


def start_reading_budgets(reads: Reads, workloads: Sequence[Managed]) -> None:
    """Only where a pod is on a cordoned node."""
    cordoned = {node.name: node for node in _cordoned_nodes(reads)}
    owned = (pod for each in workloads for pod in each.own_pods(reads.snapshot)) if cordoned else ()
    if pods := [pod for pod in owned if pod.node_name in cordoned]:
        reads.start(Node, lambda: {cordoned[pod.node_name] for pod in pods})
    for namespace in {pod.namespace for pod in pods}:
        reads.every(DisruptionBudget, namespace, optional=True)
    for namespace in {pod.namespace for pod in pods if budget_name(pod)}:
        if not reads.covers(UnavailableBudget, namespace):
            reads.every(UnavailableBudget, namespace, optional=True)


def read_whole_cluster(reader: Reader) -> Snapshot:
    snapshot = Snapshot()
    with Reads(reader, snapshot) as reads:
        for view in WHOLE_CLUSTER:
            reads.every(view, None)
    return snapshot
