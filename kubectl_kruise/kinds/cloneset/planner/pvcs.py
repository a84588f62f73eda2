"""When a CloneSet's PVCs are kept, handed to their pod, or deleted. Every PVC that we delete is decided here."""

from collections import defaultdict
from dataclasses import replace

from kubectl_kruise.kinds.cloneset.view import CloneSet, instance_of
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC, RETIRED_BECAUSE_ANNOTATION, RETIRED_WITH_ANNOTATION
from kubectl_kruise.planner.actions import Action, Step, delete, merge_patch
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.waits import hold_pvc_in_use


class PVCs:
    """The PVCs that a CloneSet owns, by instance id. One that has no id belongs to no pod, and is left alone."""

    def __init__(self, draft: Draft, cloneset: CloneSet) -> None:
        self._draft = draft
        self._cloneset = cloneset
        self._live: dict[str, list[PVC]] = defaultdict(list)
        for pvc in sorted(draft.snapshot.owned_by(PVC, cloneset), key=lambda pvc: pvc.name):
            if instance_of(pvc) and not pvc.is_deleting:
                self._live[instance_of(pvc)].append(pvc)
        owned = draft.snapshot.owned_by(Pod, cloneset) if self._live else []
        self._owned_pods = {instance_of(pod): pod for pod in sorted(owned, key=lambda pod: pod.is_active)}
        self._retiring: set[str] = set()

    def of(self, instance: str) -> list[PVC]:
        return self._live.get(instance, [])

    def reusable_instances(self, pods: list[Pod]) -> list[str]:
        """The ids whose PVCs are waiting for a pod, in ascending order."""
        if not self._cloneset.scale_strategy.reuses_pvcs:
            return []
        # A pod that has lost its id label still has the name and the PVCs.
        names = {pod.name for pod in pods}
        unlabelled = self._live.keys() - {instance_of(pod) for pod in pods}
        vacant = (instance for instance in unlabelled if self._cloneset.pod_name(instance) not in names)
        return sorted(instance for instance in vacant if not self._is_retired(instance))

    def marks_for(self, pod: Pod, reason: str) -> tuple[Action, ...]:
        """The writes that go ahead of the pod's deletion, so that its PVCs follow it even if we are killed."""
        mark = {"metadata": {"annotations": {RETIRED_WITH_ANNOTATION: pod.uid, RETIRED_BECAUSE_ANNOTATION: reason}}}
        unmarked = (pvc for pvc in self.of(instance_of(pod)) if pvc.retired_with != pod.uid)
        return tuple(merge_patch(pvc, mark, f"mark for deletion with {pod}") for pvc in unmarked)

    def keep_marks_of(self, pod: Pod) -> None:
        self._retiring.add(instance_of(pod))

    def settle(self) -> None:
        """Finish or undo retirements and, with reuse off, let go of the PVCs that have no running pod."""
        for instance, pvcs in self._live.items():
            if instance in self._retiring:
                continue
            if any(pvc.retired_with for pvc in pvcs):
                self._settle_marked(instance, pvcs)
            elif not self._cloneset.scale_strategy.reuses_pvcs:
                self._let_go(instance, pvcs)

    def _pod_of(self, instance: str) -> Pod | None:
        # A released pod has no owner, but it keeps its name.
        named = self._draft.snapshot.get(Pod, self._cloneset.namespace, self._cloneset.pod_name(instance))
        return self._owned_pods.get(instance) or named

    def _strangers(self, pvc: PVC, pod_uid: str) -> list[Pod]:
        return [pod for pod in self._draft.pods_keeping(pvc) if pod.uid != pod_uid]

    def _is_retired(self, instance: str) -> bool:
        """Whether all its PVCs were marked for a pod that is gone or going. Half a marking counts for nothing."""
        marks = {pvc.retired_with for pvc in self._live[instance]}
        pod = self._pod_of(instance)
        return len(marks) == 1 and "" not in marks and (pod is None or (pod.is_deleting and pod.uid in marks))

    def _settle_marked(self, instance: str, pvcs: list[PVC]) -> None:
        marked = [pvc for pvc in pvcs if pvc.retired_with]
        is_retired = self._is_retired(instance)
        shared = [pvc for pvc in marked if self._strangers(pvc, pvc.retired_with)]
        if is_retired and not shared:
            for pvc in marked:
                because = pvc.annotations.get(RETIRED_BECAUSE_ANNOTATION)
                cause = f"its pod was deleted: {because}" if because else "its pod was deleted"
                self._delete(pvc, f"its pod {self._cloneset.pod_name(instance)} was deleted", cause)
            return
        why = f"another pod mounts {shared[0].name}" if is_retired else "its pod stays"
        unmark = {"metadata": {"annotations": {RETIRED_WITH_ANNOTATION: None, RETIRED_BECAUSE_ANNOTATION: None}}}
        for pvc in marked:
            action = merge_patch(pvc, unmark, f"keep: {why}")
            self._draft.add(Step(f"keep {pvc}", (action,)))

    def _let_go(self, instance: str, pvcs: list[PVC]) -> None:
        pod = self._pod_of(instance)
        if pod and pod.is_active and any(ref.get("uid") == self._cloneset.uid for ref in pod.owners):
            return
        for pvc in pvcs:
            if strangers := self._strangers(pvc, pod.uid if pod else ""):
                hold_pvc_in_use(self._draft, pvc, strangers)
            elif pod is None:
                self._delete(pvc, "it has no pod, and PVC reuse is off")
            else:
                self._hand_over(pvc, pod)

    def _delete(self, pvc: PVC, why: str, cause: str = "") -> None:
        action = delete(pvc, why, guarded=True)
        condition = self._cloneset.scale_failure_condition
        step = Step(f"delete {pvc}", (action,), "Delete", announces_success=False, failure_condition=condition)
        self._draft.add(replace(step, lost_pvcs=((pvc, cause or why),)), needs_fresh_read=True)

    def _hand_over(self, pvc: PVC, pod: Pod) -> None:
        patch = {"metadata": {"ownerReferences": [*pvc.owners_without(self._cloneset.uid), pod.owner_reference()]}}
        action = merge_patch(pvc, patch, f"hand over to {pod}: PVC reuse is off, so it is deleted after that pod")
        action = replace(action, new_owner=pod.uid)
        lost = ((pvc, "PVC reuse is off, so it goes with its pod, which has ended, been deleted or been released"),)
        step = Step(f"hand over {pvc}", (action,), "Update", announces_success=False, lost_pvcs=lost)
        self._draft.add(step, needs_fresh_read=True)
