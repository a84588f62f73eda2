"""Why a PVC went, and which edit was behind that."""

from dataclasses import replace

from kubectl_kruise.kind_api.traces import Entry, EntryStage
from kubectl_kruise.model.controller_events import PodVerb, PodWrite, revision_in
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.timeline.edits import sole_manager
from kubectl_kruise.timeline.pvcs import SCALE_IN, Loss
from kubectl_kruise.timeline.revisions import Switch
from kubectl_kruise.timeline.trail import PVCOrigin, Trail

_LIKE_SCALE_IN = "no pod took its place, as in a scale-in"
# A PVC outlasts its pod's deletion by the grace period, and a replacement pod follows within moments.
_FOLLOWS_POD_SECONDS = 600
_REPLACED_SECONDS = 60
# The clocks of the controller and of the API server may differ.
_SKEW_SECONDS = 5


class Causes:
    def __init__(self, trail: Trail, switches: list[Switch]) -> None:
        self._trail, self._switches = trail, switches
        self._writes = {(each.pod, each.verb): each for each in trail.writes}
        creations = (time for each in trail.writes if each.verb is PodVerb.CREATE for time in each.times)
        siblings = (pod for each in trail.subjects if each.live for pod in each.live.own_pods(trail.snapshot))
        self._created_at = {*creations, *(pod.created_at or 0 for pod in siblings)}

    def explained(self, loss: Loss) -> Loss:
        origin = self._trail.origin_of(loss.name)
        if origin is None:
            return loss
        if not loss.cause:
            loss = self._with_inferred_cause(loss, origin)
        return replace(loss, change=self._change(loss, origin))

    def _with_inferred_cause(self, loss: Loss, origin: PVCOrigin) -> Loss:
        workload, deletion = origin.owner.live, self._writes.get((origin.pod, PodVerb.DELETE))
        if deletion and isinstance(workload, Workload) and workload.deletes_pvcs and _is_followed_by(deletion, loss):
            cause = f"its pod was deleted: {self._why_deleted(deletion, workload)}"
            return replace(loss, cause=cause, time=loss.time or deletion.event.last_seen_at, is_inferred=True)
        if workload is None and self._trail.records.knows(origin.owner.kind.view):
            return replace(loss, cause=f"{origin.owner} is gone too, and may have taken it along", is_inferred=True)
        is_pod_gone = self._trail.records.knows(Pod) and not self._trail.snapshot.get(
            Pod, origin.owner.namespace, origin.pod
        )
        if isinstance(workload, Workload) and workload.loses_pvcs_with_pod and is_pod_gone:
            return replace(loss, cause="its pod is gone, and PVC reuse is off", is_inferred=True)
        return loss

    def _why_deleted(self, deletion: PodWrite, workload: Workload) -> str:
        if mark := self._writes.get((deletion.pod, PodVerb.MARK_FOR_RECREATION)):
            return f"it was marked for recreation at {revision_in(mark.event.message) or 'a new revision'}"
        if deletion.reason:
            return deletion.reason
        time = deletion.event.last_seen_at
        is_replaced = any(0 <= each - time <= _REPLACED_SECONDS for each in self._created_at)
        # A surge makes the replacement first.
        is_rolling = any(x.previous and 0 <= time - (x.time or time) <= _FOLLOWS_POD_SECONDS for x in self._switches)
        was_surge = is_rolling and any(0 <= time - each <= _FOLLOWS_POD_SECONDS for each in self._created_at)
        if is_replaced or (was_surge and workload.replaces_by_surge):
            return "its controller records no reason"
        return _LIKE_SCALE_IN

    def _change(self, loss: Loss, origin: PVCOrigin) -> str:
        workload, revision = origin.owner.live, revision_in(loss.cause)
        until = (loss.time or float("inf")) + _SKEW_SECONDS
        named = [x for x in self._switches if x.revision.name == revision and x.changed and (x.time or 0) <= until]
        if named:
            return f"{named[-1].title} changed {named[-1].changed}{_by(named[-1].by)}"
        is_scale_in = SCALE_IN in loss.cause or _LIKE_SCALE_IN in loss.cause
        # After a later scale-out, the field's manager is not the one that scaled in.
        is_last_scale = all(each <= until for each in self._created_at)
        if workload and is_scale_in and is_last_scale and isinstance(replicas := workload.spec.get("replicas"), int):
            return f"spec.replicas is now {replicas}{_by(sole_manager(workload, [('spec', 'replicas')]))}"
        return ""


def _by(manager: str) -> str:
    return f", last set by field manager {manager}" if manager else ""


def _is_followed_by(deletion: PodWrite, loss: Loss) -> bool:
    return loss.time is None or -_SKEW_SECONDS <= loss.time - deletion.event.last_seen_at <= _FOLLOWS_POD_SECONDS


def loss_entry(loss: Loss) -> Entry:
    verb = "deletion began" if loss.is_terminating else "deleted"
    cause = loss.brief_cause
    label = (f"pvc/{loss.name}",)
    return Entry(
        loss.time,
        label,
        f"{verb}; {cause}" if cause else verb,
        loss.evidence,
        EntryStage.PVC,
        loss.by,
        loss.is_inferred,
    )
