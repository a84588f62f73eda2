"""Whether time and memory grow in step with size: each job at one size, and at a tenth of it.

A measurement is a process of its own, which decodes its objects as a command does, and only then does the job, once.
"""

import gc
import multiprocessing
import statistics
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import orjson

from benchmarks.figures import Figure
from benchmarks.workbench import cloneset, containers
from kubectl_kruise.common.patches import patched
from kubectl_kruise.diagnose.report import examine
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.planning import plan
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.render.status.text import status_text
from kubectl_kruise.render.style import Style
from kubectl_kruise.simulate.forecast import Change, forecast
from kubectl_kruise.simulate.playback import Playback

Result = TypeVar("Result")


class Size(NamedTuple):
    workloads: int
    replicas: int


class Job(NamedTuple):
    name: str
    run: Callable[[Snapshot], object]
    rounds: int


_CONTEXT = Context(now=1_800_000_000, kinds=KINDS)
_NEW_IMAGE = {"spec": {"template": {"spec": {"containers": containers(2)}}}}
_VIEWS = (CloneSet, Revision, Pod)
_SIZES = {"50,000 pods": (Size(1, 5_000), Size(1, 50_000)), "1,000 workloads": (Size(100, 5), Size(1_000, 5))}
_MOST_GROWTH = 12


def _edited(workload: CloneSet, patch: Json = _NEW_IMAGE) -> CloneSet:
    return CloneSet(patched(workload.raw, patch | {"metadata": {"generation": 2}}))


def _planning(snapshot: Snapshot) -> object:
    return [plan(_edited(workload), snapshot, _CONTEXT) for workload in snapshot.all(CloneSet)]


def _status(snapshot: Snapshot) -> object:
    return status_text(examine(snapshot.all(CloneSet), snapshot, _CONTEXT, 300), Style())


def _forecast(snapshot: Snapshot) -> object:
    return list(forecast([Change(each, _edited(each)) for each in snapshot.all(CloneSet)], snapshot, _CONTEXT))


def _forecast_of_one_more_pod(snapshot: Snapshot) -> object:
    """Here every pod is up to date, where after a new image none is."""
    workloads = snapshot.all(CloneSet)
    changes = [Change(each, _edited(each, {"spec": {"replicas": each.spec["replicas"] + 1}})) for each in workloads]
    return list(forecast(changes, snapshot, _CONTEXT))


_JOBS = (
    Job("Planning", _planning, rounds=7),
    Job("`status`", _status, rounds=7),
    Job("`plan` of an image", _forecast, rounds=3),
    Job("`plan` of a scale-out", _forecast_of_one_more_pod, rounds=3),
)


def figures() -> list[Figure]:
    found = []
    with tempfile.TemporaryDirectory(prefix="kruise-bench-") as folder:
        for label, sizes in _SIZES.items():
            paths = [_in_own_process(_save_settled, size, Path(folder)) for size in sizes]
            for job in _JOBS:
                # Taking turns gives both sizes the same machine.
                rounds = [[_in_own_process(_cpu_seconds, job, path) for path in paths] for _ in range(job.rounds)]
                seconds = map(statistics.median, zip(*rounds, strict=True))
                megabytes = (_in_own_process(_peak_megabytes, job, path) for path in paths)
                found += [_figure(f"{job.name} at {label}: time", seconds, "s")]
                found += [_figure(f"{job.name} at {label}: memory", megabytes, "MB")]
    return found


def _figure(work: str, by_size: Iterable[float], unit: str) -> Figure:
    tenth, whole = by_size
    return Figure(work, whole, unit, _MOST_GROWTH, tenth, "a tenth of the size")


def _in_own_process(function: Callable[..., Result], *arguments: Any) -> Result:
    # The commands run without the cycle collector too.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=gc.disable) as pool:
        return pool.submit(function, *arguments).result()


def _save_settled(size: Size, folder: Path) -> Path:
    playback = Playback((), _CONTEXT)
    manifests = (cloneset(f"web{number}", size.replicas) for number in range(size.workloads))
    created = [playback.store.create(CloneSet(manifest)) for manifest in manifests]
    for _ in playback.play(lambda: created):
        pass
    # Each kind by name, as the API server lists them.
    lists = [sorted(playback.snapshot.all(view), key=lambda item: item.name) for view in _VIEWS]
    path = folder / f"{size.workloads}x{size.replicas}.json"
    path.write_bytes(orjson.dumps([[item.raw for item in items] for items in lists]))
    return path


def _decoded(path: Path) -> Snapshot:
    lists = orjson.loads(path.read_bytes())
    return Snapshot(view(raw) for view, items in zip(_VIEWS, lists, strict=True) for raw in items)


def _cpu_seconds(job: Job, path: Path) -> float:
    snapshot = _decoded(path)
    began = time.process_time()
    job.run(snapshot)
    return time.process_time() - began


def _peak_megabytes(job: Job, path: Path) -> float:
    snapshot = _decoded(path)
    tracemalloc.start()
    job.run(snapshot)
    return tracemalloc.get_traced_memory()[1] / 1e6
