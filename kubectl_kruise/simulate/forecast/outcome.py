"""Compares the pods and PVCs at the end of a played change with those of today."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from kubectl_kruise.common.text import some_of
from kubectl_kruise.diagnose.pod_state import STARTING_REASONS, waiting_reason
from kubectl_kruise.kind_api.unknown import Harm, Unknown
from kubectl_kruise.model.budget import budget_name
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.update_policy import UpdatePolicy
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.in_place.qualify import Obstacle, Routes
from kubectl_kruise.planner.plan import Cause, Plan, ReplicaStatus, Wait
from kubectl_kruise.simulate.forecast.change import Change
from kubectl_kruise.simulate.forecast.result import Forecast, Recreation, Wave
from kubectl_kruise.simulate.forecast.simulation import Simulation


@dataclass(frozen=True, slots=True)
class Played:
    change: Change
    # As it was stored, with the change applied.
    workload: Workload
    first: Plan
    start: ReplicaStatus
    last: Plan
    waves: tuple[Wave, ...]
    # The names of the pods that were deleted or updated in place, earliest first.
    disturbed: tuple[str, ...]
    min_available: int
    stalls_passed: tuple[Wait, ...]
    # What held a name, and was removed so that the rollout could go on.
    cleared: tuple[str, ...]
    has_met_hook: bool


def outcome_of(played: Played, today: Snapshot, simulation: Simulation) -> Forecast:
    workload, start, last = played.workload, played.start, played.last
    store, manager = simulation.store, simulation.context.manager
    pods = {pod.name: pod for pod in start.pods}
    touched = [pods[name] for name in played.disturbed if name in pods]
    gone = [pod for pod in touched if not ((later := store.current(pod)) and later.is_active)]
    growth = Counter(map(workload.place_of, last.replica_status.pods if last.replica_status else ()))
    growth.subtract(map(workload.place_of, start.pods))
    removed, recreated = _removed_and_recreated(workload, gone, -growth)
    pvcs = [each for each in sorted(workload.pvcs(today), key=lambda pvc: pvc.name) if not is_doomed(each)]
    deleted = [each for each in pvcs if is_doomed(store.current(each))]
    in_waves = {name for wave in played.waves for name in (*wave.in_place, *wave.deleted)}
    return Forecast(
        workload=workload,
        is_new=played.change.live is None,
        desired=start.desired,
        in_place=tuple(sorted({pod.name for pod in touched} - {pod.name for pod in gone})),
        recreations=_recreations(workload, recreated, start, manager),
        removed=tuple(sorted(pod.name for pod in removed)),
        added=(+growth).total(),
        pvcs_deleted=tuple(deleted),
        waves=played.waves,
        pods_in_later_waves=len(set(played.disturbed) - in_waves),
        min_available=played.min_available,
        stalls_passed=played.stalls_passed,
        waits=last.waits,
        recreated_after_stall=0,
        pvcs_deleted_after_stall=(),
        assumptions=(*played.change.assumptions, *_assumptions(played, touched)),
        warnings=(
            *played.change.warnings,
            *(notice.message for notice in played.first.notices if not notice.event),
            *_failing_already(start),
        ),
        unknowns=played.change.unknowns,
        applier=played.change.applier,
    )


def with_sequel(stalled: Forecast, sequel: Forecast, last: Plan, simulation: Simulation) -> Forecast:
    """`sequel` is the same change, played on past the stall as far as the plan `last`."""
    recreated = set(sequel.recreated).difference(stalled.recreated)
    counted = {pvc.name for pvc in stalled.pvcs_deleted}
    return replace(
        stalled,
        # At the stall, a pod that has yet to be replaced looks as if it had been scaled in.
        removed=tuple(name for name in stalled.removed if name not in recreated),
        recreated_after_stall=len(recreated),
        pvcs_deleted_after_stall=tuple(pvc for pvc in sequel.pvcs_lost if pvc.name not in counted),
        unknowns=(*stalled.unknowns, *_left_open(sequel, last, simulation)),
    )


def _removed_and_recreated(workload: Workload, gone: list[Pod], losses: Counter[str]) -> tuple[list[Pod], list[Pod]]:
    """`losses` says how many pods fewer each place ends with."""
    removed, recreated = [], []
    # Scaling comes before updating, so the pods that are not replaced are the first to go.
    for pod in gone:
        place = workload.place_of(pod)
        if losses[place] > 0:
            removed.append(pod)
        else:
            recreated.append(pod)
        losses[place] -= 1
    return removed, recreated


def _left_open(sequel: Forecast, last: Plan, simulation: Simulation) -> Iterator[Unknown]:
    """A stall that no recovery ends leaves open what becomes of the pods behind it."""
    workload, end = sequel.workload, last.replica_status
    if end is None or not sequel.ends_in_stall:
        return
    old = [pod for pod in end.pods if pod.name not in end.updated]
    # A pause or OnDelete would still hold the update once the stall is over.
    if any(wait.cause is Cause.PAUSED for wait in last.waits) or workload.update_policy is UpdatePolicy.IN_PLACE_ONLY:
        old = []
    elif not workload.replaces_by_surge:
        old = list(Routes(workload, end.history, simulation.context.manager).obstacles(old))
    replaced = old[: max(end.expected_updated - len(end.updated), 0)]
    going = replaced if workload.loses_pvcs_by_recreation else []
    going = [*going, *(workload.leaving(list(end.pods)) if workload.deletes_pvcs else ())]
    kept = {pvc.name for pvc in workload.pvcs(simulation.snapshot) if not is_doomed(pvc)}
    pvcs = sorted(kept.intersection(name for pod in going for name in pod.pvc_names))
    if harms := frozenset(harm for harm, due in ((Harm.DATA_LOSS, pvcs), (Harm.RECREATE, replaced)) if due):
        reason = "it stalls while pods are still due to be deleted, and the forecast cannot go on from there"
        at_stake = f" (PVCs at stake: {', '.join(pvcs)})" if pvcs else ""
        yield Unknown(reason + at_stake, "end the stall, which 'kubectl kruise status' explains", harms)


def _recreations(workload: Workload, pods: list[Pod], start: ReplicaStatus, manager: Manager) -> tuple[Recreation, ...]:
    obstacles = Routes(workload, start.history, manager).obstacles(pod for pod in pods if pod.name not in start.updated)
    groups: dict[Obstacle, list[str]] = defaultdict(list)
    for pod in pods:
        by_surge = bool(start.max_surge) and pod.name not in start.updated
        groups[obstacles.get(pod) or Obstacle(*workload.why_replaced(pod, by_surge=by_surge))].append(pod.name)
    return tuple(Recreation(tuple(sorted(names)), why.reason, why.paths) for why, names in groups.items())


def _assumptions(played: Played, touched: list[Pod]) -> Iterator[str]:
    if played.waves:
        yield "new and updated pods become ready"
    if played.cleared:
        yield f"what holds a name is cleared away in the end: {some_of(played.cleared)}"
    if any(wait.cause is Cause.DAEMON_REPORT for wait in played.last.waits):
        yield "'reconcile' runs it; kruise-manager would take the pod out of service until kruise-daemon reports"
    if played.has_met_hook:
        yield "the owners of its lifecycle hooks let each pod go on; the rollout waits for them"
    if any(map(budget_name, touched)):
        yield "its PodUnavailableBudget allows each step, though it may slow them"


def _failing_already(start: ReplicaStatus) -> Iterator[str]:
    reasons = {pod.name: waiting_reason(pod) for pod in start.starting}
    if failing := [f"{name} ({reason})" for name, reason in reasons.items() if reason not in ("", *STARTING_REASONS)]:
        yield f"this template is failing already, in {some_of(failing)}; the forecast holds only if that is fixed"


def is_doomed(pvc: PVC | None) -> bool:
    """Gone, going, or left to a pod that will take it along."""
    return pvc is None or pvc.is_deleting or (bool(pvc.owners) and all(ref["kind"] == "Pod" for ref in pvc.owners))
