"""Forecasts of a rollout that takes one pod at a time: `plan` on a dump, and the PVC warning ahead of `set image`."""

import os
import resource
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import orjson

from benchmarks.figures import Figure
from benchmarks.workbench import NAMESPACE, PLUGIN, cloneset, containers, environment, fresh_sandbox, median_seconds
from kubectl_kruise.common.patches import patched
from kubectl_kruise.formats.dump.header import Header
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.objects import LAST_APPLIED_ANNOTATION
from kubectl_kruise.model.resources import ADVANCED_STATEFULSETS, CLONESETS, NAMESPACES, Json
from kubectl_kruise.simulate.playback import Playback
from kubectl_kruise.source.forecast import workload_view
from kubectl_kruise.source.from_dump import stored_views

PODS, MANY_PODS = 400, 5000
_CONTEXT = Context(now=1_800_000_000, kinds=KINDS, manager=Manager(is_inspected=True))
_NEW_IMAGE = {"spec": {"template": {"spec": {"containers": containers(2)}}}}
_PVC = {
    "metadata": {"name": "data"},
    "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
}
_KINDS = {"CloneSet": "CloneSet", "DaemonSet": "DaemonSet", "StatefulSet": "OrderedReady StatefulSet"}
_WAYS = {False: "recreated", True: "in place"}


def figures() -> list[Figure]:
    return [*plan_figures(), *warning_figures()]


def plan_figures() -> list[Figure]:
    found = []
    with tempfile.TemporaryDirectory(prefix="kruise-bench-") as folder:
        for kind, title in _KINDS.items():
            seconds = {}
            for in_place, way in _WAYS.items():
                plan, status = _cpu_seconds(commands_on_dump(kind, PODS, Path(folder), in_place=in_place), runs=3)
                found.append(Figure(f"`plan`, {title} of {PODS}, {way}", plan, "s CPU", 4, status, "`status`"))
                seconds[in_place] = plan
            [many] = _cpu_seconds(commands_on_dump(kind, MANY_PODS, Path(folder), in_place=False)[:1], runs=1)
            work = f"`plan`, {title} of {MANY_PODS:,}, recreated"
            found.append(Figure(work, many, "s CPU", MANY_PODS / PODS, seconds[False], f"{PODS} pods"))
    return found


def warning_figures() -> list[Figure]:
    """The peer is the same edit of a workload that has no PVCs to warn of."""
    cases = {
        "CloneSet, all PVCs lost": (CLONESETS, "cloneset", _manifest("CloneSet", PODS, in_place=False)),
        "CloneSet, in place": (CLONESETS, "cloneset", _manifest("CloneSet", PODS, in_place=True)),
        "StatefulSet": (ADVANCED_STATEFULSETS, "asts", _parallel(_manifest("StatefulSet", PODS, in_place=False))),
    }
    commands = []
    with fresh_sandbox() as sandbox:
        client, env = sandbox.client(), environment(sandbox)
        bare = (CLONESETS, "cloneset", cloneset("web", 0))
        for number, (kind, word, manifest) in enumerate([*cases.values(), bare]):
            namespace = f"case-{number}"
            client.create(NAMESPACES, None, {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})
            client.create(kind, namespace, patched(manifest, {"metadata": {"namespace": namespace}}))
            commands.append([PLUGIN, "set", "image", f"{word}/web", "app=shop:2", "-n", namespace, "--dry-run=server"])
        settle = [PLUGIN, "reconcile", "-A", "--until-settled", "--timeout=10m"]
        subprocess.run(settle, env=env, check=True, stdout=subprocess.DEVNULL)
        *warned, peer = median_seconds(commands, 7, env)
    return [
        Figure(f"`set image` on {PODS} pods with PVCs: {title}", seconds, "s", 2, peer, "with no PVCs")
        for title, seconds in zip(cases, warned, strict=True)
    ]


def commands_on_dump(kind: str, pods: int, folder: Path, *, in_place: bool) -> list[list[str]]:
    """`plan` of a new image, and `status`. The dump is JSON, in which `status` has the least to do."""
    manifest = _manifest(kind, pods, in_place=in_place)
    view = workload_view(manifest, KINDS)
    assert view
    cluster = Playback(map(_node, range(pods if view.follows_nodes else 20)), _CONTEXT)
    applied = patched(
        manifest, {"metadata": {"annotations": {LAST_APPLIED_ANNOTATION: orjson.dumps(manifest).decode()}}}
    )
    workload = cluster.store.create(view(_parallel(applied) if kind == "StatefulSet" else applied))
    list(cluster.play(lambda: [workload]))
    if kind == "StatefulSet":
        cluster.store.patch(cluster.store.current(workload) or workload, {"spec": {"podManagementPolicy": None}})
        list(cluster.play(lambda: [workload]))
    read = tuple(each.resource.full_name for each in stored_views(KINDS))
    header = Header(cluster.store.now, _CONTEXT.manager, _CONTEXT.server_version, is_masked=False, read=read)
    dump, change = folder / "dump.json", folder / "new.json"
    dump.write_bytes(orjson.dumps(header.around([item.raw for item in cluster.snapshot])))
    change.write_bytes(orjson.dumps(patched(manifest, _NEW_IMAGE)))
    return [[PLUGIN, "plan", "-f", str(change), "--state", str(dump)], [PLUGIN, "status", "-f", str(dump)]]


def _cpu_seconds(commands: Sequence[Sequence[str]], runs: int) -> list[float]:
    """Whole processes, taking turns."""

    def spent(command: Sequence[str]) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(command, env=os.environ | {"KUBECONFIG": os.devnull}, check=True, stdout=subprocess.DEVNULL)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    rounds = [[spent(command) for command in commands] for _ in range(runs)]
    return [statistics.median(samples) for samples in zip(*rounds, strict=True)]


def _manifest(kind: str, pods: int, *, in_place: bool) -> Json:
    policy = "InPlaceIfPossible" if in_place else None
    gates = {"template": {"spec": {"readinessGates": [{"conditionType": "InPlaceUpdateReady"}]}}} if in_place else {}
    specs: dict[str, Json] = {
        "CloneSet": {"updateStrategy": {"type": policy, "maxUnavailable": 1}, "volumeClaimTemplates": [_PVC]},
        "DaemonSet": {"replicas": None, "updateStrategy": {"rollingUpdate": {"rollingUpdateType": policy}}},
        "StatefulSet": {
            "serviceName": "web",
            "updateStrategy": {"rollingUpdate": {"podUpdatePolicy": policy}},
            "volumeClaimTemplates": [_PVC],
            **gates,
        },
    }
    version = "apps.kruise.io/v1beta1" if kind == "StatefulSet" else "apps.kruise.io/v1alpha1"
    base = patched(cloneset("web", pods), {"apiVersion": version, "kind": kind, "spec": {"updateStrategy": None}})
    manifest: Json = patched(base, {"metadata": {"namespace": NAMESPACE}, "spec": specs[kind]})
    return manifest


def _parallel(manifest: Json) -> Json:
    """So that its pods start together."""
    return manifest | {"spec": manifest["spec"] | {"podManagementPolicy": "Parallel"}}


def _node(number: int) -> Node:
    metadata = {"name": f"node-{number}", "uid": f"node-{number}"}
    status = {"conditions": [{"type": "Ready", "status": "True"}]}
    return Node({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": status})
