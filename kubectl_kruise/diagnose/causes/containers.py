"""Why one container is not ready."""

from kubectl_kruise.diagnose.causes.cause import PodCause, Reason
from kubectl_kruise.diagnose.causes.crashes import BACK_OFF, crash_cause
from kubectl_kruise.diagnose.causes.images import pull_failure, pull_under_way
from kubectl_kruise.diagnose.causes.record import ContainerRecord
from kubectl_kruise.diagnose.causes.volumes import missing_config
from kubectl_kruise.diagnose.phrases import quoted
from kubectl_kruise.diagnose.pod_state import STARTING_REASONS

_DEFAULT_GRACE = 30
# A kubelet takes a moment to notice a change, and another to report what it did.
_LAG = 15


def container_cause(record: ContainerRecord, now: float) -> PodCause | None:
    """None if it is well, or only waits for its turn."""
    if cause := pull_failure(record) or _refusal(record):
        return cause
    if record.is_from_before_update:
        return pull_under_way(record) or _old_container(record, now)
    if cause := crash_cause(record, now):
        return cause
    if not record.is_running:
        return pull_under_way(record) if record.waiting_reason else None
    if record.is_init:
        return record.cause(Reason.INIT_RUNNING, "has not finished")
    return None if record.status.get("ready") else _failing_probe(record)


def _refusal(record: ContainerRecord) -> PodCause | None:
    word, said = record.waiting_reason, record.waiting_message
    if word in ("", BACK_OFF, *STARTING_REASONS):
        return None
    subject = missing_config(record.pod, said)
    has_barrier = any(each.get("name") == "KRUISE_CONTAINER_BARRIER" for each in record.spec.get("env") or ())
    if has_barrier and subject.endswith("-barrier"):
        return record.cause(Reason.LAUNCH_BARRIER, "waits at Kruise's launch-priority barrier", said=said)
    reason = Reason.CONFIG_MISSING if subject else Reason.CANNOT_START
    return record.cause(reason, f"is waiting: {word}" + (f": {quoted(said)}" if said else ""), subject=subject)


def _old_container(record: ContainerRecord, now: float) -> PodCause | None:
    if record.waiting_reason == BACK_OFF:
        note = f"{BACK_OFF} is about the container before the update"
        return record.cause(Reason.UNKNOWN, f"has not started {record.image} ({note})")
    kill, has_hook = record.latest("Killing"), bool((record.spec.get("lifecycle") or {}).get("preStop"))
    grace = record.pod.spec.get("terminationGracePeriodSeconds", _DEFAULT_GRACE)
    ends_at = (kill.last_seen_at if kill else record.changed_at) + grace + _LAG
    if not (record.is_running and (kill or has_hook) and now < ends_at):
        return None
    how = ", in its preStop hook" if has_hook else ""
    return record.cause(Reason.STOPPING, f"from before the update is still stopping{how}; it may take {grace}s")


def _failing_probe(record: ContainerRecord) -> PodCause:
    is_starting = record.status.get("started") is False and record.spec.get("startupProbe")
    probe = "startup" if is_starting else "readiness"
    failure = record.latest("Unhealthy", saying=f"{probe} probe")
    if not (failure or record.spec.get(f"{probe}Probe")):
        return record.cause(Reason.NOT_READY, "runs, but is not ready")
    said = failure.message if failure else ""
    return record.cause(Reason.NOT_READY, f"runs, but does not pass its {probe} probe", said=said)
