"""An object's summary: from the plan if its kind has a planner, and otherwise from the kind itself."""

from collections.abc import Iterator
from dataclasses import replace

from kubectl_kruise.common.text import counted, name_all
from kubectl_kruise.diagnose.checks import terminating
from kubectl_kruise.diagnose.diagnosis import failing_with_none_available, is_late, is_on_lost_node, is_stranded
from kubectl_kruise.diagnose.dropped_fields import dropped_from
from kubectl_kruise.diagnose.facts import Facts, WorkloadFacts
from kubectl_kruise.diagnose.leaders import is_unattended
from kubectl_kruise.diagnose.reported import reported_counts
from kubectl_kruise.kind_api.summary import Counts, Summary, Verdict
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.planner.plan import Cause, are_all_holds


def summary_of(facts: Facts, *, is_stuck: bool) -> Summary:
    summary = _from_plan(facts, is_stuck=is_stuck) if facts.kind.planner else _from_kind(facts, is_stuck=is_stuck)
    added = (each.section(facts) for each in facts.cluster.influences_on(facts.workload))
    summary = replace(summary, sections=(*summary.sections, *filter(None, added)))
    return summary if summary.reason else replace(summary, reason=_reason_without_counts(facts, summary))


def _reason_without_counts(facts: Facts, summary: Summary) -> str:
    """No verdict stands without a reason."""
    if facts.plan.invalid:
        return facts.plan.invalid.message
    if not facts.cluster.knows(Pod):
        return "its pods could not be read"
    notes = (f"{label.lower()}: {text}" for each in summary.sections for label, text in each.notes)
    said = (*notes, *(wait.reason for wait in facts.plan.waits), *summary.notices)
    return next(iter(said), "its controller has yet to act on it" if facts.is_owed_work else "nothing is left to do")


def _from_kind(facts: Facts, *, is_stuck: bool) -> Summary:
    summary = (facts.kind.summarize or as_stated)(facts)
    if facts.is_being_deleted:
        return replace(summary, verdict=Verdict.DELETING)
    if is_stuck and summary.verdict not in (Verdict.FAILED, Verdict.INVALID):
        return replace(summary, verdict=Verdict.STUCK, waits=())
    if summary.verdict in (Verdict.HEALTHY, Verdict.HELD) and _is_under_way(facts):
        return replace(summary, verdict=Verdict.PROGRESSING)
    return summary


def as_stated(facts: Facts) -> Summary:
    """For a kind of which only the status is known."""
    item = facts.workload
    phase = item.status.get("phase")
    conditions = [
        ": ".join(filter(None, (f"condition {each.get('type')} is {each.get('status')}", each.get("message"))))
        for each in item.status.get("conditions") or ()
    ]
    reason = "the health of this kind is not checked" + (f"; its phase is {phase}" if phase else "")
    verdict, reason = (Verdict.FAILED, "its phase is Failed") if phase == "Failed" else (Verdict.UNKNOWN, reason)
    counts = ", ".join(
        f"{item.status[key]} {key}" for key in ("desired", "succeeded", "failed") if item.status.get(key)
    )
    reason += f"; its status counts {counts}" if counts else ""
    return Summary(verdict, reason, notices=conditions)


def _from_plan(facts: Facts, *, is_stuck: bool) -> Summary:
    knows_pods, counts, reason = facts.cluster.knows(Pod), None, ""
    if knows_pods and (status := facts.plan.replica_status):
        # A DaemonSet leaves a lost node out of its own counts, but a pod is down there.
        down = (pod for pod in facts.owned if pod.is_active and not pod.has_ready_condition)
        lost = [pod for pod in down if is_on_lost_node(pod, facts.cluster) and pod not in status.pods]
        current = {pod.revision_label for pod in status.pods if pod.name in status.updated} if lost else set()
        updated = len(status.updated) + sum(pod.revision_label in current for pod in lost)
        counts = Counts(status.desired + len(lost), len(status.available), updated)
    elif not knows_pods and (reported := reported_counts(facts.workload)):
        counts = Counts(reported.desired, reported.available, reported.updated, are_reported=True)
    if counts:
        reason = f"{counts.available} of {counted(counts.desired, 'pod')} available, {counts.updated} updated"
        reason += ", as its controller last reported" if counts.are_reported else ""
    verdict = _verdict(facts, is_stuck=is_stuck)
    if verdict is Verdict.UNKNOWN:
        reason = "; ".join(filter(None, (reason, _why_unknown(facts))))
    waits = [wait.text for wait in facts.plan.waits if not wait.cause.is_hold or wait.cause is Cause.PVC_IN_USE]
    return Summary(
        verdict,
        reason,
        counts,
        waits=tuple(waits) if knows_pods and not is_stuck else (),
        notices=tuple(_notices(facts, is_stuck=is_stuck)),
    )


def _why_unknown(facts: Facts) -> str:
    if not facts.cluster.knows(Pod):
        return "its pods could not be read"
    if pods := terminating.unexplained(facts):
        return f"the nodes could not be read, to tell what keeps {name_all('pod', pods)} Terminating"
    return f"its {'PVCs' if facts.cluster.knows(Revision) else 'revisions'} could not be read"


def _is_under_way(facts: Facts) -> bool:
    return any(each.is_under_way(facts) for each in facts.cluster.influences_on(facts.workload))


def _verdict(facts: Facts, *, is_stuck: bool) -> Verdict:
    if facts.is_being_deleted:
        return Verdict.DELETING
    if facts.plan.invalid:
        return Verdict.INVALID
    if is_stuck:
        return Verdict.STUCK
    if not facts.cluster.knows(Pod) or terminating.unexplained(facts):
        return Verdict.UNKNOWN
    if isinstance(facts, WorkloadFacts) and _is_degraded(facts):
        return Verdict.DEGRADED
    if _is_revision_a_guess(facts):
        return Verdict.UNKNOWN
    if _is_under_way(facts) or facts.is_owed_work or not are_all_holds(facts.plan.waits):
        return Verdict.PROGRESSING
    if facts.waits(Cause.PARTITION, Cause.PAUSED, Cause.APPROVAL):
        return Verdict.HELD
    if isinstance(facts, WorkloadFacts):
        needed = (Revision, PVC) if facts.workload.pvc_templates else (Revision,)
        if not facts.cluster.knows(*needed):
            return Verdict.UNKNOWN
    return Verdict.HEALTHY


def _is_degraded(facts: WorkloadFacts) -> bool:
    return (
        any(is_late(facts, pod) for pod in facts.unavailable)
        or any(is_stranded(pod, facts.cluster) for pod in facts.owned)
        or bool(failing_with_none_available(facts))
    )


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
        yield "there is work to do, and no controller holds a Lease; 'kubectl kruise reconcile' can do it"
