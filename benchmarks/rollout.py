"""Creating 500 pods and updating them in place: by us, by bare writes and, if there is one, by kruise-manager.

The contenders take turns, each run on a new sandbox, and one watch times all of them by the same test of a pod.
"""

import re
import statistics
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.figures import Figure
from benchmarks.workbench import NAMESPACE, PLUGIN, cloneset, containers, fresh_sandbox, in_background
from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.kube.watch import Changed, Listed, Watch, WatchEvent
from kubectl_kruise.model.lifecycle import STATE_LABEL, LifecycleState
from kubectl_kruise.model.pod import IN_PLACE_GATE, Pod
from kubectl_kruise.model.resources import CLONESETS, PODS, Json
from kubectl_kruise.sandbox.control_plane import Sandbox

POD_COUNT = 500
_WAVE = POD_COUNT // 5
_THREADS = 16
_ROUNDS = 3
_PATIENCE = 600


class Times(NamedTuple):
    create: float
    update: float


class Progress:
    """Which pods run each image, and which of those are available."""

    def __init__(self) -> None:
        self.running: dict[str, str] = {}
        self.available: dict[str, set[str]] = {"shop:1": set(), "shop:2": set()}
        self._changed = threading.Condition()

    def note(self, event: WatchEvent) -> None:
        items = event.items if isinstance(event, Listed) else [event.item] if isinstance(event, Changed) else []
        with self._changed:
            for pod in map(Pod, items):
                # A node reports the full name, such as docker.io/library/shop:1.
                image = pod.container_statuses.get("app", {}).get("image", "").rpartition("/")[2]
                self.running[pod.name] = image
                if pod.is_serving and pod.labels.get("app") == "web":
                    self.available[image].add(pod.name)
            self._changed.notify_all()

    def wait_for(self, condition: Callable[[], bool]) -> None:
        with self._changed:
            if not self._changed.wait_for(condition, _PATIENCE):
                raise TimeoutError("the pods did not get there")

    def wait_for_available(self, image: str, count: int) -> None:
        self.wait_for(lambda: len(self.available[image]) >= count)


@contextmanager
def _watching(client: Client) -> Iterator[Progress]:
    progress = Progress()
    watch = Watch(client, PODS, NAMESPACE, progress.note)
    watch.start()
    try:
        yield progress
    finally:
        watch.stop()


def _timed(progress: Progress, image: str, work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    progress.wait_for_available(image, POD_COUNT)
    return time.perf_counter() - began


def bare_writes() -> Times:
    """The fewest writes that do the job, with no decisions: two a pod to create it, and three to update it."""
    names = [f"web-{number}" for number in range(POD_COUNT)]
    with fresh_sandbox() as sandbox, _watching(client := sandbox.client(_THREADS + 2)) as progress:

        def set_gate(name: str, status: str) -> None:
            patch = {"status": {"conditions": [{"type": IN_PLACE_GATE, "status": status}]}}
            client.patch(PODS, NAMESPACE, name, patch, patch_type="strategic", subresource="status")

        def create(name: str) -> None:
            spec = {"containers": containers(1), "readinessGates": [{"conditionType": IN_PLACE_GATE}]}
            labels = {"app": "web", STATE_LABEL: LifecycleState.NORMAL}
            client.create(PODS, NAMESPACE, {"metadata": {"name": name, "labels": labels}, "spec": spec})
            set_gate(name, "True")

        def change(name: str) -> None:
            set_gate(name, "False")
            client.patch(PODS, NAMESPACE, name, {"spec": {"containers": containers(2)}}, patch_type="strategic")

        def reopen(name: str) -> None:
            progress.wait_for(lambda: progress.running[name] == "shop:2")
            set_gate(name, "True")

        def update() -> None:
            for start in range(0, POD_COUNT, _WAVE):
                list(threads.map(change, names[start : start + _WAVE]))
                list(threads.map(reopen, names[start : start + _WAVE]))
                progress.wait_for_available("shop:2", start + _WAVE)

        with ThreadPoolExecutor(_THREADS) as threads:
            created = _timed(progress, "shop:1", lambda: list(threads.map(create, names)))
            return Times(created, _timed(progress, "shop:2", update))


def _under_controller(sandbox: Sandbox) -> Times:
    client = sandbox.client()
    _wait_for_controller(client)
    new_image: Json = {"spec": {"template": {"spec": {"containers": containers(2)}}}}
    with _watching(client) as progress:
        return Times(
            _timed(progress, "shop:1", lambda: client.create(CLONESETS, NAMESPACE, cloneset("web", POD_COUNT))),
            _timed(progress, "shop:2", lambda: client.patch(CLONESETS, NAMESPACE, "web", new_image)),
        )


def _wait_for_controller(client: Client) -> None:
    """Until it has written the status of an empty CloneSet, so that no start-up is timed."""
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        try:
            probe = client.get(CLONESETS, NAMESPACE, "idle") or client.create(CLONESETS, NAMESPACE, cloneset("idle", 0))
            if "status" in probe:
                return
        except KubeError:
            pass
        time.sleep(0.2)
    raise TimeoutError("the controller did not start")


def _pod_writes(client: Client) -> int:
    """As the API server counts them, conflicts and dry runs included. The nodes only ever PUT and bind."""
    total = 0
    for line in client.read_bytes("/metrics").decode().splitlines():
        is_counted = line.startswith("apiserver_request_total{") and 'resource="pods"' in line.replace(
            "subresource", ""
        )
        if is_counted and re.search(r'verb="(POST|PATCH|DELETE)"', line) and 'subresource="binding"' not in line:
            total += int(float(line.rpartition(" ")[2]))
    return total


def _peak_megabytes(process: psutil.Process) -> float:
    """The kernel's high-water mark where there is one, and else what is resident now."""
    try:
        with Path(f"/proc/{process.pid}/status").open() as status:
            return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) * 1024 / 1e6
    except FileNotFoundError:
        return process.memory_info().rss / 1e6


def _ours() -> tuple[Times, float, float]:
    """Also the pod writes per pod, and the loop's peak memory."""
    with fresh_sandbox() as sandbox, in_background([PLUGIN, "reconcile"], sandbox) as loop:
        times = _under_controller(sandbox)
        return times, _pod_writes(sandbox.client()) / POD_COUNT, _peak_megabytes(psutil.Process(loop.pid))


def _managers(command: Sequence[str]) -> Times:
    with fresh_sandbox(crds=False) as sandbox, in_background(command, sandbox):
        return _under_controller(sandbox)


def _median(runs: Sequence[Times]) -> Times:
    return Times(*map(statistics.median, zip(*runs, strict=True)))


def figures(manager: Sequence[str]) -> list[Figure]:
    bare_runs, our_runs, manager_runs = [], [], []
    for _ in range(_ROUNDS):
        bare_runs.append(bare_writes())
        our_runs.append(_ours())
        if manager:
            manager_runs.append(_managers(manager))
    our_times, writes, memory = zip(*our_runs, strict=True)
    ours, peers = _median(our_times), [("bare writes", _median(bare_runs), 1.6)]
    if manager:
        peers.append(("kruise-manager", _median(manager_runs), 1 / 1.5))
    return [
        *(
            Figure(f"Create {POD_COUNT} pods", ours.create, "s", most, times.create, name)
            for name, times, most in peers
        ),
        *(Figure("Update them in place", ours.update, "s", most, times.update, name) for name, times, most in peers),
        Figure("Pod writes per pod, over both", max(writes), "writes", 7),
        Figure("Peak memory of the loop", max(memory), "MB", 100),
    ]
