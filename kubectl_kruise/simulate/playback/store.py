"""The API server's part: it stores objects, checks preconditions, and notes what changed."""

from collections.abc import Iterable
from itertools import count
from typing import NamedTuple
from uuid import UUID

from kubectl_kruise.common.patches import patched, strategically_patched
from kubectl_kruise.common.times import format_time
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.snapshot import Snapshot, View
from kubectl_kruise.planner.actions import Action, Verb
from kubectl_kruise.planner.in_place.batches import FIRST_SERVER_WITH_RESIZE
from kubectl_kruise.simulate.kubelet import VERSION

PVC_PROTECTION = "kubernetes.io/pvc-protection"
GRACE_SECONDS = "deletionGracePeriodSeconds"
_DROPPED_WHEN_EMPTY = ("labels", "annotations", "finalizers", "ownerReferences")


class Rejected(Exception):
    """The write was not made."""


class StaleWrite(Rejected):
    """The write rested on a state that has passed."""


class _Trial(NamedTuple):
    """How things were when it began."""

    now: float
    changed: dict[str, Object]
    # By kind, namespace and name, for each object that has been written since. None for one that did not exist.
    objects: dict[tuple[type[Object], str, str], Object | None]
    # The UIDs of those that have gone since.
    gone: set[str]


class Store:
    def __init__(self, objects: Iterable[Object], now: float, server_version: tuple[int, int] = VERSION) -> None:
        self._has_resize_endpoint = server_version >= FIRST_SERVER_WITH_RESIZE
        self.snapshot = Snapshot(objects)
        self.now = now
        self.views = {type(item) for item in self.snapshot}
        # By UID: the last state of each object that changed or went since the cluster last reacted to it.
        self.changed = {item.uid: item for item in self.snapshot if item.is_deleting}
        self.gone: set[str] = set()
        versions = (int(item.resource_version) for item in self.snapshot if item.resource_version.isdecimal())
        self._serials = count(max(versions, default=0) + 1)
        self._trial: _Trial | None = None

    def begin_trial(self) -> None:
        """What happens from here to `end_trial` can be undone, at a cost that depends on that alone."""
        self._trial = _Trial(self.now, dict(self.changed), {}, set())

    def end_trial(self, *, keep: bool) -> None:
        trial, self._trial = self._trial, None
        if trial is None or keep:
            return
        self.now, self.changed = trial.now, trial.changed
        self.gone -= trial.gone
        for key, item in trial.objects.items():
            if item:
                self.snapshot.put(item)
            else:
                self.snapshot.remove(*key)

    def current(self, item: View) -> View | None:
        """The same object as it is now. A later one of the same name is not the same."""
        found = self.snapshot.get(type(item), item.namespace, item.name)
        return found if found and found.uid == item.uid else None

    def apply(self, action: Action, version: str = "") -> Object:
        """Make one write. `version` stands in for the target's own in a guard."""
        target = action.target
        if action.verb is Verb.CREATE:
            return self.create(type(target)({key: value for key, value in target.raw.items() if key != "status"}))
        stored = self.current(target)
        if stored is None or (action.is_guarded and stored.resource_version != (version or target.resource_version)):
            raise StaleWrite(f"{target} has changed")
        if action.verb is Verb.DELETE:
            return self.delete(stored)
        result = (strategically_patched if action.is_strategic else patched)(stored.raw, action.patch or {})
        if action.subresource == "resize":
            return self.replace(stored, stored.raw | {"spec": result["spec"]})
        if action.subresource != "status":
            self._validate(stored, type(stored)(result))
            rest = {key: value for key, value in result.items() if key != "status"}
            return self.replace(stored, rest | ({"status": stored.status} if "status" in stored.raw else {}))
        # Only a pod's status endpoint lets metadata through.
        metadata = result["metadata"] if isinstance(stored, Pod) else stored.metadata
        return self.replace(stored, stored.raw | {"metadata": metadata, "status": result.get("status") or {}})

    def create(self, item: View) -> View:
        if self.snapshot.get(type(item), item.namespace, item.name):
            raise StaleWrite(f"{item} already exists")
        uid = str(UUID(int=next(self._serials)))
        raw = item.raw | {"metadata": item.metadata | {"uid": uid, "creationTimestamp": format_time(self.now)}}
        if not isinstance(item, PVC | Revision):
            raw["metadata"]["generation"] = 1
        if isinstance(item, PVC):
            raw["metadata"]["finalizers"] = list(dict.fromkeys([*item.finalizers, PVC_PROTECTION]))
        if isinstance(item, PVC | Pod):
            raw["status"] = {"phase": "Pending"}
        self.views.add(type(item))
        return self._put(type(item), raw)

    def replace(self, stored: View, raw: Json) -> View:
        """Store new content. An object that is being deleted goes as soon as nothing holds it."""
        if raw["metadata"] is not stored.metadata:
            kept = {key: value for key, value in raw["metadata"].items() if value or key not in _DROPPED_WHEN_EMPTY}
            raw = raw | {"metadata": kept}
        if raw == stored.raw:
            return stored
        begins_to_go = raw["metadata"].get("deletionTimestamp") and not stored.is_deleting
        if (begins_to_go or raw.get("spec") != stored.raw.get("spec")) and not isinstance(stored, PVC | Revision):
            raw = raw | {"metadata": raw["metadata"] | {"generation": stored.generation + 1}}
        item = self._put(type(stored), raw)
        if item.is_deleting and not (item.finalizers or item.metadata.get(GRACE_SECONDS)):
            self.remove(item)
        return item

    def remove(self, stored: Object) -> None:
        if self._trial:
            self._note_for_undoing(self._trial, stored)
            self._trial.gone.add(stored.uid)
        self.snapshot.remove(type(stored), stored.namespace, stored.name)
        self.gone.add(stored.uid)
        self.changed[stored.uid] = stored

    def patch(self, stored: View, patch: Json) -> View:
        return self.replace(stored, patched(stored.raw, patch))

    def delete(self, stored: View) -> View:
        if stored.is_deleting:
            return stored
        is_running = isinstance(stored, Pod) and stored.node_name and not stored.is_finished
        grace = stored.spec.get("terminationGracePeriodSeconds", 30) if is_running else 0
        metadata = {"deletionTimestamp": format_time(self.now + grace), GRACE_SECONDS: grace}
        return self.patch(stored, {"metadata": metadata})

    def _validate(self, stored: Object, new: Object) -> None:
        if stored.is_deleting and not set(new.finalizers) <= set(stored.finalizers):
            raise Rejected(f"{stored} is being deleted, so it can get no new finalizer")
        if isinstance(stored, Revision) and new.raw.get("data") != stored.raw.get("data"):
            raise Rejected(f"the data of {stored} cannot be changed")
        if isinstance(stored, Pod) and self._fixed_part(new) != self._fixed_part(stored):
            raise Rejected(f"the containers of {stored} cannot be changed in that way")

    def _fixed_part(self, pod: Object) -> list[Json]:
        free = ("image",) if self._has_resize_endpoint else ("image", "resources")
        return [{key: value for key, value in each.items() if key not in free} for each in pod.spec["containers"]]

    def _put(self, view: type[View], raw: Json) -> View:
        item = view(raw | {"metadata": raw["metadata"] | {"resourceVersion": str(next(self._serials))}})
        if self._trial:
            self._note_for_undoing(self._trial, item)
        self.snapshot.put(item)
        self.changed[item.uid] = item
        return item

    def _note_for_undoing(self, trial: _Trial, item: Object) -> None:
        if (key := (type(item), item.namespace, item.name)) not in trial.objects:
            trial.objects[key] = self.snapshot.get(*key)
