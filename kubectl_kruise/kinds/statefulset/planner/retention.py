"""Who owns a StatefulSet's PVCs. We delete none, but the garbage collector takes a PVC along with its owner."""

from collections import defaultdict
from dataclasses import dataclass, replace

from kubectl_kruise.kinds.statefulset.planner.members import Members
from kubectl_kruise.kinds.statefulset.view import RETENTION_GATE
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.planner.actions import Action, Step, merge_patch
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.new_pods import pvc_name
from kubectl_kruise.planner.waits import hold_pvc_in_use


@dataclass(frozen=True, slots=True)
class Corrections:
    """The writes that set the owners of one ordinal's PVCs right. They go ahead of any write to its pod."""

    actions: tuple[Action, ...] = ()
    # The PVCs that go when the pod does, once the writes are made.
    doomed: tuple[PVC, ...] = ()
    needs_fresh_read: bool = False

    def losses(self, reason: str) -> tuple[tuple[PVC, str], ...]:
        return tuple((pvc, f"whenScaled is Delete, and its pod was deleted: {reason}") for pvc in self.doomed)


class PVCOwners:
    def __init__(self, draft: Draft, members: Members) -> None:
        self._draft = draft
        self._members = members
        self._set = statefulset = members.statefulset
        self._policy = statefulset.retention
        self._is_in_force = statefulset.obeys_retention(draft.manager)
        # An owner is dropped on a guess, but never added.
        self._may_add_owners = self._is_in_force and (
            statefulset.is_native or not draft.manager.has_unread(RETENTION_GATE)
        )
        if self._is_in_force and not self._may_add_owners and statefulset.gives_up_pvcs:
            draft.warn(
                "PVCs are kept although the retention policy says Delete: kruise-manager's gates could not be read, "
                f"so pass --feature-gates {RETENTION_GATE}=true or =false"
            )
        self._pvcs: dict[int, list[PVC]] = defaultdict(list)
        for pvc in sorted(statefulset.pvcs(draft.snapshot), key=lambda pvc: pvc.name):
            if (ordinal := statefulset.ordinal_of_pvc(pvc)) is not None and not pvc.is_deleting:
                self._pvcs[ordinal].append(pvc)
        self._handled: set[int] = set()

    @property
    def for_new_pvcs(self) -> list[Json]:
        return [self._set.reference()] if self._may_add_owners and self._policy.deletes_with_set else []

    def is_stale(self, pvc: PVC, ordinal: int) -> bool:
        """Whether it was given up with this vacant ordinal's last pod, and is about to be collected."""
        is_given_up = self._is_in_force and self._policy.deletes_when_scaled
        return is_given_up and any(self._names_pod(ref, ordinal) for ref in pvc.owners)

    def correct(self, ordinal: int, *, is_retiring: bool = False) -> Corrections:
        """The caller plans them. `is_retiring` means that scaling down has got to this surplus pod."""
        self._handled.add(ordinal)
        pod = self._members.pods.get(ordinal)
        actions, doomed, adds_owner = [], [], False
        for pvc in self._pvcs.get(ordinal, ()):
            owners = self._wanted(pvc, ordinal, is_retiring) if self._is_in_force else pvc.owners
            if pod and pod.uid in _uids(owners):
                doomed.append(pvc)
            if _uids(owners) != _uids(pvc.owners):
                added = [ref for ref in owners if ref not in pvc.owners]
                adds_owner |= bool(added)
                patch = {"metadata": {"ownerReferences": owners or None}}
                action = merge_patch(pvc, patch, self._reason(pvc, added))
                actions.append(replace(action, new_owner=added[0]["uid"] if added else ""))
        return Corrections(tuple(actions), tuple(doomed), adds_owner or bool(doomed))

    def settle(self, ordinal: int, *, is_retiring: bool = False) -> None:
        """Plan the corrections by themselves, unless another step has them."""
        if ordinal not in self._handled:
            self.plan(ordinal, self.correct(ordinal, is_retiring=is_retiring))

    def plan(self, ordinal: int, corrections: Corrections) -> None:
        if corrections.actions:
            subject, condition = f"own PVCs of {self._set.pod_name(ordinal)}", self._set.update_failure_condition
            pod = self._members.pods.get(ordinal)
            lost = corrections.losses("scale in") if pod and pod.is_deleting else ()
            step = Step(subject, corrections.actions, "Update", failure_condition=condition, lost_pvcs=lost)
            self._draft.add(step, needs_fresh_read=corrections.needs_fresh_read)

    def settle_rest(self) -> None:
        """Also reaches the PVCs that have no pod, or they would keep an owner after a change to Retain."""
        for ordinal in sorted(self._pvcs):
            # Under Retain most have no owner, and are to get none.
            if self._policy.deletes_with_set or any(pvc.owners for pvc in self._pvcs[ordinal]):
                self.settle(ordinal)

    def _wanted(self, pvc: PVC, ordinal: int, is_retiring: bool) -> list[Json]:
        pod, policy = self._members.pods.get(ordinal), self._policy
        strangers = [each for each in self._draft.pods_keeping(pvc) if each is not pod]
        may_go_with_pod = policy.deletes_when_scaled and ordinal not in self._members.seated and not strangers

        def stays(ref: Json) -> bool:
            if ref.get("uid") == self._set.uid:
                return policy.deletes_with_set
            if self._names_pod(ref, ordinal):
                return may_go_with_pod and (pod is None or ref.get("uid") == pod.uid)
            return True

        kept = [ref for ref in pvc.owners if stays(ref)]
        if pod is None or pvc.name not in (pvc_name(each, pod.name) for each in self._set.pvc_templates):
            return kept
        heir = pod if is_retiring and policy.deletes_when_scaled else self._set if policy.deletes_with_set else None
        if heir is None or not self._may_add_owners or (heir is self._set and _uids(kept) & {pod.uid, heir.uid}):
            return kept
        if strangers:
            hold_pvc_in_use(self._draft, pvc, strangers)
            return kept
        others = [ref for ref in kept if ref.get("uid") != self._set.uid]
        return others if heir.uid in _uids(others) else [*others, heir.reference()]

    def _names_pod(self, ref: Json, ordinal: int) -> bool:
        return ref.get("kind") == Pod.resource.kind and ref.get("name") == self._set.pod_name(ordinal)

    def _reason(self, pvc: PVC, added: list[Json]) -> str:
        if not added:
            return f"keep {pvc.name}: drop the owner that it would have been deleted with"
        if added[0]["uid"] == self._set.uid:
            return f"whenDeleted is Delete: {pvc.name} will be deleted with {self._set}"
        return f"whenScaled is Delete: {pvc.name} will be deleted with pod/{added[0]['name']}"


def _uids(owners: list[Json]) -> set[str]:
    return {ref.get("uid", "") for ref in owners}
