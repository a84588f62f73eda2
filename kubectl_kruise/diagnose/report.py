"""The way in: examine workloads, and get a verdict and findings for each."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cache, cached_property, partial

from kubectl_kruise.common.text import name_all
from kubectl_kruise.diagnose.checks import (
    CLUSTER_CHECKS,
    NEED_A_SECOND_READ,
    checks_for,
    conversion,
    terminating,
)
from kubectl_kruise.diagnose.cluster_facts import DEFAULT_STUCK_AFTER, ClusterFacts
from kubectl_kruise.diagnose.diagnosis import is_late, is_stranded
from kubectl_kruise.diagnose.dropped_fields import dropped_from
from kubectl_kruise.diagnose.facts import Facts, WorkloadFacts
from kubectl_kruise.diagnose.inventory import Inventory, take_inventory
from kubectl_kruise.diagnose.leaders import is_unattended
from kubectl_kruise.diagnose.reported import Reported, reported_counts
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.finding import Finding, Severity
from kubectl_kruise.kind_api.planning import plan
from kubectl_kruise.kinds.batchrelease.progress import Progress, progress_of
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.plan import Cause, ReplicaStatus, are_all_holds

# Findings that one read cannot prove, each as a workload's UID and a code.
Doubts = frozenset[tuple[str, str]]


class Verdict(Enum):
    HEALTHY = "Healthy"
    PROGRESSING = "Progressing"
    HELD = "Held"
    DEGRADED = "Degraded"
    STUCK = "Stuck"
    INVALID = "Invalid"
    DELETING = "Deleting"
    UNKNOWN = "Unknown"


@dataclass(frozen=True)
class WorkloadReport:
    facts: Facts
    verdict: Verdict
    findings: tuple[Finding, ...]
    # What the planner waits for, where no finding says it better.
    waits: tuple[str, ...]
    notices: tuple[str, ...]
    doubts: Doubts

    @property
    def workload(self) -> Managed:
        return self.facts.workload

    @property
    def replica_status(self) -> ReplicaStatus | None:
        return self.facts.plan.replica_status if self.facts.cluster.knows(Pod) else None

    @property
    def reported(self) -> Reported | None:
        """The controller's own counts, where the pods are unknown."""
        return None if self.facts.cluster.knows(Pod) else reported_counts(self.workload)

    @property
    def is_at_rest(self) -> bool:
        return self.facts.plan.is_settled and not (self.findings or self.facts.plan.waits)

    @cached_property
    def release(self) -> Progress | None:
        return progress_of(self.workload, self.facts.snapshot) if self.facts.cluster.knows(Pod) else None

    @cached_property
    def inventory(self) -> Inventory:
        return take_inventory(self.facts)


@dataclass(frozen=True)
class Report:
    workloads: tuple[WorkloadReport, ...]
    # Those that concern the cluster.
    findings: tuple[Finding, ...]
    # Why each kind of evidence could not be read, by the name of its resource.
    unknown: dict[str, str]
    now: float

    @property
    def all_findings(self) -> list[Finding]:
        return [*self.findings, *(finding for each in self.workloads for finding in each.findings)]

    @property
    def distinct_findings(self) -> list[Finding]:
        """A release and its workload both report what concerns the two. This has it once."""
        first: dict[object, Finding] = {}
        for finding in self.all_findings:
            first.setdefault((finding.code, finding.summary, finding.objects), finding)
        return [*first.values()]

    @property
    def doubts(self) -> Doubts:
        return frozenset(doubt for each in self.workloads for doubt in each.doubts)

    @property
    def has_errors(self) -> bool:
        return any(finding.is_error for finding in self.all_findings)


def examine(
    workloads: Sequence[Managed],
    snapshot: Snapshot,
    context: Context,
    stuck_after: float = DEFAULT_STUCK_AFTER,
    *,
    confirmed: Doubts | None = None,
) -> Report:
    """With `confirmed`, the `doubts` of an earlier report, a doubtful finding is given only if it was there too."""
    cluster = ClusterFacts(snapshot, context, stuck_after)
    cluster.explain = cache(partial(_explain, cluster))
    all_facts = [_facts_of(cluster, workload) for workload in workloads]
    shared = [finding for check in CLUSTER_CHECKS for finding in check(all_facts)] if all_facts else []
    # This one may be the very reason that there are no workloads.
    shared += conversion.webhook_down(snapshot, context)
    blocked = {item for finding in shared if finding.is_error for item in finding.objects}
    reports = tuple(_report_on(facts, blocked, confirmed) for facts in all_facts)
    unknown = {view.resource.full_name: why for view, why in snapshot.unknown.items()}
    return Report(reports, tuple(shared), dict(sorted(unknown.items())), context.now)


