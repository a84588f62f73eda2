"""Pods that a budget keeps on a cordoned node."""

from collections.abc import Iterator
from dataclasses import replace

from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.eviction import Answer, demands_of, overlaps, refusal
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.drained import due_for_eviction
from kubectl_kruise.model.workload import Workload


def drain_blocked(facts: Facts) -> Iterator[Finding]:
    """A warning, since a cordon may have no drain behind it, and the workload itself is well."""
    if not (isinstance(facts.workload, Workload) or facts.workload.is_native):
        # Another kind has its pods through a workload, which tells of them.
        return
    cluster, pods = facts.cluster, due_for_eviction(facts.workload, facts.snapshot)
    held = (each for each in demands_of(pods, cluster) if each.answer(cluster) is Answer.NEVER)
    findings = [
        *overlaps(pods, facts.snapshot, Severity.WARNING),
        *(refusal(each, cluster, Severity.WARNING) for each in held),
    ]
    for finding in findings:
        nodes = sorted({pod.node_name for pod in pods if pod in finding.objects})
        forecast = Command(
            "See all that holds the drain up", commands.kubectl("", "kruise", "preflight", "drain", *nodes)
        )
        evidence = [f"{', '.join(nodes)} {'is' if len(nodes) == 1 else 'are'} cordoned", *finding.evidence]
        yield replace(finding, evidence=evidence, commands=[*finding.commands, forecast])
