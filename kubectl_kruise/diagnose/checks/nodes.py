"""Nodes that are not ready, each with all the workloads that it harms."""

from collections.abc import Iterator, Sequence

from kubectl_kruise.common.text import counted, some_of
from kubectl_kruise.common.times import parse_time
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.causes.cause import Reason
from kubectl_kruise.diagnose.causes.remedies import ADVICE
from kubectl_kruise.diagnose.checks import terminating
from kubectl_kruise.diagnose.cluster_facts import ClusterFacts
from kubectl_kruise.diagnose.diagnosis import cause_for, describe_node
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod

NODE_NOT_READY = "node-not-ready"


def node_not_ready(cluster: ClusterFacts, all_facts: Sequence[Facts]) -> Iterator[Finding]:
    harmed: dict[Node, dict[Facts, list[Pod]]] = {}
    for facts in all_facts:
        for pod in facts.owned:
            node = cluster.snapshot.get(Node, "", pod.node_name)
            if node and not (node.is_ready or pod.is_finished or (pod.has_ready_condition and not pod.is_deleting)):
                harmed.setdefault(node, {}).setdefault(facts, []).append(pod)
    for node, victims in sorted(harmed.items(), key=lambda entry: entry[0].name):
        (first, pods), *others = victims.items()
        # terminating-node-lost says all that there is to say of these.
        is_told = not others and first.kind.planner and set(pods) <= set(terminating.overdue(first))
        if not is_told and (_is_lost(node, cluster) or any(facts.has_no_pod_available for facts in victims)):
            yield _finding(node, victims)


def _is_lost(node: Node, cluster: ClusterFacts) -> bool:
    """Kubernetes has waited before it says Unknown. A node that says False may only be starting."""
    condition = node.ready_condition
    since = parse_time(condition.get("lastTransitionTime")) or node.created_at
    return condition.get("status") == "Unknown" or since is None or cluster.is_overdue(since)


def _finding(node: Node, victims: dict[Facts, list[Pod]]) -> Finding:
    pods, first = [pod for group in victims.values() for pod in group], next(iter(victims))
    cause = cause_for(first, pods[0])
    names = [repr(each.workload) for each in victims]
    down = [repr(each.workload) for each in victims if each.has_no_pod_available]
    on_node = f"--field-selector=spec.nodeName={node.name}"
    return Finding(
        NODE_NOT_READY,
        Severity.ERROR,
        f"{describe_node(first, node.name)}, with {counted(len(pods), 'pod')} of {some_of(names)}",
        [node, *(each.workload for each in victims), *pods],
        f"{ADVICE[Reason.NODE_SHUT_DOWN if cause.reason is Reason.NODE_SHUT_DOWN else Reason.NODE_NOT_READY]} "
        "Do not delete its pods: they would only hang in Terminating.",
        [f"no pod is available in {some_of(down)}" if down else "", *cause.evidence],
        [
            commands.describe(node, "See what became of the node"),
            Command("See all its pods", commands.kubectl("", "get", "pods", "-A", on_node)),
        ],
    )
