"""When a CloneSet's claims are kept, handed to their pod, or deleted. Every claim that we delete is decided here."""

from collections import defaultdict

from kubectl_kruise.model.claim import RETIRED_WITH_ANNOTATION, Claim
from kubectl_kruise.model.cloneset import CloneSet, instance_of
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.planner.actions import Action, Step, delete, merge_patch
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.waits import hold_claim_in_use


class Claims:
    """The claims that a CloneSet owns, by instance id. One that has no id belongs to no pod, and is left alone."""

    def __init__(self, draft: Draft, cloneset: CloneSet) -> None:
        self._draft = draft
        self._cloneset = cloneset
        self._live: dict[str, list[Claim]] = defaultdict(list)
        for claim in sorted(draft.snapshot.owned_by(Claim, cloneset), key=lambda claim: claim.name):
            if instance_of(claim) and not claim.is_deleting:
                self._live[instance_of(claim)].append(claim)
        owned = draft.snapshot.owned_by(Pod, cloneset) if self._live else []
        self._owned_pods = {instance_of(pod): pod for pod in sorted(owned, key=lambda pod: pod.is_active)}
        self._retiring: set[str] = set()

    def of(self, instance: str) -> list[Claim]:
        return self._live.get(instance, [])

    def reusable_instances(self, pods: list[Pod]) -> list[str]:
        """The ids whose claims are waiting for a pod, in ascending order."""
        if not self._cloneset.scale_strategy.reuses_claims:
            return []
        # A pod that has lost its id label still has the name and the claims.
        names = {pod.name for pod in pods}
        unlabelled = self._live.keys() - {instance_of(pod) for pod in pods}
        vacant = (instance for instance in unlabelled if self._cloneset.pod_name(instance) not in names)
        return sorted(instance for instance in vacant if not self._is_retired(instance))

    def marks_for(self, pod: Pod) -> tuple[Action, ...]:
        """The writes that go ahead of the pod's deletion, so that its claims follow it even if we are killed."""
        mark = {"metadata": {"annotations": {RETIRED_WITH_ANNOTATION: pod.uid}}}
        unmarked = (claim for claim in self.of(instance_of(pod)) if claim.retired_with != pod.uid)
        return tuple(merge_patch(claim, mark, f"mark for deletion with {pod}") for claim in unmarked)

    def keep_marks_of(self, pod: Pod) -> None:
        self._retiring.add(instance_of(pod))

    def settle(self) -> None:
        """Finish or undo retirements and, with reuse off, let go of the claims that have no running pod."""
        for instance, claims in self._live.items():
            if instance in self._retiring:
                continue
            if any(claim.retired_with for claim in claims):
                self._settle_marked(instance, claims)
            elif not self._cloneset.scale_strategy.reuses_claims:
                self._let_go(instance, claims)

    def _pod_of(self, instance: str) -> Pod | None:
        # A released pod has no owner, but it keeps its name.
        named = self._draft.snapshot.get(Pod, self._cloneset.namespace, self._cloneset.pod_name(instance))
        return self._owned_pods.get(instance) or named

    def _strangers(self, claim: Claim, pod_uid: str) -> list[Pod]:
        return [pod for pod in self._draft.snapshot.pods_mounting(claim) if pod.uid != pod_uid]

    def _is_retired(self, instance: str) -> bool:
        """Whether all its claims were marked for a pod that is gone or going. Half a marking retired nothing."""
        marks = {claim.retired_with for claim in self._live[instance]}
        pod = self._pod_of(instance)
        return len(marks) == 1 and "" not in marks and (pod is None or (pod.is_deleting and pod.uid in marks))

    def _settle_marked(self, instance: str, claims: list[Claim]) -> None:
        marked = [claim for claim in claims if claim.retired_with]
        is_retired = self._is_retired(instance)
        shared = [claim for claim in marked if self._strangers(claim, claim.retired_with)]
        if is_retired and not shared:
            for claim in marked:
                self._delete(claim, f"its pod {self._cloneset.pod_name(instance)} was retired")
            return
        why = f"another pod mounts {shared[0].name}" if is_retired else "its pod stays"
        for claim in marked:
            action = merge_patch(claim, {"metadata": {"annotations": {RETIRED_WITH_ANNOTATION: None}}}, f"keep: {why}")
            self._draft.add(Step(f"keep {claim}", (action,)))

    def _let_go(self, instance: str, claims: list[Claim]) -> None:
        pod = self._pod_of(instance)
        if pod and pod.is_active and any(ref.get("uid") == self._cloneset.uid for ref in pod.owners):
            return
        for claim in claims:
            if strangers := self._strangers(claim, pod.uid if pod else ""):
                hold_claim_in_use(self._draft, claim, strangers)
            elif pod is None:
                self._delete(claim, "it has no pod, and claim reuse is off")
            else:
                self._hand_over(claim, pod)

    def _delete(self, claim: Claim, why: str) -> None:
        action = delete(claim, why, guarded=True)
        condition = self._cloneset.scale_failure_condition
        step = Step(f"delete {claim}", (action,), "Delete", announces_success=False, failure_condition=condition)
        self._draft.add(step, needs_fresh_read=True)

    def _hand_over(self, claim: Claim, pod: Pod) -> None:
        patch = {"metadata": {"ownerReferences": [*claim.owners_without(self._cloneset.uid), pod.owner_reference()]}}
        action = merge_patch(claim, patch, f"hand over to {pod}: claim reuse is off, so it is deleted after that pod")
        self._draft.add(Step(f"hand over {claim}", (action,), "Update", announces_success=False), needs_fresh_read=True)
