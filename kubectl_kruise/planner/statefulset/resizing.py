"""Grows claims to the size in their template, as part of a rolling update."""

from kubectl_kruise.model.claim import Claim
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.statefulset import RESIZE_GATE, StatefulSet
from kubectl_kruise.model.statefulset_claims import ClaimShape, StorageClass, awaits_file_system
from kubectl_kruise.model.text import some_of
from kubectl_kruise.planner.actions import Step, merge_patch
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.plan import Cause

_RESIZED_BY_ANNOTATION = "apps.kruise.io/owned-by-asts"


class Resizing:
    """Where resizing does not apply, every pod's claims count as fitting and ready."""

    def __init__(self, draft: Draft, statefulset: StatefulSet) -> None:
        self._draft = draft
        self._set = statefulset
        self._applies = statefulset.asks_for_resizing and draft.manager.has(RESIZE_GATE)

    def fits(self, pod: Pod) -> bool:
        return all(shape.is_met_by(claim) for shape, claim in self._claims_of(pod))

    def unready(self, pod: Pod) -> list[Claim]:
        return [claim for shape, claim in self._claims_of(pod) if not shape.is_ready(claim)]

    def lets_update(self, pod: Pod) -> bool:
        return self.fits(pod) and all(map(awaits_file_system, self.unready(pod)))

    def grow(self, pod: Pod) -> bool:
        """False if one of the pod's claims cannot be made to fit, which halts the update."""
        unfit = [(shape, claim) for shape, claim in self._claims_of(pod) if not shape.is_met_by(claim)]
        for shape, claim in unfit:
            if obstacle := self._obstacle(shape, claim):
                reason = f"claim {claim.name} cannot be made to fit its template: {obstacle}"
                self._draft.wait(Cause.CLAIM_UNFIT, reason, [claim])
                self._draft.warn(reason, event="FailedUpdatePVC" if shape.mismatch(claim) else "FailedResize")
                return False
        return all(self._draft.add(self._step(shape, claim)) for shape, claim in unfit)

    def wait_for(self, pods: list[Pod]) -> None:
        pairs = (pair for pod in pods for pair in self._claims_of(pod))
        if growing := [claim for shape, claim in pairs if not (shape.is_ready(claim) or shape.mismatch(claim))]:
            names = some_of([claim.name for claim in growing])
            self._draft.wait(
                Cause.CLAIM_RESIZE, f"the storage has yet to provide the requested size of {names}", growing
            )

    def _claims_of(self, pod: Pod) -> list[tuple[ClaimShape, Claim]]:
        shapes = self._set.claim_shapes if self._applies else ()
        found = ((each, self._draft.snapshot.get(Claim, pod.namespace, f"{each.name}-{pod.name}")) for each in shapes)
        return [(shape, claim) for shape, claim in found if claim and not claim.is_deleting]

    def _obstacle(self, shape: ClaimShape, claim: Claim) -> str:
        if mismatch := shape.mismatch(claim):
            return f"a claim cannot change its {mismatch}"
        storage_class = self._draft.snapshot.get(StorageClass, "", claim.storage_class)
        # A class that we cannot see is left to the API server, which refuses to grow a claim unless it allows that.
        if storage_class and not storage_class.allows_expansion:
            return f"storage class {storage_class.name} does not set allowVolumeExpansion"
        return ""

    def _step(self, shape: ClaimShape, claim: Claim) -> Step:
        patch = {
            "metadata": {"annotations": {_RESIZED_BY_ANNOTATION: self._set.name}},
            "spec": {"resources": shape.resources},
        }
        reason = f"grow from {claim.requested_size} to {shape.resources['requests']['storage']}"
        return Step(f"resize {claim}", (merge_patch(claim, patch, reason),), "Resize")
