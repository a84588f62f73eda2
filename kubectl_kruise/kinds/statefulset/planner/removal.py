"""Deletes a StatefulSet's pods, whatever the reason, by way of the preDelete hook."""

from dataclasses import replace

from kubectl_kruise.kinds.statefulset.planner.members import Members
from kubectl_kruise.kinds.statefulset.planner.retention import PVCOwners
from kubectl_kruise.kinds.statefulset.planner.start import note_start
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.planner.actions import Step, Verb
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.lifecycle import removal


class Removals:
    def __init__(self, draft: Draft, members: Members, owners: PVCOwners) -> None:
        self._draft = draft
        self._members = members
        self._owners = owners
        self._is_start_noted: bool | None = None

    def remove(self, pod: Pod, reason: str) -> None:
        draft, statefulset = self._draft, self._members.statefulset
        ordinal = statefulset.ordinal_of(pod)
        if ordinal is None or pod.is_deleting or draft.touches(pod):
            return
        actions = removal(pod, statefulset.lifecycle, reason, draft.now)
        if not actions:
            return
        if actions[-1].verb is not Verb.DELETE:
            draft.add(Step(f"remove {pod}", actions))
            return
        if self._is_start_noted is None:
            self._is_start_noted = note_start(draft, statefulset, self._members.slots)
        # In one step, so that the pod stays unless the fate of its PVCs is written down.
        pvcs = self._owners.correct(ordinal, is_retiring=ordinal in self._members.surplus)
        if not self._is_start_noted:
            self._owners.plan(ordinal, pvcs)
            return
        loss = f"; deleted with it: {', '.join(pvc.name for pvc in pvcs.doomed)}" if pvcs.doomed else ""
        actions = *pvcs.actions, replace(actions[-1], reason=reason + loss)
        step = Step(f"remove {pod}", actions, "Delete", lost_pvcs=pvcs.losses(reason))
        draft.add(step, needs_fresh_read=pvcs.needs_fresh_read)
