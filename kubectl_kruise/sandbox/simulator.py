"""The process that stands in for the scheduler, every kubelet and a storage provisioner.

Each status write carries the `resourceVersion` that it was worked out from. A conflict is dropped,
since the change that caused it is on its way through the watch.
"""

import logging
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.connecting import connect
from kubectl_kruise.kube.connection import ConnectionFlags
from kubectl_kruise.kube.errors import Conflict, KubeError, NotFound
from kubectl_kruise.kube.watch import Changed, Deleted, Listed, Watch, WatchEvent
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import NODES, PODS, PVCS, Json, Resource
from kubectl_kruise.sandbox import scheduling
from kubectl_kruise.sandbox.nodes import is_lost, readiness, ready_condition
from kubectl_kruise.sandbox.placement import Placement
from kubectl_kruise.simulate import kubelet
from kubectl_kruise.simulate.node import SimulatedNodes

_WORKERS = 4
_RETRY_SECONDS = 0.5

Key = tuple[str, str]
Task = tuple[Resource, Key]

log = logging.getLogger(__name__)


class Simulator:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._lock = threading.RLock()
        self._objects: dict[Resource, dict[Key, Json]] = {NODES: {}, PVCS: {}, PODS: {}}
        self._listed = {resource: threading.Event() for resource in self._objects}
        self._placement = Placement()
        self._nodes = SimulatedNodes()
        self._alarms: dict[Key, threading.Timer] = {}
        self._deleted_nodes: set[str] = set()
        self._unscheduled: set[Key] = set()
        # An object always goes to the same worker, so no two ever write it at once.
        self._queues: list[SimpleQueue[Task]] = [SimpleQueue() for _ in range(_WORKERS)]
        self._queued: set[Task] = set()

    def start(self) -> None:
        for resource, listed in self._listed.items():
            Watch(self._client, resource, None, partial(self._observe, resource)).start()
            listed.wait()
        for queue in self._queues:
            threading.Thread(target=self._work, args=(queue,), daemon=True).start()

    def _observe(self, resource: Resource, event: WatchEvent) -> None:
        with self._lock:
            if isinstance(event, Listed):
                listed = {_key(item): item for item in event.items}
                for key in self._objects[resource].keys() | listed.keys():
                    self._store(resource, key, listed.get(key))
                self._listed[resource].set()
            elif isinstance(event, Changed | Deleted):
                self._store(resource, _key(event.item), event.item if isinstance(event, Changed) else None)

    def _store(self, resource: Resource, key: Key, new: Json | None) -> None:
        objects = self._objects[resource]
        old = objects.get(key)
        if new is None:
            objects.pop(key, None)
        else:
            objects[key] = new
            self._enqueue(resource, key)
        if resource == PODS:
            self._track_pod(key, old, new)
        elif resource == NODES:
            (self._deleted_nodes.discard if new else self._deleted_nodes.add)(key[1])
            self._wake_pods(lambda pod: pod["spec"].get("nodeName") in (key[1], None))
        else:
            for pod_key in self._unscheduled:
                if pod_key[0] == key[0] and key[1] in scheduling.pvc_names(self._objects[PODS][pod_key]):
                    self._enqueue(PODS, pod_key)

    def _track_pod(self, key: Key, old: Json | None, new: Json | None) -> None:
        if old and (new is None or new["metadata"]["uid"] != old["metadata"]["uid"]):
            self._placement.remove(old)
            self._nodes.forget(old["metadata"]["uid"])
            self._set_alarm(key, None)
        if new and scheduling.wants_scheduling(new):
            self._unscheduled.add(key)
        else:
            self._unscheduled.discard(key)
        if new and new["spec"].get("nodeName"):
            self._placement.add(new, new["spec"]["nodeName"])

    def _wake_pods(self, concerned: Callable[[Json], bool]) -> None:
        for key, pod in self._objects[PODS].items():
            if concerned(pod):
                self._enqueue(PODS, key)

    def _enqueue(self, resource: Resource, key: Key) -> None:
        with self._lock:
            if (resource, key) not in self._queued:
                self._queued.add((resource, key))
                self._queues[hash(key) % _WORKERS].put((resource, key))

    def _work(self, queue: SimpleQueue[Task]) -> None:
        handlers = {NODES: self._adopt_node, PVCS: self._bind_pvc, PODS: self._tend_pod}
        while True:
            resource, key = task = queue.get()
            with self._lock:
                self._queued.discard(task)
                latest = self._objects[resource].get(key)
            try:
                if latest:
                    handlers[resource](latest)
            except (Conflict, NotFound):
                pass
            except KubeError as error:
                log.warning("%s %s/%s: %s", resource.kind, *key, error)
                threading.Timer(_RETRY_SECONDS, self._enqueue, task).start()
            except Exception:
                log.exception("cannot simulate %s %s/%s", resource.kind, *key)

    def _adopt_node(self, node: Json) -> None:
        if readiness(node) is None:
            status = node.get("status", {})
            conditions = [*status.get("conditions", []), ready_condition(True, time.time())]
            self._write_status(NODES, node, {**status, "conditions": conditions})

    def _bind_pvc(self, pvc: Json) -> None:
        spec, old = pvc["spec"], pvc.get("status", {})
        capacity = {"storage": spec["resources"]["requests"]["storage"]}
        status = {**old, "phase": "Bound", "accessModes": spec["accessModes"], "capacity": capacity}
        if status != old and old.get("phase") != "Lost" and scheduling.can_be_bound(pvc):
            self._write_status(PVCS, pvc, status)

    def _tend_pod(self, pod: Json) -> None:
        node_name = pod["spec"].get("nodeName")
        node = self._objects[NODES].get(("", node_name))
        if scheduling.wants_scheduling(pod):
            self._schedule(pod)
        elif node is None:
            if node_name in self._deleted_nodes:
                self._remove(pod)
        elif is_lost(node):
            self._write_status(PODS, pod, kubelet.lost_status(pod, time.time()))
        elif pod["metadata"].get("deletionTimestamp"):
            # Only a pod that a finalizer holds lasts long enough for anyone to read its last status.
            last = kubelet.stopped_status(pod, time.time()) if pod["metadata"].get("finalizers") else None
            self._write_status(PODS, pod, last)
            self._remove(pod)
        else:
            self._run_pod(pod)

    def _run_pod(self, pod: Json) -> None:
        report = self._nodes.report(Pod(pod), time.time())
        self._set_alarm(_key(pod), report.wake_at or report.retry_at)
        self._write_status(PODS, pod, report.status)
        if report.annotations:
            metadata = {"resourceVersion": pod["metadata"]["resourceVersion"], "annotations": report.annotations}
            self._client.patch(PODS, *_key(pod), {"metadata": metadata})

    def _set_alarm(self, key: Key, due_at: float | None) -> None:
        with self._lock:
            if earlier := self._alarms.pop(key, None):
                earlier.cancel()
            if due_at is not None:
                self._alarms[key] = threading.Timer(due_at - time.time(), self._enqueue, (PODS, key))
                self._alarms[key].start()

    def _schedule(self, pod: Json) -> None:
        if pod in self._placement:
            return
        blocker = self._pvc_blocker(pod)
        with self._lock:
            verdicts = {name: scheduling.node_blocker(pod, node) for (_, name), node in self._objects[NODES].items()}
            fitting = [] if blocker else [name for name, verdict in verdicts.items() if not verdict]
            if fitting:
                chosen = self._placement.least_busy(pod, fitting)
                self._placement.add(pod, chosen)
        if fitting:
            self._bind(pod, chosen)
            return
        counts = sorted(Counter(verdicts.values()).items())
        blocker = blocker or ", ".join(f"{count} node(s) {verdict}" for verdict, count in counts) or "none exists"
        message = f"0/{len(verdicts)} nodes are available: {blocker}."
        status = kubelet.with_condition(pod["status"], "PodScheduled", False, time.time(), "Unschedulable", message)
        self._write_status(PODS, pod, None if status == pod["status"] else status)

    def _pvc_blocker(self, pod: Json) -> str:
        namespace = pod["metadata"]["namespace"]
        for name in scheduling.pvc_names(pod):
            # The PVCs' watch may lag behind the pods', so a refusal is checked with the server.
            if scheduling.pvc_blocker(name, self._objects[PVCS].get((namespace, name))) and (
                blocker := scheduling.pvc_blocker(name, self._client.get(PVCS, namespace, name))
            ):
                return blocker
        return ""

    def _bind(self, pod: Json, node: str) -> None:
        namespace, name = _key(pod)
        metadata = {"name": name, "uid": pod["metadata"]["uid"]}
        binding = {"apiVersion": "v1", "kind": "Binding", "metadata": metadata, "target": {"name": node}}
        try:
            self._client.request("POST", PODS.path(namespace, name, "binding"), body=binding)
        except KubeError:
            with self._lock:
                self._placement.remove(pod)
            raise

    def _remove(self, pod: Json) -> None:
        if pod["metadata"].get("deletionGracePeriodSeconds") != 0:
            self._client.delete(PODS, *_key(pod), uid=pod["metadata"]["uid"], grace_seconds=0)

    def _write_status(self, resource: Resource, item: Json, status: Json | None) -> None:
        if status is not None:
            self._client.update(resource, *_key(item), {**item, "status": status}, subresource="status")


def _key(item: Json) -> Key:
    return item["metadata"].get("namespace", ""), item["metadata"]["name"]


def _run(state: Path) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    Simulator(connect(ConnectionFlags(kubeconfig=str(state / "kubeconfig")), pool_size=_WORKERS + 3)).start()
    (state / "nodes.ready").touch()
    threading.Event().wait()


if __name__ == "__main__":
    _run(Path(sys.argv[1]))
