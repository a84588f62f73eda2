"""The one cause for which a pod does not serve. It needs no workload and no plan."""

from kubectl_kruise.diagnose.causes.cause import PodCause, Reason
from kubectl_kruise.diagnose.causes.containers import container_cause
from kubectl_kruise.diagnose.causes.crashes import has_restarted_unseen, loop_began_at
from kubectl_kruise.diagnose.causes.nodes import node_cause
from kubectl_kruise.diagnose.causes.record import ContainerRecord
from kubectl_kruise.diagnose.causes.scheduling import scheduling_cause
from kubectl_kruise.diagnose.causes.volumes import setup_cause
from kubectl_kruise.diagnose.phrases import last_warning
from kubectl_kruise.diagnose.pod_state import (
    STARTING_REASONS,
    all_container_statuses,
    closed_foreign_gates,
    waiting_reason,
)
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot

# These are often the effect of another container's trouble, and the later ones more so.
_EFFECTS = (Reason.PULLING, Reason.STOPPING, Reason.NOT_READY, Reason.INIT_RUNNING, Reason.LAUNCH_BARRIER)


def cause_of(pod: Pod, snapshot: Snapshot, now: float) -> PodCause:
    """For a pod that is not ready, or that is in a crash loop. Where nothing tells, the reason is UNKNOWN."""
    if cause := node_cause(pod, snapshot):
        return cause
    if not pod.node_name:
        return scheduling_cause(pod, snapshot)
    records = [ContainerRecord(pod, status, snapshot) for status in all_container_statuses(pod)]
    if all(each.waiting_reason in STARTING_REASONS for each in records) and (cause := setup_cause(pod, snapshot)):
        return cause
    if causes := [cause for record in records if (cause := container_cause(record, now))]:
        return min(causes, key=lambda each: _EFFECTS.index(each.reason) if each.reason in _EFFECTS else -1)
    if pod.phase == "Running" and (gates := closed_foreign_gates(pod)):
        text = f"readiness gate {gates[0]} is not True"
        return PodCause(pod, Reason.READINESS_GATE, text, subject=f"gate/{gates[0]}")
    warning = last_warning([pod], snapshot)
    text = f"{waiting_reason(pod) or pod.phase}, and not ready"
    return PodCause(pod, Reason.UNKNOWN, text, evidence=(warning,) if warning else ())


def may_be_looping(pod: Pod, snapshot: Snapshot, now: float) -> bool:
    """Whether its events are worth reading, even if it is ready."""
    records = _restarted(pod, snapshot)
    return bool(records) and any(has_restarted_unseen(each, now) or loop_began_at(each, now) for each in records)


def crash_loop_since(pod: Pod, snapshot: Snapshot, now: float) -> float | None:
    """When its crash loop began, or None. A pod in one is ready for a moment after each restart."""
    records = _restarted(pod, snapshot)
    return min(filter(None, (loop_began_at(each, now) for each in records)), default=None) if records else None


def _restarted(pod: Pod, snapshot: Snapshot) -> list[ContainerRecord]:
    return [ContainerRecord(pod, each, snapshot) for each in all_container_statuses(pod) if each.get("restartCount")]
