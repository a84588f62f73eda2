"""Whole commands, far from the cluster: their sequential round trips, and the bytes that they receive."""

import itertools
import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import NamedTuple

from benchmarks import estate
from benchmarks.figures import Figure
from benchmarks.relay import DELAY, Relay, Traffic
from benchmarks.workbench import PLUGIN, environment, fresh_sandbox
from kubectl_kruise.kube.watch import Watch
from kubectl_kruise.model.resources import CLONESETS, Json
from kubectl_kruise.sandbox.control_plane import Sandbox

_RUNS = 3
_OTHER_PODS = 3000
_NAMESPACE = "team-0"
_SET_IMAGE = "kruise set image cloneset/web-0 app=shop:{n}"
_PAUSE = "kruise rollout pause cloneset/web-0"
_RESUME = 'kubectl patch cloneset web-0 --type=merge --patch={{"spec":{{"updateStrategy":{{"paused":false}}}}}}'


class Run(NamedTuple):
    traffic: Traffic
    seconds: float
    ended_at: float


class FarCluster:
    """A sandbox behind the relay. Its address stays the same, as caches on disk go by it."""

    def __init__(self, sandbox: Sandbox, relay: Relay) -> None:
        self.sandbox, self.client, self._relay = sandbox, sandbox.client(), relay
        kubeconfig = sandbox.write_kubeconfig(sandbox.state / "far", namespace=_NAMESPACE, server=relay.url)
        self._env = environment(sandbox) | {"KUBECONFIG": str(kubeconfig)}
        self._numbers = itertools.count(2)

    def run(self, line: str) -> Run:
        """`{n}` is a new number in each run, so that an edit always changes something."""
        program, *words = line.format(n=next(self._numbers)).split()
        path = PLUGIN if program == "kruise" else str(self.sandbox.bin / program)
        self._relay.traffic = Traffic()
        began = time.monotonic()
        ended = subprocess.run([path, *words], env=self._env, capture_output=True, text=True, check=False)
        run = Run(replace(self._relay.traffic), time.monotonic() - began, time.monotonic())
        if ended.returncode:
            raise RuntimeError(f"{line} failed: {ended.stderr}")
        # What is still on its way belongs to no run.
        time.sleep(2 * DELAY)
        return run

    def median(self, line: str, before_each: str = "") -> Run:
        """After one run that warms the caches."""
        runs = []
        for _ in range(_RUNS + 1):
            if before_each:
                self.run(before_each)
            runs.append(self.run(line))
        return sorted(runs[1:], key=lambda run: (run.traffic.round_trips, run.seconds))[_RUNS // 2]

    def manifest(self, name: str, items: list[Json]) -> str:
        path = self.sandbox.state / f"{name}.json"
        path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
        return str(path)


@contextmanager
def _far_cluster(workloads: list[Json]) -> Iterator[FarCluster]:
    with fresh_sandbox() as sandbox, closing(Relay(sandbox.server)) as relay:
        far = FarCluster(sandbox, relay)
        estate.install_kruise(far.client)
        estate.create_all(far.client, CLONESETS, workloads)
        estate.reconcile(environment(sandbox))
        yield far


def _round_trips(work: str, run: Run, limit: int) -> Figure:
    return Figure(work, run.traffic.round_trips, "round trips", limit, seconds=run.seconds)


def figures() -> list[Figure]:
    workloads = estate.workloads(60, 20)
    with _far_cluster(workloads) as far:
        idle = far.median("kruise reconcile --once")
        estate.break_image(far.client, workloads[20])
        estate.reconcile(environment(far.sandbox), "--once")
        estate.set_controllers_live(far.client, True)
        changed = estate.workloads(60, 20, "shop:2")
        one, every = far.manifest("one", changed[:1]), far.manifest("every", changed)
        return [
            _round_trips("`kubectl get pods`, to check the count", far.median("kubectl get pods"), 3),
            _round_trips("`status NAME`, healthy", far.median("kruise status web-0"), 7),
            _round_trips("`status NAME`, stuck", far.median("kruise status web-20"), 9),
            _round_trips("`status -A`, 60 workloads in 20 namespaces", far.median("kruise status -A"), 10),
            _round_trips("`plan` of one workload", far.median(f"kruise plan -f {one}"), 8),
            _round_trips("`plan` of those 60", far.median(f"kruise plan -f {every}"), 20),
            _round_trips("`set image`", far.median(_SET_IMAGE), 8),
            _round_trips("`rollout pause`", far.median(_PAUSE, _RESUME), 8),
            _round_trips("`reconcile --once` with nothing to do", idle, 12),
        ]


def byte_figures() -> list[Figure]:
    with _far_cluster(estate.workloads(1, 1)) as far:
        estate.set_controllers_live(far.client, True)
        commands = {
            "plan": (f"kruise plan -f {far.manifest('one', estate.workloads(1, 1, 'shop:next'))}", ""),
            "history": ("kruise history web-0", ""),
            "set image": (_SET_IMAGE, ""),
            "rollout pause": (_PAUSE, _RESUME),
        }

        def kilobytes() -> list[float]:
            far.run(_RESUME)
            return [far.median(*each).traffic.bytes_received / 1000 for each in commands.values()]

        alone = kilobytes()
        estate.add_other_pods(far.client, _NAMESPACE, _OTHER_PODS)
        return [
            Figure(f"Bytes of `{name}` for 3 pods, among {_OTHER_PODS:,} others", crowded, "kB", 1.5, few, "among none")
            for name, crowded, few in zip(commands, kilobytes(), alone, strict=True)
        ]


def exit_figures() -> list[Figure]:
    """Here the round trips are time over the delay, so they include the time that the command computes."""
    workloads = estate.workloads(200, 50, replicas=2)
    with _far_cluster(workloads) as far:
        for each in workloads[:150]:
            estate.break_image(far.client, each)
        written_at = [0.0]
        watch = Watch(far.client, CLONESETS, None, lambda _: written_at.append(time.monotonic()))
        watch.start()
        run = far.run("kruise reconcile --once -A")
        watch.stop()
    work = "`reconcile --once -A`, 200 workloads, 150 on a bad image: from its last write to its exit"
    after = run.ended_at - written_at[-1]
    return [Figure(work, round(after / DELAY), "round trips", 20, seconds=after)]
