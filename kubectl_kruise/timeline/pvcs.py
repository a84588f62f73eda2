"""Which PVCs went, and what became of their volumes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum

from kubectl_kruise.model.controller_events import DELETED_PVC, VOLUME_ANNOTATION, PodVerb
from kubectl_kruise.model.event import Event
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.timeline.revisions import Switch
from kubectl_kruise.timeline.trail import Trail, mounted_templates, pvc_template_names

SCALE_IN = "scale in"


class Fate(Enum):
    """Of a volume."""

    RETAINED = "retained"
    BOUND_AGAIN = "bound-again"
    # Its reclaim policy is not Retain, and it has yet to be carried out.
    DOOMED = "about-to-be-deleted"
    GONE = "gone"
    # Nothing tells its name, and no volume names the PVC.
    NOT_FOUND = "not-found"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Loss:
    """A PVC that is gone, or is being deleted."""

    name: str
    uid: str
    evidence: str
    time: float | None = None
    by: str = ""
    is_inferred: bool = False
    # It is still there, since a pod mounts it.
    is_terminating: bool = False
    cause: str = ""
    # The edit behind that cause.
    change: str = ""
    volume_name: str = ""
    volume: Volume | None = None
    fate: Fate = Fate.UNKNOWN

    @property
    def brief_cause(self) -> str:
        """What follows "scale in" counts pods, and so differs from one PVC to the next."""
        return "".join(self.cause.partition(f": {SCALE_IN}")[:2])


def losses_of(trail: Trail, switches: list[Switch]) -> list[Loss]:
    """Each once, from the best evidence that there is of it."""
    found: dict[tuple[str, str], Loss] = {}
    for loss in (*_told_by_us(trail), *_terminating(trail), *_released(trail), *_once_seen(trail)):
        found.setdefault((loss.name, loss.uid), loss)
    names = {name for name, _ in found}
    presumed = [loss for loss in _of_lost_pods(trail, switches) if loss.name not in names]
    volumes = {(each.pvc_reference.get("name"), each.pvc_reference.get("uid", "")): each for each in trail.volumes}
    return [_with_volume(trail, each, volumes.get((each.name, each.uid))) for each in (*found.values(), *presumed)]


def _present(trail: Trail, name: str, uid: str) -> PVC | None:
    pvc = trail.snapshot.get(PVC, trail.namespace, name)
    return pvc if pvc and pvc.uid == uid else None


def _told_by_us(trail: Trail) -> Iterator[Loss]:
    for event in (each for each in trail.pvc_events if each.reason == DELETED_PVC and each.related.get("name")):
        name, uid = event.related["name"], event.related.get("uid") or ""
        pvc = _present(trail, name, uid)
        # One that was left to go with its pod has not gone yet, and may have been saved.
        if pvc is None or pvc.is_deleting:
            loss = Loss(name, uid, "Event", event.last_seen_at, event.reporter, is_terminating=pvc is not None)
            volume = event.annotations.get(VOLUME_ANNOTATION, "")
            yield replace(loss, cause=event.message.partition(": ")[2], volume_name=volume)


def _terminating(trail: Trail) -> Iterator[Loss]:
    for pvc in trail.snapshot.all(PVC, trail.namespace) if trail.namespace else ():
        if pvc.is_deleting and trail.is_own_pvc(pvc.name):
            yield Loss(pvc.name, pvc.uid, "metadata", pvc.deleted_at, is_terminating=True, volume_name=pvc.volume_name)


def _released(trail: Trail) -> Iterator[Loss]:
    for volume in trail.volumes:
        name, uid = volume.pvc_reference.get("name") or "", volume.pvc_reference.get("uid") or ""
        is_own = volume.pvc_reference.get("namespace") == trail.namespace and trail.is_own_pvc(name)
        if is_own and volume.is_released:
            released_at = volume.phase_since if volume.phase == "Released" else None
            yield Loss(name, uid, "PersistentVolume", released_at, volume_name=volume.name)


def _once_seen(trail: Trail) -> Iterator[Loss]:
    """An Event about a PVC proves that it was there."""
    events: list[Event] = [each for each in trail.pvc_events if each.about.get("kind") == PVC.resource.kind]
    for event in events if trail.records.knows(PVC) else ():
        name, uid = event.about["name"], event.about.get("uid") or ""
        if uid and not _present(trail, name, uid):
            yield Loss(name, uid, "absence", is_inferred=True)


def _of_lost_pods(trail: Trail, switches: list[Switch]) -> Iterator[Loss]:
    """kruise-manager tells only of the pod. The PVC templates tell which PVCs that had."""
    if not (trail.records.knows(PVC) and trail.records.knows(Pod)):
        return
    marked_at = {x.pod: x.event.last_seen_at for x in trail.writes if x.verb is PodVerb.MARK_FOR_RECREATION}
    deleted_at = {x.pod: x.event.last_seen_at for x in trail.writes if x.verb is PodVerb.DELETE}
    # Ours would have told.
    ours = {x.pod for x in trail.writes if x.verb is PodVerb.DELETE and x.reason}
    for subject in (each for each in trail.subjects if isinstance(each.live, Workload)):
        for pod in sorted(filter(subject.could_name, (trail.known_pods | trail.presumed_pods) - ours)):
            if trail.snapshot.get(Pod, trail.namespace, pod) and pod not in deleted_at:
                continue
            for template in _templates_had(pvc_template_names(subject.live), switches, marked_at.get(pod)):
                pvc = trail.snapshot.get(PVC, trail.namespace, name := f"{template}-{pod}")
                if pvc is None or (pvc.created_at or 0) > deleted_at.get(pod, float("inf")):
                    yield Loss(name, "", "absence", is_inferred=True)


def _templates_had(present: list[str], switches: list[Switch], marked_at: float | None) -> list[str]:
    """A pod may have been recreated for the very change that added a PVC template, or took one away."""
    earlier = [each for each in switches if each.previous and marked_at and (each.time or 0) <= marked_at]
    if not (earlier and earlier[-1].previous):
        return present
    before, after = mounted_templates(earlier[-1].previous), mounted_templates(earlier[-1].revision)
    return sorted(before | ({*present} - after))


def _with_volume(trail: Trail, loss: Loss, claiming: Volume | None) -> Loss:
    volume = claiming or trail.snapshot.get(Volume, "", loss.volume_name)
    if volume is None and not loss.uid:
        # Somebody may have begun to bind it again.
        alike = (each for each in trail.volumes if each.pvc_reference.get("name") == loss.name)
        volume = next((each for each in alike if not each.pvc_reference.get("uid")), None)
    if volume is None:
        absent = Fate.GONE if loss.volume_name else Fate.NOT_FOUND
        return replace(loss, fate=absent if trail.records.knows(Volume) else Fate.UNKNOWN)
    if volume.pvc_reference.get("uid", loss.uid) != loss.uid and volume.phase == "Bound":
        fate = Fate.BOUND_AGAIN
    else:
        fate = Fate.RETAINED if volume.reclaim_policy == "Retain" and not volume.is_deleting else Fate.DOOMED
    return replace(loss, volume_name=volume.name, volume=volume, fate=fate)
