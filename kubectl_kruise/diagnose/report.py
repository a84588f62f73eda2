"""The way in: examine objects, and get a verdict and findings for each."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from kubectl_kruise.common.errors import MALFORMED, InvalidField
from kubectl_kruise.diagnose.checks import (
    CLUSTER_CHECKS,
    NEED_A_SECOND_READ,
    checks_for,
    control,
    conversion,
    ownership,
)
from kubectl_kruise.diagnose.checks.nodes import NODE_NOT_READY
from kubectl_kruise.diagnose.cluster_facts import DEFAULT_STUCK_AFTER, ClusterFacts
from kubectl_kruise.diagnose.facts import Facts, facts_of
from kubectl_kruise.diagnose.inventory import Inventory, take_inventory
from kubectl_kruise.diagnose.remedies import sent_to_owner
from kubectl_kruise.diagnose.reported import Reported, reported_counts
from kubectl_kruise.diagnose.summaries import summary_of
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.finding import Finding, Severity
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.kind_api.summary import Summary, Verdict
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.unknown import WhyUnknown
from kubectl_kruise.planner.plan import Cause, Plan, ReplicaStatus

# Findings that one read cannot prove, each as a workload's UID and a code.
Doubts = frozenset[tuple[str, str]]
_WELL = (Verdict.HEALTHY, Verdict.COMPLETED, Verdict.HELD, Verdict.PROGRESSING)


@dataclass(frozen=True, eq=False)
class WorkloadReport:
    """Of one object, of any kind."""

    facts: Facts
    summary: Summary
    findings: tuple[Finding, ...] = ()
    doubts: Doubts = frozenset()
    # False if a field of the wrong shape cut the examination short.
    is_complete: bool = True
    # False if it is shown only because it acts on a selected object, or is acted on by one.
    is_selected: bool = True

    @property
    def verdict(self) -> Verdict:
        return self.summary.verdict

    @property
    def workload(self) -> Managed:
        return self.facts.workload

    @property
    def replica_status(self) -> ReplicaStatus | None:
        return self.facts.plan.replica_status if self.facts.cluster.knows(Pod) else None

    @property
    def reported(self) -> Reported | None:
        """The controller's own counts, where the pods are unknown."""
        return reported_counts(self.workload) if self.summary.counts and self.summary.counts.are_reported else None

    @property
    def is_problem(self) -> bool:
        """Whether it is neither well, nor on its way, nor held on purpose."""
        return self.verdict not in _WELL or any(finding.severity is not Severity.INFO for finding in self.findings)

    @property
    def is_at_rest(self) -> bool:
        is_still = self.verdict in (Verdict.HEALTHY, Verdict.COMPLETED) or self.facts.kind.planner is not None
        return is_still and self.facts.plan.is_settled and not (self.findings or self.facts.plan.waits)

    @cached_property
    def inventory(self) -> Inventory:
        return take_inventory(self.facts) if self.is_complete and self.facts.kind.planner else Inventory([], [], [], [])


@dataclass(frozen=True)
class Report:
    # Each object once. One that acts on a workload comes right after it.
    objects: tuple[WorkloadReport, ...]
    # Those that concern the cluster.
    findings: tuple[Finding, ...]
    # Why each kind of evidence could not be read, by the name of its resource.
    unknown: dict[str, WhyUnknown]
    now: float

    @property
    def workloads(self) -> list[WorkloadReport]:
        return [each for each in self.objects if each.facts.kind.planner]

    @property
    def resources(self) -> list[WorkloadReport]:
        return [each for each in self.objects if not each.facts.kind.planner]

    @property
    def all_findings(self) -> list[Finding]:
        return [*self.findings, *(finding for each in self.objects for finding in each.findings)]

    @property
    def distinct_findings(self) -> list[Finding]:
        """A release and its workload both report what concerns the two. This has it once."""
        first: dict[object, Finding] = {}
        for finding in self.all_findings:
            first.setdefault((finding.code, finding.summary, finding.objects), finding)
        return [*first.values()]

    def of_problems(self) -> "Report":
        return replace(self, objects=tuple(each for each in self.objects if each.is_problem))

    @property
    def doubts(self) -> Doubts:
        return frozenset(doubt for each in self.objects for doubt in each.doubts)

    @property
    def has_errors(self) -> bool:
        has_failed = any(each.verdict is Verdict.FAILED and each.is_selected for each in self.objects)
        return has_failed or any(finding.is_error for finding in self.all_findings)

    @property
    def has_doubtful_verdicts(self) -> bool:
        return any(each.verdict in (Verdict.DEGRADED, Verdict.UNKNOWN) and each.is_selected for each in self.objects)


