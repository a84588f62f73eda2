"""Which PVCs a change deletes, in the cases where its first plan tells. Its waves then need not be played."""

from dataclasses import replace

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.update_policy import UpdatePolicy
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.in_place.qualify import Obstacle, Routes
from kubectl_kruise.planner.plan import Cause, Plan, ReplicaStatus
from kubectl_kruise.simulate.forecast.admission import with_admission
from kubectl_kruise.simulate.forecast.change import Change
from kubectl_kruise.simulate.forecast.managers import guesses
from kubectl_kruise.simulate.forecast.outcome import is_doomed
from kubectl_kruise.simulate.forecast.simulation import Simulation


def evident_losses(change: Change, snapshot: Snapshot, context: Context) -> list[PVC] | None:
    """Those of the likeliest case, by name. Empty only if no case loses any. None if it takes a forecast to tell."""
    manager = context.manager
    if PVC in snapshot.unknown or (manager.unknown_version and len(manager.possible_versions) == 1):
        return None
    is_likeliest = True
    try:
        for guess in guesses(change, snapshot, context):
            guessed = replace(context, manager=guess.applied_to(manager))
            admitted = with_admission(change, snapshot, guessed.manager)
            for case in (admitted, *(other for _, other in admitted.other_changes())):
                if (lost := _losses(case, Simulation(snapshot, guessed))) != []:
                    return lost if is_likeliest else None
                is_likeliest = False
    except InvalidField:
        return None
    return []


def _losses(change: Change, simulation: Simulation) -> list[PVC] | None:
    workload, snapshot = simulation.store_change(change), simulation.snapshot
    first = simulation.plan(workload)
    status = first.replica_status
    pvcs = [pvc for pvc in workload.pvcs(snapshot) if not is_doomed(pvc)]
    if status is None or any(wait.cause is Cause.BEING_DELETED for wait in first.waits):
        return None
    if any(pvc.retired_with or pvc.owners_without(workload.uid) for pvc in pvcs):
        return None
    if not workload.deletes_pvcs:
        return []
    if _may_remove_pods(workload, pvcs, snapshot):
        return None
    if not workload.loses_pvcs_by_recreation:
        return []
    by_pod = workload.pvcs_by_pod(status.pods, snapshot)
    recreated = _recreated(workload, first, status, simulation.context.manager)
    if by_pod is None or recreated is None:
        return None
    lost = [pvc for pod in recreated for pvc in by_pod.get(pod, ())]
    # A surge replaces more pods than those, and it takes a forecast to say which.
    if workload.replaces_by_surge and len(lost) < len(pvcs):
        return None
    return sorted(lost, key=lambda pvc: pvc.name)


def _may_remove_pods(workload: Workload, pvcs: list[PVC], snapshot: Snapshot) -> bool:
    """Or whether its template does something that changes what goes with a pod."""
    pods = snapshot.controlled_or_orphaned(Pod, workload)
    pods = [pod for pod in pods if pod.controller_uid or workload.selector.matches(pod.labels)]
    template = workload.template
    future = Pod(template | {"metadata": (template.get("metadata") or {}) | {"name": workload.name}})
    return bool(
        # Where the ordinals start depends on a gate, and `leaving` takes the kinder reading.
        workload.spec.get("ordinals")
        or workload.leaving(pods)
        or workload.leaving([future])
        or any(pod.state == LifecycleState.PREPARING_DELETE for pod in (*pods, future))
        or {pvc.name for pvc in pvcs}.intersection(future.pvc_names)
    )


def _recreated(workload: Workload, first: Plan, status: ReplicaStatus, manager: Manager) -> list[Pod] | None:
    """None if that depends on the order in which they are updated."""
    is_partitioned = status.expected_updated < status.desired
    if is_partitioned and (len(status.pods) != status.desired or len(status.updated) > status.expected_updated):
        return None
    is_held = len(status.updated) == status.expected_updated or any(wait.cause is Cause.PAUSED for wait in first.waits)
    if is_held or workload.update_policy is UpdatePolicy.IN_PLACE_ONLY:
        return []
    routes = Routes(workload, status.history, manager)
    old = (pod for pod in status.pods if pod.name not in status.updated)
    obstacles = {pod: route for pod in old if isinstance(route := routes.of(pod), Obstacle)}
    if obstacles and (is_partitioned or any(each.why_kept for each in obstacles.values())):
        return None
    return [*obstacles]
