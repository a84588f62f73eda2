"""The way in: examine workloads, and get a verdict and findings for each."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cache, cached_property, partial

from kubectl_kruise.insight.case import Case, Rollout
from kubectl_kruise.insight.checks import (
    CHECKS,
    CLUSTER_CHECKS,
    DELETION_CHECKS,
    NEED_A_SECOND_READ,
    conversion,
    terminating,
)
from kubectl_kruise.insight.diagnosis import is_late, is_stranded
from kubectl_kruise.insight.dropped_fields import dropped_from
from kubectl_kruise.insight.finding import Finding, Severity
from kubectl_kruise.insight.inventory import Inventory, take_inventory
from kubectl_kruise.insight.leaders import is_unattended
from kubectl_kruise.insight.release import Progress, progress_of
from kubectl_kruise.insight.reported import Reported, reported_counts
from kubectl_kruise.insight.scene import DEFAULT_STUCK_AFTER, Scene
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.text import name_all
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.context import Context
from kubectl_kruise.planner.kinds import PLANNERS, plan
from kubectl_kruise.planner.plan import Cause, Plan, Standing, are_all_holds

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
    case: Case
    verdict: Verdict
    findings: tuple[Finding, ...]
    # What the planner waits for, where no finding says it better.
    waits: tuple[str, ...]
    notices: tuple[str, ...]
    doubts: Doubts

    @property
    def workload(self) -> Managed:
        return self.case.workload

    @property
    def standing(self) -> Standing | None:
        return self.case.plan.standing if self.case.scene.knows(Pod) else None

    @property
    def reported(self) -> Reported | None:
        """The controller's own counts, where the pods are unknown."""
        return None if self.case.scene.knows(Pod) else reported_counts(self.workload)

    @property
    def is_at_rest(self) -> bool:
        return self.case.plan.is_settled and not (self.findings or self.case.plan.waits)

    @cached_property
    def release(self) -> Progress | None:
        return progress_of(self.workload, self.case.snapshot) if self.case.scene.knows(Pod) else None

    @cached_property
    def inventory(self) -> Inventory:
        return take_inventory(self.case)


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
    scene = Scene(snapshot, context, stuck_after)
    scene.explain = cache(partial(_explain, scene))
    cases = [_open_case(scene, workload) for workload in workloads]
    shared = [finding for check in CLUSTER_CHECKS for finding in check(cases)] if cases else []
    # This one may be the very reason that there are no workloads.
    shared += conversion.webhook_down(snapshot, context)
    blocked = {item for finding in shared if finding.is_error for item in finding.objects}
    reports = tuple(_report_on(case, blocked, confirmed) for case in cases)
    unknown = {view.resource.full_name: why for view, why in snapshot.unknown.items()}
    return Report(reports, tuple(shared), dict(sorted(unknown.items())), context.now)


def _open_case(scene: Scene, workload: Managed) -> Case:
    scene = scene.in_namespace(workload.namespace)
    planned = plan(workload, scene.snapshot, scene.context) if type(workload) in PLANNERS else Plan(workload)
    if planned.standing and isinstance(workload, Workload):
        return Rollout(scene, planned, planned.standing)
    return Case(scene, planned)


def _explain(scene: Scene, workload: Managed) -> tuple[Case, list[Finding]]:
    case = _open_case(scene, workload)
    checks = (check for check in CHECKS if not (check.is_consequence or check.is_fallback) and check.applies_to(case))
    return case, [finding for check in checks for finding in check.run(case) if finding.is_error]


def _report_on(case: Case, blocked: Collection[Object], confirmed: Doubts | None) -> WorkloadReport:
    is_blocked = case.workload in blocked and case.is_owed_work
    table = DELETION_CHECKS if case.waits(Cause.BEING_DELETED) else CHECKS
    checks = [check for check in table if check.applies_to(case)]
    found = {check: [*check.run(case)] for check in checks if not check.is_fallback}
    if not (is_blocked or any(finding.is_error for each in found.values() for finding in each)):
        found |= {check: [*check.run(case)] for check in checks if check.is_fallback}
    in_order = [finding for check in checks for finding in found.get(check, ())]
    doubts = frozenset((case.workload.uid, each.code) for each in in_order if each.code in NEED_A_SECOND_READ)
    unproven = {code for _, code in doubts - confirmed} if confirmed is not None else set()
    in_order = [finding for finding in in_order if finding.code not in unproven]
    findings = tuple(sorted(in_order, key=lambda finding: list(Severity).index(finding.severity)))
    is_stuck = is_blocked or any(finding.is_error for finding in findings)
    waits = (wait.reason for wait in case.plan.waits if not wait.cause.is_hold or wait.cause is Cause.PVC_IN_USE)
    return WorkloadReport(
        case,
        _verdict(case, is_stuck=is_stuck),
        findings,
        waits=() if is_stuck or not case.scene.knows(Pod) else tuple(waits),
        notices=tuple(_notices(case, is_stuck=is_stuck)),
        doubts=doubts,
    )


def _verdict(case: Case, *, is_stuck: bool) -> Verdict:
    if case.is_being_deleted:
        return Verdict.DELETING
    if case.plan.invalid:
        return Verdict.INVALID
    if is_stuck:
        return Verdict.STUCK
    if not case.scene.knows(Pod) or terminating.unexplained(case):
        return Verdict.UNKNOWN
    if isinstance(case, Rollout) and any(is_late(case, pod) for pod in case.unavailable):
        return Verdict.DEGRADED
    if isinstance(case, Rollout) and any(is_stranded(pod, case.scene) for pod in case.owned):
        return Verdict.DEGRADED
    if _is_revision_a_guess(case):
        return Verdict.UNKNOWN
    progress = progress_of(case.workload, case.snapshot)
    if (progress and progress.is_under_way) or case.is_owed_work or not are_all_holds(case.plan.waits):
        return Verdict.PROGRESSING
    if case.waits(Cause.PARTITION, Cause.PAUSED, Cause.APPROVAL):
        return Verdict.HELD
    if isinstance(case, Rollout):
        needed = (Revision, PVC) if case.workload.pvc_templates else (Revision,)
        if not case.scene.knows(*needed):
            return Verdict.UNKNOWN
    return Verdict.HEALTHY


def _is_revision_a_guess(case: Case) -> bool:
    """Pods look old, but only by a hash that we made of the template, which may not be the controller's."""
    if not isinstance(case, Rollout) or case.scene.knows(Revision) or not case.scene.knows(Pod):
        return False
    return bool(case.old) and not case.workload.stated_update_revision


def _notices(case: Case, *, is_stuck: bool) -> Iterator[str]:
    reasons = {wait.reason for wait in case.plan.waits}
    yield from (notice.message for notice in case.plan.notices if notice.message not in reasons)
    if _is_revision_a_guess(case):
        yield "without its revisions or its status, it is unknown how many pods are updated"
    if isinstance(case, Rollout) and not case.workload.is_read_only:
        yield from dropped_from(case.workload, case.scene.context.manager)
    if pods := terminating.unexplained(case):
        lasting = case.scene.lasting(pods[0].deleted_at)
        yield f"{name_all('pod', pods)}: Terminating {lasting}; without the nodes, the cause is unknown"
    if not is_stuck and is_unattended(case):
        yield "there is work to do, and no controller holds a Lease; 'kubectl kruise reconcile' can stand in"
