"""One cause is told once, however many workloads it harms."""

import re
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from kubectl_kruise.diagnose.causes.cause import Reason
from kubectl_kruise.diagnose.checks.nodes import NODE_NOT_READY
from kubectl_kruise.diagnose.commands import see_change
from kubectl_kruise.diagnose.diagnosis import cause_for
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.diagnose.report import Report, WorkloadReport
from kubectl_kruise.kind_api.finding import Finding, Severity
from kubectl_kruise.kind_api.owner import Part
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.pod import Pod

# What follows from a lost node, if all the pods that it names are there.
_EFFECTS_OF_A_LOST_NODE = ("terminating-node-lost", "budget-spent-elsewhere", "pod-name-held", "ordinal-blocked")
_EFFECTS_OF_A_SUBSET = ("new-pods-unhealthy", "budget-used-up")
_QUOTA = re.compile(r"(?:exceeded|failed) quota: ([a-z0-9.-]+)")


class SharedCause(NamedTuple):
    # That of the cluster, or else the worst of those that it stands for.
    finding: Finding
    # The object that `finding` speaks of. None for the cluster.
    example: WorkloadReport | None
    harmed: dict[WorkloadReport, list[Finding]]


def shared_causes(report: Report) -> list[SharedCause]:
    """The cluster's findings, and those that several objects have for one reason. Errors come first."""
    causes = [SharedCause(finding, None, {}) for finding in report.findings]
    lost = {item: each for each in causes if each.finding.code == NODE_NOT_READY for item in each.finding.objects}
    groups: dict[Hashable, dict[WorkloadReport, list[Finding]]] = {}
    for each in report.objects:
        for finding in each.findings:
            pods = [item for item in finding.objects if isinstance(item, Pod)]
            if finding.code in _EFFECTS_OF_A_LOST_NODE and pods and all(pod in lost for pod in pods):
                lost[pods[0]].harmed.setdefault(each, []).append(finding)
            elif key := _key(each.facts, finding, pods):
                groups.setdefault((finding.code, key), {}).setdefault(each, []).append(finding)
    for harmed in (group for group in groups.values() if sum(not each.facts.kind.acts_on for each in group) > 1):
        example = min(harmed, key=lambda each: not harmed[each][0].is_error)
        causes.append(SharedCause(harmed[example][0], example, harmed))
    return sorted(causes, key=lambda each: list(Severity).index(each.finding.severity))


def effects_of_subsets(report: Report) -> Iterator[Finding]:
    """Those that only repeat that a subset's pods have no node. One that blames the template says more."""
    causes = (finding for finding in report.all_findings if finding.code == "subset-unschedulable")
    waiting = {item for finding in causes for item in finding.objects}
    for each in report.objects:
        for finding in (finding for finding in each.findings if finding.code in _EFFECTS_OF_A_SUBSET):
            pods = {item for item in finding.objects if isinstance(item, Pod)}
            is_placed_by_rule = all(cause_for(each.facts, pod).reason is Reason.AFFINITY for pod in pods & waiting)
            is_blamed = any(way.restarts or way == see_change(each.workload) for way in finding.commands)
            if pods and pods <= waiting and is_placed_by_rule and not is_blamed:
                yield finding


def _key(facts: Facts, finding: Finding, pods: list[Pod]) -> Hashable:
    if finding.code == "new-pods-unhealthy":
        causes = [cause_for(facts, pod) for pod in pods]
        injector = facts.owner_of(Part.CONTAINER, causes[0].container) if causes[0].container else None
        if injector and injector != facts.owner_of(Part.TEMPLATE):
            return injector.name, causes[0].reason
        return frozenset(cause.key for cause in causes)
    if finding.code == "create-rejected" and (quota := _QUOTA.search(finding.message)):
        return facts.workload.namespace, quota[1]
    # Such as a SidecarSet, which several workloads may have in common.
    actors = (
        item for item in finding.objects if isinstance(item, Managed) and facts.cluster.context.kinds.of(item).acts_on
    )
    return next(actors, None)
