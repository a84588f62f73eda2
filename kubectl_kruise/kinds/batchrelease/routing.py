"""Which releases a change wakes. It goes by references and annotations alone, so it works on any group and kind."""

from collections.abc import Iterator

from kubectl_kruise.kinds.batchrelease.hold import CONTROL_ANNOTATION
from kubectl_kruise.kinds.batchrelease.references import Reference, aimed_at
from kubectl_kruise.kinds.batchrelease.view import (
    BatchRelease,
    controlling_release,
    releases_of,
)
from kubectl_kruise.kinds.deployment.view import ReplicaSet
from kubectl_kruise.kinds.rollout.view import IN_PROGRESS_ANNOTATION
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import REVISION_LABEL, TEMPLATE_HASH_LABEL, Pod
from kubectl_kruise.model.snapshot import Snapshot

_PROGRESS_FIELDS = (
    *("observedGeneration", "updateRevision", "currentRevision", "daemonSetHash"),
    *("replicas", "readyReplicas", "availableReplicas", "updatedReplicas", "updatedReadyReplicas"),
    *("desiredNumberScheduled", "numberReady", "numberAvailable", "updatedNumberScheduled"),
)


def releases_woken(old: Object | None, new: Object | None, snapshot: Snapshot) -> list[BatchRelease]:
    """`snapshot` already holds the change. Both sides are routed, so that a release hears that it lost control."""
    if old and new and old.resource_version == new.resource_version:
        return []
    found: list[BatchRelease] = []
    for item in filter(None, (new, old)):
        if isinstance(item, BatchRelease):
            found += _after_release_change(item, old, new, snapshot)
        elif old is None or new is None or _has_progressed(old, new):
            workload = _controlled_owner(item, snapshot) if isinstance(item, (Pod, ReplicaSet)) else item
            found += _look_up(workload, snapshot) if workload else ()
    return list({release.name: release for release in reversed(found)}.values())


def _after_release_change(
    release: BatchRelease, old: Object | None, new: Object | None, snapshot: Snapshot
) -> Iterator[BatchRelease]:
    is_edited = not (old and new) or _intent(old) != _intent(new) or release.is_deleting
    if is_edited:
        yield release
    # Another that was refused because of this one may now have its turn.
    if is_edited or (old and new and old.status.get("phase") != new.status.get("phase")):
        siblings = aimed_at(BatchRelease, snapshot, release.namespace, release.target)
        yield from (each for each in siblings if each.name != release.name)


def _intent(release: Object) -> object:
    return release.uid, release.generation, release.annotations


def _has_progressed(old: Object, new: Object) -> bool:
    if (old.uid, old.controller_uid, old.is_deleting) != (new.uid, new.controller_uid, new.is_deleting):
        return True
    if isinstance(old, Pod) and isinstance(new, Pod):
        hashes = ((old.labels.get(key), new.labels.get(key)) for key in (TEMPLATE_HASH_LABEL, REVISION_LABEL))
        is_same_revision = any(before and before == after for before, after in hashes)
        is_as_ready = (old.has_ready_condition, old.is_ready) == (new.has_ready_condition, new.is_ready)
        return not (is_same_revision and is_as_ready)
    return _progress(old) != _progress(new)


def _progress(workload: Object) -> list[object]:
    counters = (workload.status.get(field) for field in _PROGRESS_FIELDS)
    return [workload.generation, workload.annotations.get(CONTROL_ANNOTATION), *counters]


def _controlled_owner(item: Object, snapshot: Snapshot) -> Object | None:
    """The nearest controller, however indirect, that has the control annotation."""
    seen = {item.uid}
    while (owner := _controller_of(item, snapshot)) and owner.uid not in seen:
        if owner.annotations.get(CONTROL_ANNOTATION):
            return owner
        if owner.annotations.get(IN_PROGRESS_ANNOTATION):
            break
        seen.add(owner.uid)
        item = owner
    return None


def _controller_of(item: Object, snapshot: Snapshot) -> Object | None:
    reference = Reference.read(item.controller_reference)
    if reference is None:
        return None
    owners = (snapshot.get(view, item.namespace, reference.name) for view in snapshot.views if reference.is_of(view))
    return next((owner for owner in owners if owner and owner.uid == item.controller_uid), None)


def _look_up(workload: Object, snapshot: Snapshot) -> list[BatchRelease]:
    if controlling := controlling_release(workload, snapshot):
        return [controlling]
    # A canary is its release's even when its annotation is lost.
    owner = _controller_of(workload, snapshot)
    return [owner] if isinstance(owner, BatchRelease) else releases_of(workload, snapshot)
