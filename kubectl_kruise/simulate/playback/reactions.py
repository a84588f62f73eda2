"""What the scheduler, the nodes and the built-in controllers do about a change. Nothing else is looked at."""

from collections.abc import Callable, Iterator
from itertools import cycle

from kubectl_kruise.model.eligibility import node_of
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.objects import OWNER, Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.simulate.kubelet import VERSION, next_status, stopped_status
from kubectl_kruise.simulate.node import KubeletReport, SimulatedNodes
from kubectl_kruise.simulate.playback.store import GRACE_SECONDS, PVC_PROTECTION, Store


class Reactions:
    def __init__(
        self, store: Store, *, faults: bool = True, lost_nodes: bool = True, version: tuple[int, int] = VERSION
    ) -> None:
        """Without `faults` every image runs well and at once, and without `lost_nodes` every node answers."""
        self._store = store
        self._simulated = SimulatedNodes(version) if faults else None
        # By UID: the pods on which a node is at work, and when it will be done.
        self._at_work: dict[str, tuple[float, Pod]] = {}
        self._lost_nodes = lost_nodes
        self._nodes: Iterator[str] | None = None

    @property
    def wake_at(self) -> float | None:
        return min((due_at for due_at, _ in self._at_work.values()), default=None)

    def run(self, chosen: Callable[[Object], bool] | None = None) -> bool:
        """React until nothing is left to react to, or only to the `chosen` objects. True if anything was written."""
        store = self._store
        self._nodes = None
        postponed: dict[str, Object] = {}
        has_written = False
        for uid in [uid for uid, (due_at, _) in self._at_work.items() if due_at <= store.now]:
            store.changed.setdefault(uid, self._at_work.pop(uid)[1])
        while store.changed:
            batch, store.changed = store.changed, {}
            for uid, item in batch.items():
                if chosen is None or chosen(item):
                    self._react(item)
                else:
                    postponed[uid] = item
            has_written |= bool(store.changed)
        store.changed = postponed
        return has_written

    def _react(self, changed: Object) -> None:
        item = self._store.current(changed)
        if item is None:
            self._after_removal(changed)
        elif self._is_garbage(item) and not item.is_deleting:
            self._store.delete(item)
        elif isinstance(item, Pod):
            self._run_pod(item)
        elif isinstance(item, PVC):
            self._tend_pvc(item)

    def _is_garbage(self, item: Object) -> bool:
        # An owner that was never in the snapshot is unknown, not gone.
        return bool(item.owners) and all(ref.get("uid") in self._store.gone for ref in item.owners)

    def _after_removal(self, item: Object) -> None:
        store = self._store
        for view in sorted(store.views, key=lambda view: view.__name__):
            for dependent in store.snapshot.filed_under(view, (OWNER, item.uid)):
                if self._is_garbage(dependent):
                    store.delete(dependent)
                else:
                    store.patch(dependent, {"metadata": {"ownerReferences": dependent.owners_without(item.uid)}})
        if not isinstance(item, Pod):
            return
        for name in item.pvc_names:
            if pvc := store.snapshot.get(PVC, item.namespace, name):
                self._tend_pvc(pvc)

    def _run_pod(self, pod: Pod) -> None:
        store = self._store
        node = store.snapshot.get(Node, "", pod.node_name)
        if self._lost_nodes and node and not node.is_ready:
            return
        if pod.is_deleting:
            status = (pod.node_name and stopped_status(pod.raw, store.now)) or pod.status
            store.replace(pod, pod.raw | {"metadata": pod.metadata | {GRACE_SECONDS: 0}, "status": status})
            # A pod that was already past its grace period has changed in nothing, and nothing may hold it.
            if not pod.finalizers and (left := store.current(pod)):
                store.remove(left)
        elif not pod.node_name:
            self._bind(pod)
        elif self._simulated:
            self.carry_out(pod, self._simulated.report(pod, store.now))
        else:
            self.carry_out(pod, KubeletReport(next_status(pod.raw, store.now, faults=False)))

    def carry_out(self, pod: Pod, report: KubeletReport) -> None:
        if report.status:
            self._store.replace(pod, pod.raw | {"status": report.status})
        elif report.annotations:
            self._store.patch(pod, {"metadata": {"annotations": report.annotations}})
        elif report.wake_at is not None:
            self._at_work[pod.uid] = report.wake_at, pod

    def _bind(self, pod: Pod) -> None:
        pvcs = (self._store.snapshot.get(PVC, pod.namespace, name) for name in pod.pvc_names)
        if not (pod.is_finished or any(pvc and pvc.is_deleting for pvc in pvcs)):
            self._store.patch(pod, {"spec": {"nodeName": node_of(pod) or self._next_node()}})

    def _next_node(self) -> str:
        if self._nodes is None:
            names = sorted(node.name for node in self._store.snapshot.all(Node) if node.is_ready)
            self._nodes = cycle(names or ["node"])
        return next(self._nodes)

    def _tend_pvc(self, pvc: PVC) -> None:
        store = self._store
        pods = store.snapshot.pods_mounting(pvc)
        if not pvc.is_deleting:
            if pvc.phase == "Pending":
                store.patch(pvc, {"status": {"phase": "Bound"}})
                store.changed.update({pod.uid: pod for pod in pods if not pod.node_name})
        elif not any(pod.node_name for pod in pods):
            kept = [name for name in pvc.finalizers if name != PVC_PROTECTION]
            store.patch(pvc, {"metadata": {"finalizers": kept}})
