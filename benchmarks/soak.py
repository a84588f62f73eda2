"""Churns workloads under a running `reconcile -A`, and samples its memory, threads and open files. Linux only.

python benchmarks/soak.py --minutes 20
"""

import argparse
import itertools
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter, deque
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import Conflict, NotFound
from kubectl_kruise.model.resources import CLONESETS, NAMESPACES, PODS, Json, Resource
from kubectl_kruise.sandbox.control_plane import Sandbox

LABEL = "soak"
NAMESPACE_COUNT = 8
WORKLOAD_COUNT = 6
SAMPLE_SECONDS = 30
# Allocators and caches fill up at first, so growth is measured from the end of this share of the run.
WARM_UP_SHARE = 0.25
MOST_GROWTH = 0.10
PVC = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


class Sample(NamedTuple):
    megabytes: float
    threads: int
    files: int


def sample(pid: int) -> Sample:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    files = sum(1 for _ in Path(f"/proc/{pid}/fd").iterdir())
    return Sample(int(status["VmRSS"].split()[0]) / 1024, int(status["Threads"]), files)


class Churn:
    """Workloads scale, roll out, lose pods, and give way to ones of a new name in another namespace."""

    def __init__(self, client: Client) -> None:
        self.done: Counter[str] = Counter()
        self._client = client
        self._random = random.Random(0)
        self._serial = itertools.count()
        self._namespaces = [f"{LABEL}-{number}" for number in range(NAMESPACE_COUNT)]
        self._workloads: deque[tuple[str, str]] = deque()
        for namespace in self._namespaces:
            client.create(NAMESPACES, None, {"metadata": {"name": namespace}})
        for _ in range(WORKLOAD_COUNT):
            self._add()

    def step(self) -> None:
        change = self._random.choice([self.scale, self.roll_out, self.evict, self.replace])
        with suppress(NotFound, Conflict):
            change(*self._random.choice(self._workloads))
            self.done[change.__name__] += 1

    def scale(self, namespace: str, name: str) -> None:
        self._client.patch(CLONESETS, namespace, name, {"spec": {"replicas": self._random.randint(1, 4)}})

    def roll_out(self, namespace: str, name: str) -> None:
        self._client.patch(CLONESETS, namespace, name, {"spec": {"template": {"spec": self._pod_spec()}}})

    def evict(self, namespace: str, name: str) -> None:
        for pod in self._client.list(PODS, namespace, selector=f"app={name}").items[:1]:
            self._delete(PODS, namespace, pod["metadata"]["name"])

    def replace(self, namespace: str, name: str) -> None:
        self._workloads.remove((namespace, name))
        self._delete(CLONESETS, namespace, name)
        self._add()

    def _add(self) -> None:
        namespace, name = self._random.choice(self._namespaces), f"web-{next(self._serial)}"
        spec = {
            "replicas": 2,
            "revisionHistoryLimit": 2,
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": self._pod_spec()},
            "updateStrategy": {"type": self._random.choice(["ReCreate", "InPlaceIfPossible"])},
            "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": PVC}],
        }
        header = {"apiVersion": CLONESETS.api_version, "kind": CLONESETS.kind}
        metadata = {"name": name, "labels": {LABEL: "true"}}
        self._client.create(CLONESETS, namespace, {**header, "metadata": metadata, "spec": spec})
        self._workloads.append((namespace, name))

    def _pod_spec(self) -> Json:
        return {"containers": [{"name": "app", "image": f"shop:{next(self._serial)}"}]}

    def _delete(self, resource: Resource, namespace: str, name: str) -> None:
        if found := self._client.get(resource, namespace, name):
            self._client.delete(resource, namespace, name, uid=found["metadata"]["uid"])


def soak(sandbox: Sandbox, log: Path, minutes: float, changes_a_minute: float) -> bool:
    churn = Churn(sandbox.client())
    samples: list[Sample] = []
    command = [sys.executable, "-m", "kubectl_kruise", "reconcile", "-A", "-l", LABEL]
    environment = {**os.environ, "KUBECONFIG": str(sandbox.kubeconfig)}
    with log.open("w") as output, subprocess.Popen(command, env=environment, stdout=output) as loop:
        try:
            began = time.monotonic()
            while (elapsed := time.monotonic() - began) < 60 * minutes and loop.poll() is None:
                if elapsed >= SAMPLE_SECONDS * (len(samples) + 1):
                    samples.append(sample(loop.pid))
                    megabytes, threads, files = samples[-1]
                    print(f"{elapsed:5.0f}s  {megabytes:.1f} MiB  {threads} threads  {files} files", flush=True)
                churn.step()
                time.sleep(60 / changes_a_minute)
            if loop.poll() is not None:
                sys.exit(f"the loop ended with status {loop.returncode}")
            samples.append(sample(loop.pid))
        finally:
            loop.terminate()
    sizes = [each.megabytes for each in samples]
    warm = sizes[int(WARM_UP_SHARE * len(sizes))]
    print(f"{churn.done.total()} changes {dict(churn.done)}; the loop logged {log.read_bytes().count(10)} lines")
    print(f"RSS in MiB: first {sizes[0]:.1f}, warm {warm:.1f}, last {sizes[-1]:.1f}, peak {max(sizes):.1f}")
    return sizes[-1] <= warm * (1 + MOST_GROWTH)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--changes-a-minute", type=float, default=30)
    parser.add_argument("--sandbox", type=Path, help="the folder of a running sandbox, to use in place of a new one")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        sandbox = Sandbox(options.sandbox or folder / "sandbox", crds=True)
        if not options.sandbox:
            stack.enter_context(sandbox)
        if not soak(sandbox, folder / "log", options.minutes, options.changes_a_minute):
            sys.exit(f"memory grew by more than {MOST_GROWTH:.0%} after the warm-up")


if __name__ == "__main__":
    main()
