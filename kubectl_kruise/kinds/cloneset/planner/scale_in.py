"""Deletes a CloneSet's surplus and marked pods, as far as the budget allows."""

from kubectl_kruise.common.text import counted, name_all
from kubectl_kruise.kinds.cloneset.planner.fleet import CloneSetPods
from kubectl_kruise.kinds.cloneset.planner.ordering import removal_order
from kubectl_kruise.kinds.cloneset.planner.pvcs import PVCs
from kubectl_kruise.kinds.cloneset.view import instance_of
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.planner.actions import Step, Verb
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.in_place.qualify import Obstacle, Routes
from kubectl_kruise.planner.lifecycle import enter_state, removal
from kubectl_kruise.planner.plan import Cause


def reprieve(draft: Draft, fleet: CloneSetPods) -> bool:
    """Take back pods from the preDelete hook when their replicas are wanted again."""
    if not fleet.pre_deleting or fleet.cloneset.lifecycle.marks_not_ready:
        return False
    wanted = fleet.limits.replicas - len(fleet.pods) + len(fleet.marked | fleet.pre_deleting)
    planned = False
    for pod in fleet.named(fleet.pre_deleting - fleet.marked)[: max(wanted, 0)]:
        action = enter_state(pod, LifecycleState.PREPARING_NORMAL, "its replica is wanted again", draft.now)
        planned |= draft.add(
            Step(f"reprieve {pod}", (action,), failure_condition=fleet.cloneset.scale_failure_condition)
        )
    return planned


def retire_pre_deleting(draft: Draft, fleet: CloneSetPods, pvcs: PVCs) -> bool:
    # They are out of service already, so they cost no budget.
    return _retire(draft, fleet, pvcs, fleet.named(fleet.pre_deleting), "its preDelete hook is done")


def retire_marked(draft: Draft, fleet: CloneSetPods, pvcs: PVCs) -> bool:
    marked = fleet.named(fleet.marked - fleet.pre_deleting)
    # The budget leaves out marked pods that are already down, yet they are just as unavailable as any other.
    budget = fleet.scale_quota.delete_budget - sum(not pod.is_serving for pod in marked)
    # Those still within minReadySeconds are left out too, so they must be the first to draw on it.
    marked.sort(key=lambda pod: pod.name in fleet.available)
    return _retire(draft, fleet, pvcs, _within(draft, fleet, marked, budget), "it is marked for deletion")


def retire_surplus(draft: Draft, fleet: CloneSetPods, pvcs: PVCs) -> bool:
    quota = fleet.scale_quota
    if not quota.remove:
        return False
    if leaving := fleet.named(fleet.marked | fleet.pre_deleting):
        if more := quota.remove - _counted_as_surplus(draft, fleet):
            draft.wait(
                Cause.MARKED_FIRST, f"{counted(more, 'more pod')} to remove, after {name_all('pod', leaving)}", leaving
            )
        return False
    from_old = min(quota.remove, quota.remove_old)
    old = [pod for pod in fleet.pods if pod.name not in fleet.new_for_scaling]
    chosen = removal_order(draft, fleet, old)[:from_old] if from_old else []
    chosen += removal_order(draft, fleet, fleet.named(fleet.new_for_scaling))[: quota.remove - from_old]
    reason = f"scale in: {counted(len(fleet.pods), 'pod')} for {counted(fleet.limits.replicas, 'replica')}"
    return _retire(draft, fleet, pvcs, _within(draft, fleet, chosen, quota.delete_budget), reason)


def _counted_as_surplus(draft: Draft, fleet: CloneSetPods) -> int:
    """How much of the surplus consists of pods that are already on their way out."""
    is_excluded = fleet.cloneset.scale_strategy.excludes_preparing_delete or draft.manager.excludes_preparing_delete
    return 0 if is_excluded else min(len(fleet.pre_deleting), fleet.scale_quota.remove)


def _within(draft: Draft, fleet: CloneSetPods, pods: list[Pod], budget: int) -> list[Pod]:
    """Those that may go now: all that are not serving, and as many of the others as the budget allows."""
    passed_over = [pod for pod in pods if pod.is_serving][max(budget, 0) :]
    waiting = {pod.name for pod in passed_over}
    going = [pod for pod in pods if pod.name not in waiting]
    if passed_over:
        reason = f"{name_all('pod', passed_over)} to delete, but {fleet.describe_budget(going)}"
        draft.wait(Cause.DELETE_BUDGET, reason, passed_over)
    return going


def _root_cause(fleet: CloneSetPods, routes: Routes, pod: Pod, reason: str) -> str:
    """Why its PVCs go. The label does not say who set it, so what speaks for an update is told beside it."""
    if pod.name not in fleet.marked:
        return reason
    if pod.name in fleet.cloneset.scale_strategy.pods_to_delete:
        return "it is listed in podsToDelete"
    route = None if fleet.cloneset.is_at(pod, fleet.target) else routes.of(pod)
    if isinstance(route, Obstacle):
        return f"it was marked, and cannot go in place to {fleet.target.name}: {route}"
    return "it is marked for deletion"


def _retire(draft: Draft, fleet: CloneSetPods, pvcs: PVCs, pods: list[Pod], reason: str) -> bool:
    planned = False
    condition = fleet.cloneset.scale_failure_condition
    routes = Routes(fleet.cloneset, fleet.history, draft.manager, fleet.target)
    for pod in pods:
        actions = removal(pod, fleet.cloneset.lifecycle, reason, draft.now)
        if actions and actions[-1].verb is not Verb.DELETE:
            planned |= draft.add(Step(f"retire {pod}", actions, failure_condition=condition))
        elif actions:
            marks = pvcs.marks_for(pod, _root_cause(fleet, routes, pod, reason)) if pvcs.of(instance_of(pod)) else ()
            step = Step(f"retire {pod}", (*marks, *actions), "Delete", failure_condition=condition)
            if draft.add(step):
                pvcs.keep_marks_of(pod)
                planned = True
    return planned