def examine(
    selected: Sequence[Managed],
    snapshot: Snapshot,
    context: Context,
    stuck_after: float = DEFAULT_STUCK_AFTER,
    *,
    confirmed: Doubts | None = None,
    selection: Selection | None = None,
) -> Report:
    """With `confirmed`, the `doubts` of an earlier report, a doubtful finding is given only if it was there too."""
    cluster = ClusterFacts(snapshot, context, stuck_after, selection if selection and selection.is_overview else None)
    all_facts = {item: _facts_of(cluster, item) for item in _with_neighbours(selected, cluster)}
    chosen = {item: all_facts[item] for item in selected}
    shared = [finding for check in CLUSTER_CHECKS for finding in check(cluster, [*chosen.values()])]
    shared += conversion.webhook_down(snapshot, context)
    errors = [finding for finding in shared if finding.is_error]
    harmed = {item: finding for finding in reversed(errors) for item in finding.objects}
    # A lost node takes pods down, but keeps no controller from its work.
    blocked = {item for finding in errors if finding.code != NODE_NOT_READY for item in finding.objects}
    reports = []
    for item, facts in all_facts.items():
        report = _report_on(facts, blocked, confirmed)
        report = _harmed_by(harmed[item], report) if item in harmed else report
        reports.append(report if item in chosen else _as_neighbour(report, chosen))
    told = {item for report in reports for finding in report.findings for item in finding.objects}
    shared += ownership.pods_without_a_workload(cluster, told)
    unknown = {view.resource.full_name: WhyUnknown.of(why) for view, why in snapshot.unknown.items()}
    return Report(tuple(reports), tuple(shared), dict(sorted(unknown.items())), context.now)


def _harmed_by(error: Finding, report: WorkloadReport) -> WorkloadReport:
    """No verdict sounds well beside an error that names the object."""
    if report.verdict not in (Verdict.HEALTHY, Verdict.HELD, Verdict.PROGRESSING, Verdict.DEGRADED):
        return report
    is_down = error.code == NODE_NOT_READY and report.facts.has_no_pod_available
    reason = report.summary.reason + ("" if error.code == NODE_NOT_READY else f"; see {error.code}")
    summary = replace(report.summary, verdict=Verdict.STUCK if is_down else Verdict.DEGRADED, reason=reason)
    return replace(report, summary=summary)


def _with_neighbours(selected: Sequence[Managed], cluster: ClusterFacts) -> list[Managed]:
    """Each workload, followed by what acts on it. A native one, which no listing has, comes with its actor."""
    chosen = set(selected)
    natives = [
        item
        for item, actors in cluster.actors.items()
        if item.is_native and any(actor.namespace and actor in chosen for actor in actors)
    ]
    acted_on = [item for item in (*selected, *natives) if item in cluster.actors]
    placed = {actor for item in acted_on for actor in cluster.actors[item]}
    leaders = (item for item in (*selected, *natives) if item not in placed or item in cluster.actors)
    return [*dict.fromkeys(each for item in leaders for each in (item, *cluster.actors.get(item, ())))]


def _as_neighbour(report: WorkloadReport, chosen: Mapping[Managed, Facts]) -> WorkloadReport:
    """Its trouble with other workloads is no reason to fail a check of these."""
    if report.workload.is_native:
        return report
    concerned = {each for item, facts in chosen.items() for each in (item, *facts.owned)}
    findings = tuple(each for each in report.findings if not concerned.isdisjoint(each.objects))
    return replace(report, findings=findings, is_selected=False)


def _facts_of(cluster: ClusterFacts, item: Managed) -> Facts:
    try:
        return facts_of(cluster, item)
    except MALFORMED as error:
        invalid = InvalidField("the object", f"it, or one that it owns, has a field of the wrong type ({error})")
        return Facts(cluster, Plan(item, invalid=invalid))


def _report_on(facts: Facts, blocked: Collection[Object], confirmed: Doubts | None) -> WorkloadReport:
    try:
        return _checked(facts, blocked, confirmed)
    except InvalidField as error:
        invalid = Facts(facts.cluster, Plan(facts.workload, invalid=error))
        return WorkloadReport(invalid, Summary(Verdict.INVALID, error.message), (*control.spec_invalid(invalid),))
    except MALFORMED as error:
        reason = f"not checked: it, or an object related to it, has a field of the wrong type ({error})"
        return WorkloadReport(facts, Summary(Verdict.UNKNOWN, reason), is_complete=False)


def _checked(facts: Facts, blocked: Collection[Object], confirmed: Doubts | None) -> WorkloadReport:
    if not facts.kind.planner:
        facts.workload.validate(facts.cluster.context.manager)
    is_blocked = facts.workload in blocked and facts.is_owed_work
    checks = checks_for(facts, is_being_deleted=bool(facts.waits(Cause.BEING_DELETED)))
    found = {check: [*check.run(facts)] for check in checks if not check.is_fallback}
    if not (is_blocked or any(finding.is_error for each in found.values() for finding in each)):
        found |= {check: [*check.run(facts)] for check in checks if check.is_fallback}
    in_order = [sent_to_owner(facts, finding) for check in checks for finding in found.get(check, ())]
    doubts = frozenset((facts.workload.uid, each.code) for each in in_order if each.code in NEED_A_SECOND_READ)
    unproven = {code for _, code in doubts - confirmed} if confirmed is not None else set()
    in_order = [finding for finding in in_order if finding.code not in unproven]
    findings = tuple(sorted(in_order, key=lambda finding: list(Severity).index(finding.severity)))
    is_stuck = is_blocked or any(finding.is_error for finding in findings)
    return WorkloadReport(facts, summary_of(facts, is_stuck=is_stuck), findings, doubts)
