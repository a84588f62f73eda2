"""Whether time and memory grow in step with size: each job at one size, and at a tenth of it.

Every measurement is a process of its own, which builds its objects, and only then counts CPU time and allocations.
"""

import gc
import multiprocessing
import time
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

from benchmarks.figures import Figure
from benchmarks.workbench import cloneset, containers
from kubectl_kruise.insight.forecast import Change, forecast
from kubectl_kruise.insight.playback import Playback
from kubectl_kruise.insight.report import examine
from kubectl_kruise.model.cloneset import CloneSet
from kubectl_kruise.model.patches import patched
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.context import Context
from kubectl_kruise.planner.kinds import plan
from kubectl_kruise.views.status.text import status_text
from kubectl_kruise.views.style import Style

_CONTEXT = Context(now=1_800_000_000)
_NEW_IMAGE = {"spec": {"template": {"spec": {"containers": containers(2)}}}}
_RUNS = 3
# Each as the number of workloads, and the pods of each.
_SIZES = {"50,000 pods": ((1, 5_000), (1, 50_000)), "1,000 workloads": ((100, 5), (1_000, 5))}


def _settled(workloads: int, replicas: int) -> Snapshot:
    playback = Playback((), _CONTEXT)
    created = [playback.store.create(CloneSet(cloneset(f"web{number}", replicas))) for number in range(workloads)]
    for _ in playback.play(lambda: created):
        pass
    return playback.snapshot


def _edited(workload: CloneSet) -> CloneSet:
    return CloneSet(patched(workload.raw, _NEW_IMAGE | {"metadata": {"generation": 2}}))


def _planning(snapshot: Snapshot) -> object:
    return [plan(_edited(workload), snapshot, _CONTEXT) for workload in snapshot.all(CloneSet)]


def _status(snapshot: Snapshot) -> object:
    return status_text(examine(snapshot.all(CloneSet), snapshot, _CONTEXT, 300), Style())


def _forecast(snapshot: Snapshot) -> object:
    return list(forecast([Change(each, _edited(each)) for each in snapshot.all(CloneSet)], snapshot, _CONTEXT))


_JOBS: dict[str, Callable[[Snapshot], object]] = {"Planning": _planning, "`status`": _status, "`plan`": _forecast}


def _measure(size: tuple[int, int]) -> dict[str, tuple[float, float]]:
    """For each job, its best CPU seconds and the peak of what it allocates, in MB."""
    # The commands run without the cycle collector too.
    gc.disable()
    snapshot, results = _settled(*size), {}
    for name, job in _JOBS.items():
        seconds: list[float] = []
        while len(seconds) < _RUNS and sum(seconds) < 10:
            began = time.process_time()
            job(snapshot)
            seconds.append(time.process_time() - began)
        tracemalloc.start()
        job(snapshot)
        results[name] = min(seconds), tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
    return results


def _in_own_process(size: tuple[int, int]) -> dict[str, tuple[float, float]]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, size).result()


def figures() -> list[Figure]:
    found = []
    for label, sizes in _SIZES.items():
        tenth, whole = map(_in_own_process, sizes)
        for job in _JOBS:
            for position, (what, unit) in enumerate((("time", "s"), ("memory", "MB"))):
                ours, peer = whole[job][position], tenth[job][position]
                found.append(Figure(f"{job} at {label}: {what}", ours, unit, 12, peer, "a tenth of the size"))
    return found
