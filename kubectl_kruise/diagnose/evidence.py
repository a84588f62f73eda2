"""What findings read besides the workloads themselves, and for which workloads it is worth reading."""

from collections.abc import Sequence

from kubectl_kruise.diagnose.causes.classify import may_be_looping
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.planning import plan
from kubectl_kruise.model.budget import UnavailableBudget
from kubectl_kruise.model.crd import CRD
from kubectl_kruise.model.event import Event
from kubectl_kruise.model.lease import Lease
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.namespace import Namespace
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.upstream import ControllerDeployment
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.model.webhooks import CONFIGURATIONS, EndpointSlice
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.plan import Plan

EVIDENCE_VIEWS: tuple[type[Object], ...] = (
    Revision,
    Pod,
    PVC,
    Volume,
    Node,
    Event,
    UnavailableBudget,
    Lease,
    ControllerDeployment,
    CRD,
    Namespace,
    *CONFIGURATIONS,
    EndpointSlice,
)


def worth_a_closer_look(
    workloads: Sequence[Managed], snapshot: Snapshot, context: Context, *, complete: bool = False
) -> list[Plan]:
    """The first plans of those that are not at rest, made before any evidence is read. `complete` takes them all."""
    plans = (plan(workload, snapshot, context) for workload in workloads)
    return [each for each in plans if complete or not _is_at_rest(each, snapshot, context)]


def ailing_pods(workload: Managed, snapshot: Snapshot, now: float | None = None) -> list[Pod]:
    """Only these have their nodes and their events looked up. Given the time, a ready pod in a crash loop counts."""
    pods = workload.own_pods(snapshot)
    return [
        pod for pod in pods if not (pod.is_active and pod.is_serving) or (now and may_be_looping(pod, snapshot, now))
    ]


def _is_at_rest(planned: Plan, snapshot: Snapshot, context: Context) -> bool:
    workload = planned.workload
    if planned.waits or not planned.is_settled or not isinstance(workload, Workload):
        return False
    if any(kind.influence and kind.influence.needs_evidence(workload) for kind in context.kinds):
        return False
    pvcs: list[PVC] = workload.pvcs(snapshot)
    are_in_use = all(snapshot.pods_mounting(pvc) and not pvc.is_deleting for pvc in pvcs)
    return are_in_use and not (workload.gives_up_pvcs or ailing_pods(workload, snapshot, context.now))
