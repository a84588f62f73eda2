"""How the CPU time of one DaemonSet pass grows with the number of nodes."""

import cProfile
import math
import time
from itertools import islice

from benchmarks.figures import Figure
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kinds.daemonset.view import AdvancedDaemonSet
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.resources import ADVANCED_DAEMONSETS, Json
from kubectl_kruise.simulate.playback import Playback

SMALL, LARGE = 500, 5000
_REPEATS = 15
_TAINT = {"key": "example.com/pool", "effect": "NoSchedule"}


def figures() -> list[Figure]:
    rollouts = {nodes: _mid_rollout(nodes) for nodes in (SMALL, LARGE)}
    # Taking turns gives both sizes the same machine, and neither a warm cache.
    rounds = [[_pass_milliseconds(*rollouts[nodes]) for nodes in (SMALL, LARGE)] for _ in range(_REPEATS)]
    small, large = map(min, zip(*rounds, strict=True))
    n_log_n = LARGE * math.log(LARGE) / (SMALL * math.log(SMALL))
    # Time also grows when the objects outgrow the processor's cache. The count of calls shows the algorithm alone.
    few, many = (_thousands_of_calls(*rollouts[nodes]) for nodes in (SMALL, LARGE))
    work = f"DaemonSet pass, {LARGE:,} nodes"
    return [
        Figure(work, large, "ms CPU", n_log_n, small, f"{SMALL} nodes"),
        Figure(work, many, "thousand calls", n_log_n, few, f"{SMALL} nodes"),
    ]


def _mid_rollout(nodes: int) -> tuple[Playback, AdvancedDaemonSet]:
    """A fifth of the nodes are updated, and the next pass replaces the pods of another tenth."""
    cluster = Playback(map(_node, range(nodes)), Context(now=0, kinds=KINDS))
    daemonset = cluster.store.create(AdvancedDaemonSet(_manifest("agent:1")))
    list(cluster.play(lambda: [daemonset]))
    daemonset = cluster.store.patch(cluster.store.current(daemonset) or daemonset, _manifest("agent:2"))
    *_, last = islice(cluster.play(lambda: [daemonset]), 5)
    if len(last.steps) != nodes // 10:
        raise RuntimeError(f"the pass to be timed has {len(last.steps)} steps, not {nodes // 10}")
    return cluster, daemonset


def _pass_milliseconds(cluster: Playback, daemonset: AdvancedDaemonSet) -> float:
    began = time.process_time()
    cluster.plan(daemonset)
    return (time.process_time() - began) * 1000


def _thousands_of_calls(cluster: Playback, daemonset: AdvancedDaemonSet) -> float:
    profile = cProfile.Profile()
    profile.runcall(cluster.plan, daemonset)
    return sum(entry.callcount for entry in profile.getstats()) / 1000


def _node(number: int) -> Node:
    metadata = {"name": f"node-{number}", "uid": f"node-{number}", "labels": {"kubernetes.io/os": "linux"}}
    status = {"conditions": [{"type": "Ready", "status": "True"}]}
    return Node({"metadata": metadata, "spec": {"taints": [_TAINT] if number % 2 else []}, "status": status})


def _manifest(image: str) -> Json:
    pod = {
        "containers": [{"name": "agent", "image": image}],
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "tolerations": [_TAINT | {"operator": "Exists"}],
    }
    spec = {
        "selector": {"matchLabels": {"app": "agent"}},
        "template": {"metadata": {"labels": {"app": "agent"}}, "spec": pod},
        "updateStrategy": {"rollingUpdate": {"maxUnavailable": "10%"}},
        "burstReplicas": "100%",
    }
    metadata = {"name": "agent", "namespace": "default"}
    return {"apiVersion": ADVANCED_DAEMONSETS.api_version, "kind": "DaemonSet", "metadata": metadata, "spec": spec}
