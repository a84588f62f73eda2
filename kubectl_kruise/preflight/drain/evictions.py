"""What becomes of each pod on the drained nodes, if its budgets let it go."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum

from kubectl_kruise.common.errors import MALFORMED, UserError
from kubectl_kruise.diagnose.cluster_facts import ClusterFacts
from kubectl_kruise.diagnose.leaders import deployment_of, shows_life
from kubectl_kruise.diagnose.losses import volume_of
from kubectl_kruise.diagnose.own_controller import held_lease
from kubectl_kruise.kind_api.kind import Kind
from kubectl_kruise.model.drained import controller_of, is_skipped
from kubectl_kruise.model.lease import Lease
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.upstream import ControllerDeployment
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.preflight.drain.scheduling import Scheduler, not_modelled


class Replacement(Enum):
    """The values are those of `-o json`."""

    ELSEWHERE = "elsewhere"
    SAME_NODE = "same-node"
    VOLUME_BOUND = "volume-bound"
    NO_ROOM = "no-room"
    NO_CONTROLLER = "no-controller"
    NONE = "none"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Eviction:
    pod: Pod
    replacement: Replacement
    # What it lacks. Of a controller, the name of the one that is installed and down, if any.
    why: str = ""
    # Those that are deleted because the pod is.
    pvcs: tuple[PVC, ...] = ()

    @property
    def is_unreplaced(self) -> bool:
        return self.replacement not in (Replacement.ELSEWHERE, Replacement.SAME_NODE, Replacement.UNKNOWN)


def pods_on(nodes: Collection[str], snapshot: Snapshot) -> list[Pod]:
    return sorted(
        (pod for pod in snapshot.all(Pod) if pod.node_name in nodes), key=lambda pod: (pod.namespace, pod.name)
    )


def kind_of_owner(pod: Pod, cluster: ClusterFacts) -> Kind | None:
    """None unless its controller is of a kind of OpenKruise."""
    kinds = cluster.context.kinds
    resources = (kinds.resource_of(each, kinds.custom) for each in pod.owners if each.get("controller"))
    return next((kinds[resource] for resource in resources if resource), None)


def mounted_pvcs(pod: Pod, snapshot: Snapshot) -> list[PVC]:
    return [*filter(None, (snapshot.get(PVC, pod.namespace, name) for name in pod.pvc_names))]


def evictions_from(nodes: Collection[str], cluster: ClusterFacts) -> list[Eviction]:
    snapshot = cluster.snapshot
    pods = [pod for pod in pods_on(nodes, snapshot) if not is_skipped(pod)]
    scheduler = Scheduler(snapshot, nodes, set(pods))
    # Those with the least choice are placed first.
    placed = {}
    for pod in sorted(pods, key=lambda pod: not pod.pvc_names):
        try:
            placed[pod] = _evicted(pod, cluster, scheduler)
        except MALFORMED as error:
            # Only a file can hold such a field.
            problem = f"it, or a node or pod that it is compared with, has a field of the wrong type ({error})"
            raise UserError(
                f"cannot place {pod} in {pod.namespace}: {problem}", remedy="save the dump again"
            ) from error
    return [placed[pod] for pod in pods]


def _evicted(pod: Pod, cluster: ClusterFacts, scheduler: Scheduler) -> Eviction:
    snapshot, kind = cluster.snapshot, kind_of_owner(pod, cluster)
    lost = () if pod.is_deleting else _deleted_with(pod, kind, snapshot)
    if not (pod.is_active and controller_of(pod)):
        return Eviction(pod, Replacement.NONE, pvcs=lost)
    kept = (pvc for pvc in mounted_pvcs(pod, snapshot) if pvc not in lost)
    volumes = {pvc: volume for pvc in kept if (volume := volume_of(pvc, snapshot))}
    if not cluster.knows(Node):
        return Eviction(pod, Replacement.UNKNOWN, pvcs=lost)
    node, why = scheduler.place(pod, volumes.values())
    if node is None:
        open_nodes = [each for each in scheduler.nodes if not each.is_cordoned]
        if tied := [_tie(pvc, volume) for pvc, volume in volumes.items() if _is_out_of_reach(volume, open_nodes)]:
            return Eviction(pod, Replacement.VOLUME_BOUND, tied[0], lost)
        return Eviction(pod, Replacement.NO_ROOM, why, lost)
    if kind and _has_no_controller(kind, pod.namespace, cluster):
        is_installed = kind.controller and deployment_of(kind.controller, snapshot)
        return Eviction(
            pod, Replacement.NO_CONTROLLER, kind.controller.name if kind.controller and is_installed else "", lost
        )
    if node.name == pod.node_name:
        return Eviction(pod, Replacement.SAME_NODE, pvcs=lost)
    why = not_modelled(pod)
    return Eviction(pod, Replacement.UNKNOWN if why else Replacement.ELSEWHERE, why, lost)


def _is_out_of_reach(volume: Volume, nodes: Collection[Node]) -> bool:
    return bool(volume.node_terms) and not any(map(volume.is_reachable_from, nodes))


def _tie(pvc: PVC, volume: Volume) -> str:
    tests = (test for term in volume.node_terms for part in term.values() for test in part or ())
    where = ", ".join(
        f"{test.get('key')} {test.get('operator')} {','.join(test.get('values') or ())}" for test in tests
    )
    return f"PVC {pvc.name} is bound to a volume that needs {where}"


def _deleted_with(pod: Pod, kind: Kind | None, snapshot: Snapshot) -> tuple[PVC, ...]:
    """Its generic ephemeral volumes are left out: they are scratch space, like an emptyDir."""
    scratch = {f"{pod.name}-{each.get('name')}" for each in pod.spec.get("volumes") or () if "ephemeral" in each}
    going = {pvc for pvc in snapshot.owned_by(PVC, pod) if len(pvc.owners) == 1 and pvc.name not in scratch}
    owner = controller_of(pod)
    workload = snapshot.get(kind.view, pod.namespace, owner.name) if kind and owner else None
    if isinstance(workload, Workload) and workload.loses_pvcs_with_pod:
        going.update(
            pvc for pvc in mounted_pvcs(pod, snapshot) if any(ref.get("uid") == workload.uid for ref in pvc.owners)
        )
    return tuple(sorted((pvc for pvc in going if not pvc.is_deleting), key=lambda pvc: pvc.name))


def is_attended(kind: Kind, namespace: str, cluster: ClusterFacts) -> bool:
    """Whether a controller is seen to run this kind."""
    is_ours = kind.planner and held_lease(cluster.snapshot, namespace, cluster.context.now)
    return bool(is_ours or not kind.controller or shows_life(kind.controller, cluster))


def _has_no_controller(kind: Kind, namespace: str, cluster: ClusterFacts) -> bool:
    return cluster.knows(Lease, ControllerDeployment) and not is_attended(kind, namespace, cluster)
