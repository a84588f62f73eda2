"""Chooses the pods of a CloneSet that move to another revision now."""

from kubectl_kruise.common.text import counted
from kubectl_kruise.kinds.cloneset.planner.fleet import CloneSetPods
from kubectl_kruise.kinds.cloneset.planner.ordering import update_order
from kubectl_kruise.model.in_place_record import InPlaceChange
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.pod import SPECIFIED_DELETE_LABEL, Pod
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.planner.actions import Step, pod_patch
from kubectl_kruise.planner.disruption import Disruptions
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.in_place.qualify import Obstacle, Routes
from kubectl_kruise.planner.in_place.recreation import may_recreate
from kubectl_kruise.planner.in_place.steps import in_place_step
from kubectl_kruise.planner.in_place.update import is_quiet_resize
from kubectl_kruise.planner.lifecycle import enter_state
from kubectl_kruise.planner.plan import Cause
from kubectl_kruise.planner.upkeep import corruption, due_state
from kubectl_kruise.planner.waits import hold_on_delete, hold_paused


def report_holds(draft: Draft, fleet: CloneSetPods) -> bool:
    """Say what keeps pods old on purpose. True if no pod is to be updated."""
    strategy, limits = fleet.cloneset.update_strategy, fleet.limits
    old = [pod for pod in fleet.pods if pod.name not in fleet.updated and pod.name not in fleet.pre_deleting]
    due = fleet.update_quota.update
    if due and strategy.on_delete:
        hold_on_delete(draft, abs(due), old)
    elif due and strategy.paused:
        hold_paused(draft, abs(due), old)
    elif old and limits.partition and not due:
        partition = strategy.partition.describe(limits.replicas)
        kept = counted(min(len(old), limits.partition), "pod")
        draft.wait(Cause.PARTITION, f"partition {partition} keeps {kept} old", old)
    return not due or strategy.paused or strategy.on_delete


def update_pods(draft: Draft, fleet: CloneSetPods) -> None:
    cloneset, history = fleet.cloneset, fleet.history
    target = fleet.target
    routes = Routes(cloneset, history, draft.manager, target)
    disruptions = Disruptions(draft)
    steps = []
    for pod in _admitted(draft, fleet, target):
        route = routes.of(pod)
        if isinstance(route, Obstacle) and not may_recreate(draft, cloneset, pod, route):
            break
        if step := _step(draft, fleet, pod, target, route):
            is_resize = isinstance(route, InPlaceChange) and is_quiet_resize(pod, route.containers)
            if not (draft.is_refused(step) or disruptions.allow(pod, is_resize=is_resize)):
                break
            steps.append(step)
    if disruptions.record():
        for step in steps:
            draft.add(step)


def release_stranded(draft: Draft, fleet: CloneSetPods) -> None:
    """Give back to its hook a pod that was made ready for an update which the partition no longer allows."""
    if fleet.update_quota.update:
        return
    for pod in fleet.pods:
        is_staying = pod.name not in fleet.updated and pod.name not in fleet.marked
        if pod.state == LifecycleState.PREPARING_UPDATE and is_staying and not (draft.touches(pod) or corruption(pod)):
            action = enter_state(pod, LifecycleState.UPDATED, "it is no longer to be updated", draft.now)
            draft.add(Step(f"tend {pod}", (action,), failure_condition=fleet.cloneset.update_failure_condition))


def _admitted(draft: Draft, fleet: CloneSetPods, target: Revision) -> list[Pod]:
    """The first candidates, up to the one that the budget stops. Broken old pods go free; broken new ones halt."""
    budget, due = fleet.update_quota.update_budget, fleet.update_quota.update
    unavailable = fleet.unavailable
    down, in_flight = len(unavailable), sum(fleet.cloneset.is_at(pod, target) for pod in unavailable)
    candidates = [pod for pod in fleet.pods if (pod.name in fleet.updated) == (due < 0) and _is_candidate(pod)]
    admitted: list[Pod] = []
    # Most passes of a controller only find the budget still spent, and need no sorting to see that.
    needs_order = in_flight < budget or not draft.context.will_plan_again
    in_line = update_order(draft, fleet, candidates)[: abs(due)] if needs_order else []
    for pod in in_line:
        is_available = pod.name in fleet.available
        if in_flight + len(admitted) >= budget or (is_available and down >= budget):
            break
        down += is_available
        admitted.append(pod)
    if left := min(abs(due), len(candidates)) - len(admitted):
        more = counted(left, "more pod" if admitted else "pod")
        next_pod = in_line[len(admitted)].name if len(in_line) > len(admitted) else ""
        draft.wait(
            Cause.UPDATE_BUDGET, f"{more} to update, but {fleet.describe_budget(admitted)}", unavailable, next_pod
        )
    return admitted


def _is_candidate(pod: Pod) -> bool:
    if pod.state == LifecycleState.PREPARING_DELETE or corruption(pod):
        return False
    return pod.in_place.grace is None or pod.state == LifecycleState.UPDATED


def _step(
    draft: Draft, fleet: CloneSetPods, pod: Pod, target: Revision, route: InPlaceChange | Obstacle
) -> Step | None:
    cloneset = fleet.cloneset
    # A pod that is due to leave its lifecycle state does that first, since the state decides which hook it meets.
    if draft.touches(pod) or due_state(draft, cloneset, pod, target) != pod.state:
        return None
    if isinstance(route, InPlaceChange):
        return in_place_step(draft, cloneset, pod, target, route, grace_seconds=cloneset.update_strategy.grace_seconds)
    if pod.name in fleet.marked:
        return None
    reason = f"mark for recreation at {target.name}: {route}"
    mark = pod_patch(pod, {"metadata": {"labels": {SPECIFIED_DELETE_LABEL: "true"}}}, reason)
    return Step(f"update {pod}", (mark,), "UpdatePodReCreate", failure_condition=cloneset.update_failure_condition)
