"""Creates a CloneSet's missing pods, giving them the PVCs that wait for one."""

from typing import NamedTuple

from kubectl_kruise.common.text import counted, some_of
from kubectl_kruise.kinds.cloneset.planner.fleet import CloneSetPods
from kubectl_kruise.kinds.cloneset.planner.pvcs import PVCs
from kubectl_kruise.kinds.cloneset.view import INSTANCE_LABEL, CloneSet, instance_of
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import KRUISE_GATES, Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.planner.actions import Step, create
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.lifecycle import state_metadata
from kubectl_kruise.planner.new_pods import MOST_PODS_PER_PASS, new_pod, new_pvc, pvc_name
from kubectl_kruise.planner.plan import Cause
from kubectl_kruise.planner.waits import scale_limit_reason


class Creation(NamedTuple):
    planned: int
    # True when all that is missing is held up by its own slot, which must not stop work on the other slots.
    is_only_held: bool


def scale_out(draft: Draft, fleet: CloneSetPods, pvcs: PVCs) -> Creation:
    cloneset, quota = fleet.cloneset, fleet.scale_quota
    blockers = {each: _blocker(draft, cloneset, pvcs, each) for each in pvcs.reusable_instances(fleet.pods)}
    reused = [instance for instance, blocker in blockers.items() if blocker is None][: quota.create]
    # A fresh id in place of a blocked one would strand that id's data.
    held = [blocker for blocker in blockers.values() if blocker][: quota.create - len(reused)]
    _wait_for_slots(draft, held)
    wanted = quota.create - len(held)
    count = min(wanted, quota.create_now)
    if count < wanted:
        _wait_for_scale_limit(draft, fleet, wanted - count)

    count = min(count, MOST_PODS_PER_PASS)
    instances = sorted(reused[:count] + _fresh_instances(draft, fleet, pvcs, count - len(reused)))
    planned = 0
    for position, instance in enumerate(instances):
        revision = fleet.history.current if position < quota.create_old else fleet.history.update
        planned += draft.add(_creation(draft, fleet, pvcs, instance, revision))
    return Creation(planned, is_only_held=not wanted)


def _blocker(draft: Draft, cloneset: CloneSet, pvcs: PVCs, instance: str) -> Object | None:
    """The object that holds a name which this instance needs."""
    name = cloneset.pod_name(instance)
    wanted = (pvc_name(template, name) for template in cloneset.pvc_templates)
    existing = (draft.snapshot.get(PVC, cloneset.namespace, each) for each in wanted)
    unusable = (pvc for pvc in existing if pvc and pvc not in pvcs.of(instance))
    return draft.snapshot.get(Pod, cloneset.namespace, name) or next(unusable, None)


def _wait_for_slots(draft: Draft, blockers: list[Object]) -> None:
    if pods := [each for each in blockers if isinstance(each, Pod)]:
        names = some_of([f"{pod.name} ({_why_it_lingers(pod)})" for pod in pods])
        name = "name" if len(pods) == 1 else "names"
        reason = f"{counted(len(pods), 'replica')} waiting to reuse the {name} and PVCs of {names}"
        draft.wait(Cause.NAME_HELD, reason, pods)
    if pvcs := [each for each in blockers if not isinstance(each, Pod)]:
        names = some_of([f"{each.name} ({'Terminating' if each.is_deleting else 'not its own'})" for each in pvcs])
        noun = "PVC" if len(pvcs) == 1 else "PVCs"
        reason = f"{counted(len(pvcs), 'replica')} waiting for {noun} {names} to go"
        draft.wait(Cause.PVC_GOING, reason, pvcs)


def _why_it_lingers(pod: Pod) -> str:
    if pod.is_deleting:
        return "Terminating"
    return pod.phase if pod.is_finished else "released"


def _wait_for_scale_limit(draft: Draft, fleet: CloneSetPods, held_back: int) -> None:
    if limit := fleet.cloneset.scale_strategy.max_unavailable:
        reason = scale_limit_reason(held_back, limit, fleet.limits.replicas, fleet.limits.scale_limit or 0)
        draft.wait(Cause.SCALE_LIMIT, reason, fleet.unavailable)
        draft.warn(reason, event="ScaleUpLimited")


def _fresh_instances(draft: Draft, fleet: CloneSetPods, pvcs: PVCs, count: int) -> list[str]:
    cloneset, snapshot = fleet.cloneset, draft.snapshot
    taken = {instance_of(pod) for pod in fleet.pods}
    fresh: list[str] = []
    while len(fresh) < count:
        instance = draft.random_suffix()
        name = cloneset.pod_name(instance)
        is_used = instance in taken or pvcs.of(instance) or name in cloneset.scale_strategy.pods_to_delete
        if not (is_used or snapshot.get(Pod, cloneset.namespace, name) or _blocker(draft, cloneset, pvcs, instance)):
            fresh.append(instance)
        taken.add(instance)
    return fresh


def _creation(draft: Draft, fleet: CloneSetPods, pvcs: PVCs, instance: str, revision: Revision) -> Step:
    cloneset = fleet.cloneset
    name, labels = cloneset.pod_name(instance), {INSTANCE_LABEL: instance}
    existing = {pvc.name for pvc in pvcs.of(instance)}
    missing = [template for template in cloneset.pvc_templates if pvc_name(template, name) not in existing]
    new_pvcs = [new_pvc(cloneset, template, name, labels, [cloneset.owner_reference()]) for template in missing]

    metadata = state_metadata(LifecycleState.PREPARING_NORMAL, draft.now)
    metadata["labels"] |= labels
    # The official pod webhook adds KruisePodReady. It may be absent, and a gate cannot be added later.
    pod = new_pod(draft, cloneset, revision, name, metadata=metadata, gates=KRUISE_GATES)
    surge = f" and a surge of {fleet.scale_quota.surge}" if fleet.scale_quota.surge else ""
    reuse = f", reusing {some_of(sorted(existing))}" if existing else ""
    shortage = f"{counted(len(fleet.pods), 'pod')} for {counted(cloneset.replicas, 'replica')}{surge}"
    reason = f"scale out at {revision.name}{reuse}: {shortage}"
    actions = (*(create(pvc, f"for {pod}") for pvc in new_pvcs), create(pod, reason))
    return Step("create pods", actions, "Create", failure_condition=cloneset.scale_failure_condition)
