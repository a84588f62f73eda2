"""What findings read besides the workloads that `planner.kinds` registers."""

from kubectl_kruise.model.budget import UnavailableBudget
from kubectl_kruise.model.claim import Claim
from kubectl_kruise.model.definition import Definition
from kubectl_kruise.model.event import Event
from kubectl_kruise.model.lease import Lease
from kubectl_kruise.model.namespace import Namespace
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.official import ControllerDeployment, Official
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.release.rollout import KruiseRollout
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.model.webhooks import CONFIGURATIONS, EndpointSlice

EVIDENCE_VIEWS: tuple[type[Object], ...] = (
    Revision,
    Pod,
    Claim,
    Volume,
    Node,
    Event,
    UnavailableBudget,
    Lease,
    ControllerDeployment,
    Definition,
    Namespace,
    *CONFIGURATIONS,
    EndpointSlice,
    KruiseRollout,
)


def deployment_of(official: Official, snapshot: Snapshot) -> ControllerDeployment | None:
    return next((each for each in snapshot.all(ControllerDeployment) if each.name == official.deployment), None)


def lease_of(official: Official, snapshot: Snapshot) -> tuple[str, str]:
    """The namespace and name of the Lease that this controller's leader holds."""
    return official.lease_under(deployment_of(official, snapshot))


def is_well(pod: Pod) -> bool:
    """Only a pod that is not has its node and its events looked up."""
    return pod.is_active and pod.is_serving
