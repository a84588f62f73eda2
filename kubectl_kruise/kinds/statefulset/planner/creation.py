"""Gives an ordinal its pod and its PVCs."""

from kubectl_kruise.common.text import some_of
from kubectl_kruise.kinds.statefulset.planner.retention import PVCOwners
from kubectl_kruise.kinds.statefulset.view import POD_INDEX_LABEL, POD_NAME_LABEL, StatefulSet
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.pod import KRUISE_GATE, Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.planner.actions import Action, Step, create
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.lifecycle import state_metadata
from kubectl_kruise.planner.new_pods import new_pod, new_pvc, pvc_name
from kubectl_kruise.planner.plan import Cause


def is_obstructed(draft: Draft, statefulset: StatefulSet, owners: PVCOwners, ordinal: int) -> bool:
    """Whether something must go before this vacant ordinal can have a pod. If so, it is waited for."""
    name = statefulset.pod_name(ordinal)
    if holder := draft.snapshot.get(Pod, statefulset.namespace, name):
        why = "is Terminating" if holder.is_deleting else "is not its own"
        draft.wait(Cause.NAME_HELD, f"ordinal {ordinal} waits for its name: pod {name} {why}", [holder])
        return True
    pvcs = _existing_pvcs(draft, statefulset, name)
    if going := [pvc for pvc in pvcs if pvc.is_deleting or owners.is_stale(pvc, ordinal)]:
        names = some_of([pvc.name for pvc in going])
        draft.wait(Cause.PVC_GOING, f"pod {name} is created once the deletion of {names} is over", going)
    return bool(going)


def create_pod(draft: Draft, statefulset: StatefulSet, owners: PVCOwners, ordinal: int, revision: Revision) -> bool:
    pod = _pod_for(draft, statefulset, ordinal, revision, LifecycleState.NORMAL)
    if statefulset.lifecycle.pre_normal.missing_from(pod):
        pod = _pod_for(draft, statefulset, ordinal, revision, LifecycleState.PREPARING_NORMAL)
    existing = [pvc.name for pvc in _existing_pvcs(draft, statefulset, pod.name)]
    reuse = f", reusing {some_of(existing)}" if existing else ""
    creation = create(pod, f"fill ordinal {ordinal} at {revision.name}{reuse}")
    actions = (*owners.correct(ordinal).actions, *_missing_pvcs(draft, statefulset, owners, pod), creation)
    return draft.add(Step("create pods", actions, "Create", failure_condition=statefulset.create_failure_condition))


def restore_pvcs(draft: Draft, statefulset: StatefulSet, owners: PVCOwners, pod: Pod) -> None:
    """A pod cannot start without its PVCs, and one may have been deleted just as the pod was created."""
    if actions := _missing_pvcs(draft, statefulset, owners, pod):
        condition = statefulset.create_failure_condition
        draft.add(Step(f"create PVCs of {pod}", actions, "Create", failure_condition=condition))


def _existing_pvcs(draft: Draft, statefulset: StatefulSet, pod_name: str) -> list[PVC]:
    names = (pvc_name(template, pod_name) for template in statefulset.pvc_templates)
    return [pvc for name in names if (pvc := draft.snapshot.get(PVC, statefulset.namespace, name))]


def _missing_pvcs(draft: Draft, statefulset: StatefulSet, owners: PVCOwners, pod: Pod) -> tuple[Action, ...]:
    missing = set(pod.pvc_names) - {pvc.name for pvc in _existing_pvcs(draft, statefulset, pod.name)}
    fate = f"; whenDeleted is Delete, so it will be deleted with {statefulset}" if owners.for_new_pvcs else ""
    return tuple(
        create(new_pvc(statefulset, template, pod.name, {}, owners.for_new_pvcs), f"for {pod}{fate}")
        for template in statefulset.pvc_templates
        if pvc_name(template, pod.name) in missing
    )


def _pod_for(draft: Draft, statefulset: StatefulSet, ordinal: int, revision: Revision, state: str) -> Pod:
    name = statefulset.pod_name(ordinal)
    metadata = state_metadata(state, draft.now)
    metadata["labels"][POD_NAME_LABEL] = name
    if draft.manager.has("PodIndexLabel"):
        metadata["labels"][POD_INDEX_LABEL] = str(ordinal)
    # The official pod webhook adds this gate. It may be absent, and without the gate a hook cannot make a pod unready.
    gates = (KRUISE_GATE,) if statefulset.lifecycle.marks_not_ready else ()
    identity = {"hostname": name, "subdomain": statefulset.service_name}
    return new_pod(draft, statefulset, revision, name, metadata=metadata, gates=gates, spec=identity)
