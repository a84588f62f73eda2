"""Grows PVCs to the size in their template, as part of a rolling update."""

from kubectl_kruise.common.text import some_of
from kubectl_kruise.kinds.statefulset.pvc_shape import PVCShape, StorageClass, awaits_file_system
from kubectl_kruise.kinds.statefulset.view import RESIZE_GATE, StatefulSet
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.planner.actions import Step, merge_patch
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.plan import Cause

_RESIZED_BY_ANNOTATION = "apps.kruise.io/owned-by-asts"


class Resizing:
    """Where resizing does not apply, every pod's PVCs count as fitting and ready."""

    def __init__(self, draft: Draft, statefulset: StatefulSet) -> None:
        self._draft = draft
        self._set = statefulset
        self._applies = statefulset.asks_for_resizing and draft.manager.has(RESIZE_GATE)

    def fits(self, pod: Pod) -> bool:
        return all(shape.is_met_by(pvc) for shape, pvc in self._pvcs_of(pod))

    def unready(self, pod: Pod) -> list[PVC]:
        return [pvc for shape, pvc in self._pvcs_of(pod) if not shape.is_ready(pvc)]

    def lets_update(self, pod: Pod) -> bool:
        return self.fits(pod) and all(map(awaits_file_system, self.unready(pod)))

    def grow(self, pod: Pod) -> bool:
        """False if one of the pod's PVCs cannot be made to fit, which halts the update."""
        unfit = [(shape, pvc) for shape, pvc in self._pvcs_of(pod) if not shape.is_met_by(pvc)]
        for shape, pvc in unfit:
            if obstacle := self._obstacle(shape, pvc):
                reason = f"PVC {pvc.name} cannot be made to fit its template: {obstacle}"
                self._draft.wait(Cause.PVC_UNFIT, reason, [pvc])
                self._draft.warn(reason, event="FailedUpdatePVC" if shape.mismatch(pvc) else "FailedResize")
                return False
        return all(self._draft.add(self._step(shape, pvc)) for shape, pvc in unfit)

    def wait_for(self, pods: list[Pod]) -> None:
        pairs = (pair for pod in pods for pair in self._pvcs_of(pod))
        if growing := [pvc for shape, pvc in pairs if not (shape.is_ready(pvc) or shape.mismatch(pvc))]:
            names = some_of([pvc.name for pvc in growing])
            self._draft.wait(Cause.PVC_RESIZE, f"the storage has yet to provide the requested size of {names}", growing)

    def _pvcs_of(self, pod: Pod) -> list[tuple[PVCShape, PVC]]:
        shapes = self._set.pvc_shapes if self._applies else ()
        found = ((each, self._draft.snapshot.get(PVC, pod.namespace, f"{each.name}-{pod.name}")) for each in shapes)
        return [(shape, pvc) for shape, pvc in found if pvc and not pvc.is_deleting]

    def _obstacle(self, shape: PVCShape, pvc: PVC) -> str:
        if mismatch := shape.mismatch(pvc):
            return f"a PVC cannot change its {mismatch}"
        storage_class = self._draft.snapshot.get(StorageClass, "", pvc.storage_class)
        # A class that we cannot see is left to the API server, which refuses to grow a PVC unless it allows that.
        if storage_class and not storage_class.allows_expansion:
            return f"storage class {storage_class.name} does not set allowVolumeExpansion"
        return ""

    def _step(self, shape: PVCShape, pvc: PVC) -> Step:
        patch = {
            "metadata": {"annotations": {_RESIZED_BY_ANNOTATION: self._set.name}},
            "spec": {"resources": shape.resources},
        }
        reason = f"grow from {pvc.requested_size} to {shape.resources['requests']['storage']}"
        return Step(f"resize {pvc}", (merge_patch(pvc, patch, reason),), "Resize")
