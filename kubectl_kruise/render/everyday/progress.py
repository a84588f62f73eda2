"""The lines of `rollout status`."""

from typing import NamedTuple

from kubectl_kruise.common.text import printable
from kubectl_kruise.diagnose.commands import kruise
from kubectl_kruise.diagnose.report import Report, WorkloadReport
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.resources import ADVANCED_STATEFULSETS, CLONESETS
from kubectl_kruise.planner.plan import ReplicaStatus
from kubectl_kruise.render.findings import finding_lines
from kubectl_kruise.render.status.text import joined, remarks, unknown_lines
from kubectl_kruise.render.style import Style


class ProgressLine(NamedTuple):
    text: str
    is_done: bool = False


def progress_of(report: WorkloadReport, *, detail: bool = False) -> ProgressLine:
    workload, replica_status = report.workload, report.replica_status
    title = "CloneSet" if workload.resource == CLONESETS else f"Advanced {workload.resource.kind}"
    if detail and workload.resource == CLONESETS:
        title = printable(f"{title} {workload.name}")
    if not workload.is_observed:
        return ProgressLine(f"Waiting for {title} spec update to be observed...")
    if replica_status is None:
        reason = report.facts.plan.invalid or "its pods or revisions could not be read"
        return ProgressLine(printable(f"Waiting for {title}, whose progress is unknown: {reason}"))
    pods = f"\n{_updated_pods(replica_status)}" if detail else ""
    if waiting := _waiting_for(workload, replica_status):
        return ProgressLine(waiting + pods)
    if _is_in_place_cloneset(workload):
        return ProgressLine(
            f"partitioned roll out complete: {len(replica_status.updated)} new pods have been updated...", True
        )
    revision = printable(replica_status.history.update.name)
    return ProgressLine(
        f"{title} rolling update complete {len(replica_status.available)} pods at revision {revision}...{pods}", True
    )


def held_back(report: WorkloadReport) -> str:
    """The line that scripts match says "complete" at a partition too, and counts the old pods in."""
    replica_status = report.replica_status
    if replica_status is None or len(replica_status.updated) >= replica_status.desired:
        return ""
    updated, status = f"{len(replica_status.updated)} of {replica_status.desired}", kruise(report.workload, "status")
    return printable(f"Note: only {updated} pods are updated; '{status}' says what holds the rest")


def _waiting_for(workload: Managed, replica_status: ReplicaStatus) -> str:
    updated, expected = len(replica_status.updated), replica_status.expected_updated
    if updated < expected and workload.resource == ADVANCED_STATEFULSETS:
        # Written as the official plugin spells it, for scripts that match the line.
        return f"Waiting for partitioned roll out to finish:{updated} out of {expected} new pods has been updated..."
    if updated < expected:
        return f"Waiting for partitioned roll out to finish: {updated} out of {expected} new pods have been updated..."
    unready = max(
        replica_status.desired - len(replica_status.available),
        expected - len(replica_status.updated & replica_status.available),
    )
    if unready > 0:
        return f"Waiting for {unready} pods to be ready..."
    old = sum(pod.is_active and pod.name not in replica_status.updated for pod in replica_status.pods)
    surplus = old - (replica_status.desired - expected)
    return f"Waiting for {surplus} old pods to be removed..." if surplus > 0 else ""


def _is_in_place_cloneset(workload: Managed) -> bool:
    policies = (value_at(workload.spec, f"updateStrategy.{path}") for path in ("type", "rollingUpdate.podUpdatePolicy"))
    return workload.resource == CLONESETS and any(str(policy).startswith("InPlace") for policy in policies)


def _updated_pods(replica_status: ReplicaStatus) -> str:
    groups = {
        "ready": replica_status.updated & replica_status.available,
        "not ready": replica_status.updated - replica_status.available,
    }
    return "\n".join(printable(f"Updated {state} pods: [{' '.join(sorted(names))}]") for state, names in groups.items())


def explanation(report: Report, style: Style) -> str:
    """Why it has not finished: the findings, and what the planner waits for."""
    blocks = [finding_lines(finding, style) for finding in report.distinct_findings]
    blocks += [*(remarks(each, style) for each in report.workloads), unknown_lines(report, style)]
    return "\n".join(joined(blocks))