def _facts_of(cluster: ClusterFacts, workload: Managed) -> Facts:
    cluster = cluster.in_namespace(workload.namespace)
    planned = plan(workload, cluster.snapshot, cluster.context)
    if planned.replica_status and isinstance(workload, Workload):
        return WorkloadFacts(cluster, planned, planned.replica_status)
    return Facts(cluster, planned)


def _explain(cluster: ClusterFacts, workload: Managed) -> tuple[Facts, list[Finding]]:
    facts = _facts_of(cluster, workload)
    checks = (check for check in checks_for(facts) if not (check.is_consequence or check.is_fallback))
    return facts, [finding for check in checks for finding in check.run(facts) if finding.is_error]


def _report_on(facts: Facts, blocked: Collection[Object], confirmed: Doubts | None) -> WorkloadReport:
    is_blocked = facts.workload in blocked and facts.is_owed_work
    checks = checks_for(facts, is_being_deleted=bool(facts.waits(Cause.BEING_DELETED)))
    found = {check: [*check.run(facts)] for check in checks if not check.is_fallback}
    if not (is_blocked or any(finding.is_error for each in found.values() for finding in each)):
        found |= {check: [*check.run(facts)] for check in checks if check.is_fallback}
    in_order = [finding for check in checks for finding in found.get(check, ())]
    doubts = frozenset((facts.workload.uid, each.code) for each in in_order if each.code in NEED_A_SECOND_READ)
    unproven = {code for _, code in doubts - confirmed} if confirmed is not None else set()
    in_order = [finding for finding in in_order if finding.code not in unproven]
    findings = tuple(sorted(in_order, key=lambda finding: list(Severity).index(finding.severity)))
    is_stuck = is_blocked or any(finding.is_error for finding in findings)
    waits = (wait.reason for wait in facts.plan.waits if not wait.cause.is_hold or wait.cause is Cause.PVC_IN_USE)
    return WorkloadReport(
        facts,
        _verdict(facts, is_stuck=is_stuck),
        findings,
        waits=() if is_stuck or not facts.cluster.knows(Pod) else tuple(waits),
        notices=tuple(_notices(facts, is_stuck=is_stuck)),
        doubts=doubts,
    )


def _verdict(facts: Facts, *, is_stuck: bool) -> Verdict:
    if facts.is_being_deleted:
        return Verdict.DELETING
    if facts.plan.invalid:
        return Verdict.INVALID
    if is_stuck:
        return Verdict.STUCK
    if not facts.cluster.knows(Pod) or terminating.unexplained(facts):
        return Verdict.UNKNOWN
    if isinstance(facts, WorkloadFacts) and any(is_late(facts, pod) for pod in facts.unavailable):
        return Verdict.DEGRADED
    if isinstance(facts, WorkloadFacts) and any(is_stranded(pod, facts.cluster) for pod in facts.owned):
        return Verdict.DEGRADED
    if _is_revision_a_guess(facts):
        return Verdict.UNKNOWN
    progress = progress_of(facts.workload, facts.snapshot)
    if (progress and progress.is_under_way) or facts.is_owed_work or not are_all_holds(facts.plan.waits):
        return Verdict.PROGRESSING
    if facts.waits(Cause.PARTITION, Cause.PAUSED, Cause.APPROVAL):
        return Verdict.HELD
    if isinstance(facts, WorkloadFacts):
        needed = (Revision, PVC) if facts.workload.pvc_templates else (Revision,)
        if not facts.cluster.knows(*needed):
            return Verdict.UNKNOWN
    return Verdict.HEALTHY


def _is_revision_a_guess(facts: Facts) -> bool:
    """Pods look old, but only by a hash that we made of the template, which may not be the controller's."""
    if not isinstance(facts, WorkloadFacts) or facts.cluster.knows(Revision) or not facts.cluster.knows(Pod):
        return False
    return bool(facts.old) and not facts.workload.stated_update_revision


def _notices(facts: Facts, *, is_stuck: bool) -> Iterator[str]:
    reasons = {wait.reason for wait in facts.plan.waits}
    yield from (notice.message for notice in facts.plan.notices if notice.message not in reasons)
    if _is_revision_a_guess(facts):
        yield "without its revisions or its status, it is unknown how many pods are updated"
    if isinstance(facts, WorkloadFacts) and not facts.workload.is_native:
        yield from dropped_from(facts.workload, facts.cluster.context.manager)
    if pods := terminating.unexplained(facts):
        lasting = facts.cluster.lasting(pods[0].deleted_at)
        yield f"{name_all('pod', pods)}: Terminating {lasting}; without the nodes, the cause is unknown"
    if not is_stuck and is_unattended(facts):
        yield "there is work to do, and no controller holds a Lease; 'kubectl kruise reconcile' can stand in"
