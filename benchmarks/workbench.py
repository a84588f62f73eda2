"""What the benchmarks share: a sandbox, the plugin as installed, and a two-container CloneSet."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from kubectl_kruise.model.resources import Json
from kubectl_kruise.sandbox.control_plane import Sandbox

PLUGIN = str(Path(sys.executable).with_name("kubectl-kruise"))
NAMESPACE = "default"


@contextmanager
def fresh_sandbox(*, crds: bool = True) -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="kruise-bench-") as folder, Sandbox(Path(folder), crds=crds) as sandbox:
        yield sandbox


def environment(sandbox: Sandbox) -> dict[str, str]:
    return os.environ | {"KUBECONFIG": str(sandbox.kubeconfig), "KUBECACHEDIR": str(sandbox.state / "kubectl-cache")}


@contextmanager
def in_background(command: Sequence[str], sandbox: Sandbox) -> Iterator["subprocess.Popen[bytes]"]:
    with (sandbox.state / "controller.log").open("ab") as log:
        process = subprocess.Popen(command, env=environment(sandbox), stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def median_seconds(commands: Sequence[Sequence[str]], runs: int, env: dict[str, str]) -> list[float]:
    """Whole processes, taking turns so that all meet the same noise, after one run each to warm the caches."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(runs + 1):
        for command, samples in zip(commands, times, strict=True):
            began = time.perf_counter()
            subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)
            samples.append(time.perf_counter() - began)
    return [statistics.median(samples[1:]) for samples in times]


def containers(version: int) -> list[Json]:
    return [{"name": "app", "image": f"shop:{version}"}, {"name": "log", "image": "log:1"}]


def cloneset(name: str, replicas: int, version: int = 1) -> Json:
    return {
        "apiVersion": "apps.kruise.io/v1alpha1",
        "kind": "CloneSet",
        "metadata": {"name": name, "namespace": NAMESPACE},
        "spec": {
            "replicas": replicas,
            "selector": {"matchLabels": {"app": name}},
            "updateStrategy": {"type": "InPlaceIfPossible", "maxUnavailable": "20%"},
            "template": {"metadata": {"labels": {"app": name}}, "spec": {"containers": containers(version)}},
        },
    }
