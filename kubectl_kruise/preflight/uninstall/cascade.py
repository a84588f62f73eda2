"""What the garbage collector deletes once the CRDs, and with them their objects, are gone."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from kubectl_kruise.kind_api.kind import Kind
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.model.identity import AnyObject, Identity
from kubectl_kruise.model.objects import OWNER, Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.snapshot import Snapshot, View
from kubectl_kruise.model.workload import Workload


def owned_views(view: type[Object], kinds: Registry) -> set[type[Object]]:
    """The kinds that one of these may own, directly or through others."""
    found: set[type[Object]] = set()
    waiting = [view]
    while waiting:
        owner = waiting.pop()
        related = next((kind.related for kind in kinds if kind.view is owner), ())
        owned = {each.view for each in related if each.is_owned}
        # Such as a ReplicaSet or a Job, which is in no registry.
        runs_pods = issubclass(owner, Workload) or owner.resource.group in ("apps", "batch")
        owned |= {Pod, PVC} if runs_pods and owner is not Revision else set()
        waiting += owned - found
        found |= owned
    return found


def go_betweens(removed: Sequence[Kind], snapshot: Snapshot, kinds: Registry) -> list[type[Object]]:
    """The kinds of Kubernetes itself through which the objects that may exist own pods."""
    owners = (kind.view for kind in removed if snapshot.all(kind.view) or kind.view in snapshot.unknown)
    owned = {view for owner in owners for view in owned_views(owner, kinds) if view.resource.is_built_in}
    return sorted((view for view in owned if Pod in owned_views(view, kinds)), key=lambda view: view.resource)


class Cascade:
    def __init__(self, removed: Sequence[Kind], snapshot: Snapshot, kinds: Registry) -> None:
        self.removed, self.snapshot, self.kinds = removed, snapshot, kinds
        self._unread = [kind.view.resource for kind in removed if kind.view in snapshot.unknown]
        # For each object that goes, the topmost one that takes it along.
        self._roots: dict[Object, Object] = {}
        self._by_uid: dict[str, Object] = {}
        self._collect()

    def _collect(self) -> None:
        objects, views = list(self.snapshot), {kind.view for kind in self.removed}
        self._by_uid = {each.uid: each for each in objects}
        self._roots = {each: each for each in objects if type(each) in views}
        waiting = [each for each in objects if each.owners]
        while waiting:
            item = waiting.pop()
            roots = [self._root_behind(reference, item.namespace) for reference in item.owners]
            # One owner that stays keeps it.
            if not (roots[0] and all(roots)) or roots[0] is item or self._roots.get(item) is roots[0]:
                continue
            self._roots[item] = roots[0]
            waiting += (
                each for view in self.snapshot.views for each in self.snapshot.filed_under(view, (OWNER, item.uid))
            )

    def _root_behind(self, reference: Json, namespace: str) -> Object | None:
        uid = reference.get("uid") or ""
        if uid not in self._by_uid and Identity.of_owner(reference, namespace).is_of(*self._unread):
            # The reference is enough, so a user who may not list the owner's kind still gets the answer.
            metadata = {"name": reference.get("name") or "", "namespace": namespace, "uid": uid}
            owner = AnyObject({"apiVersion": reference["apiVersion"], "kind": reference["kind"], "metadata": metadata})
            self._by_uid[uid] = self._roots[owner] = owner
        return self._roots.get(self._by_uid[uid]) if uid in self._by_uid else None

    def root_of(self, item: Object) -> Object:
        return self._roots[item]

    @cached_property
    def objects(self) -> list[Object]:
        return _in_order(self._roots)

    @cached_property
    def pods(self) -> list[Pod]:
        return [each for each in self.objects if isinstance(each, Pod)]

    @cached_property
    def pvcs(self) -> list[PVC]:
        return [each for each in self.objects if isinstance(each, PVC)]

    @cached_property
    def kept_pvcs(self) -> list[PVC]:
        """Those that outlive the workload that made them, or the pod that mounts them."""
        made = (pvc for each in self.objects if isinstance(each, Workload) for pvc in each.pvcs(self.snapshot))
        mounted = (self.snapshot.get(PVC, pod.namespace, name) for pod in self.pods for name in pod.pvc_names)
        return _in_order({pvc for pvc in (*made, *mounted) if pvc and pvc not in self._roots})


def _in_order(items: Iterable[View]) -> list[View]:
    return sorted(items, key=lambda each: (each.namespace, repr(each)))
