"""Reads what decides a drain: first what any drain needs, then what the pods on these nodes call for."""

from collections.abc import Iterator, Sequence

from kubectl_kruise.diagnose.cluster_facts import DEFAULT_STUCK_AFTER, ClusterFacts
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.model.budget import UnavailableBudget, budget_name
from kubectl_kruise.model.disruption_budget import DisruptionBudget
from kubectl_kruise.model.lease import Lease
from kubectl_kruise.model.namespace import Namespace
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.service import Service
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.upstream import ControllerDeployment
from kubectl_kruise.model.webhooks import ValidatingConfiguration
from kubectl_kruise.preflight.drain.evictions import kind_of_owner, mounted_pvcs, pods_on
from kubectl_kruise.preflight.drain.report import drain_preflight
from kubectl_kruise.preflight.result import Preflight
from kubectl_kruise.source.interface import Source
from kubectl_kruise.source.preflight.whole_kinds import add_kinds, add_volumes


def check_drain(source: Source, nodes: Sequence[str]) -> Preflight:
    snapshot = Snapshot()
    # The pods of all nodes, since they decide where a replacement fits.
    add_kinds(source, snapshot, [Pod, Node, Namespace, DisruptionBudget, Service, ValidatingConfiguration])
    cluster = ClusterFacts(snapshot, Context(source.now(), source.manager, kinds=source.kinds), DEFAULT_STUCK_AFTER)
    pods = pods_on(nodes, snapshot)
    add_kinds(source, snapshot, _called_for(pods, cluster))
    add_volumes(
        source, snapshot, (pvc for pod in pods for pvc in (*mounted_pvcs(pod, snapshot), *snapshot.owned_by(PVC, pod)))
    )
    return drain_preflight(nodes, cluster)


def _called_for(pods: Sequence[Pod], cluster: ClusterFacts) -> Iterator[type[Object]]:
    for pod in pods:
        kind = kind_of_owner(pod, cluster)
        yield from (PVC,) if pod.pvc_names else ()
        yield from (kind.view,) if kind and pod.pvc_names else ()
        yield from (UnavailableBudget,) if budget_name(pod) else ()
        yield from (Lease, ControllerDeployment) if kind or not cluster.knows(ValidatingConfiguration) else ()
