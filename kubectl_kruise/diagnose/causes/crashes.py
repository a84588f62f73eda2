"""Containers that keep ending. The restarts tell, since the state changes with every back-off."""

from dataclasses import replace

from kubectl_kruise.common.times import parse_time
from kubectl_kruise.diagnose.causes.cause import PodCause, Reason
from kubectl_kruise.diagnose.causes.record import ContainerRecord
from kubectl_kruise.diagnose.phrases import quoted
from kubectl_kruise.model.event import last_log
from kubectl_kruise.model.resources import Json

BACK_OFF = "CrashLoopBackOff"
_LONGEST_BACK_OFF = 330
# After a run of this length the kubelet forgets its back-off.
_GOOD_RUN = 600
# The back-offs add up to minutes by this restart.
_SURE_RESTARTS = 5
_START_UP = 30
_SIGKILL, _SIGTERM = 137, 143


def loop_began_at(record: ContainerRecord, now: float) -> float | None:
    """The earliest time at which its crash loop can have begun, or None if it is in none. It may be ready just now."""
    run = _length(record.ended)
    has_failed = record.waiting_reason == BACK_OFF or _has_failed(record) or _has_failed_unseen(record, now)
    if not has_failed or record.is_from_before_update:
        return None
    if run >= _GOOD_RUN or (record.has_just_ended and _length(record.ended_before) >= _GOOD_RUN):
        return None
    if record.is_running and now - (record.running_since or 0) > 2 * run + _START_UP:
        return None
    born_at = max(record.pod.created_at or 0, record.changed_at)
    # An old pod has had time to collect a few restarts for other reasons.
    is_young = now - born_at < record.restarts * run + _GOOD_RUN
    if record.restarts < (3 if is_young else _SURE_RESTARTS):
        return None
    ended_at = parse_time(record.ended.get("finishedAt")) or now
    return max(born_at, ended_at - record.restarts * (run + _LONGEST_BACK_OFF))


def crash_cause(record: ContainerRecord, now: float) -> PodCause | None:
    is_down = record.waiting_reason == BACK_OFF or (record.has_just_ended and _has_failed(record))
    if record.is_from_before_update or not (is_down or loop_began_at(record, now) is not None):
        return None
    cause = _why_it_ended(record)
    said = record.ended.get("message") if cause.reason is not Reason.CANNOT_START else ""
    log = last_log(record.pod, record.name, record.snapshot)
    lines = [f"log of {record.pod.name}: {quoted(line)}" for line in log.splitlines() if line.strip()]
    return replace(
        cause, evidence=(*cause.evidence, *(lines or ([f"its last message: {quoted(said)}"] if said else [])))
    )


def _why_it_ended(record: ContainerRecord) -> PodCause:
    code, word = record.ended.get("exitCode"), record.ended.get("reason") or "no reason given"
    if word == "OOMKilled":
        limit, shared = (
            ((each.get("resources") or {}).get("limits") or {}).get("memory") for each in (record.spec, record.pod.spec)
        )
        where = f"at its memory limit of {limit}" if limit else "and has no memory limit, so its node ran out"
        if shared and not limit:
            where = f"at its pod's memory limit of {shared}"
        return record.cause(Reason.OOM_KILLED, f"is OOMKilled {where}")
    if word in ("StartError", "ContainerCannotRun"):
        return record.cause(Reason.CANNOT_START, f"cannot be started ({word})", said=record.ended.get("message") or "")
    started_at = parse_time(record.ended.get("startedAt")) or 0
    for probe in ("liveness", "startup"):
        kill = record.latest("Killing", saying=f"failed {probe} probe")
        failure = record.latest("Unhealthy", saying=f"{probe} probe")
        # A kubelet drops events once a pod has had many, so an older kill counts if the exit looks like one.
        is_stopped = code in (0, _SIGKILL, _SIGTERM)
        if (kill and kill.last_seen_at >= started_at) or (is_stopped and (kill or failure)):
            said = failure.message if failure else ""
            return record.cause(Reason.PROBE_KILLS, f"is killed for failing its {probe} probe", said=said)
    if hook := record.latest("FailedPostStartHook"):
        return record.cause(Reason.CANNOT_START, "is killed for failing its postStart hook", said=hook.message)
    probes = [probe for probe in ("liveness", "startup") if record.spec.get(f"{probe}Probe")]
    if probes and code in (0, _SIGKILL, _SIGTERM):
        doubt = f"its {probes[0]} probe may be what stops it, but no event was read that says so"
        return record.cause(Reason.CRASH, f"keeps ending, last exit {code} ({word})", said=doubt)
    if code == 0:
        return record.cause(Reason.EXITS_ZERO, "keeps ending with exit 0, and is restarted each time")
    last = f", last exit {code} ({word})" if record.ended else ""
    is_repeated = record.restarts or record.waiting_reason == BACK_OFF
    return record.cause(Reason.CRASH, f"is in {BACK_OFF}{last}" if is_repeated else f"has crashed{last}")


def _has_failed(record: ContainerRecord) -> bool:
    """Whether its last end was neither its job done nor the doing of an in-place update."""
    is_meant_to_end = record.is_init or record.pod.spec.get("restartPolicy") in ("Never", "OnFailure")
    if not record.ended or (is_meant_to_end and not record.ended.get("exitCode")):
        return False
    return (parse_time(record.ended.get("startedAt")) or record.changed_at) >= record.changed_at


def has_restarted_unseen(record: ContainerRecord, now: float) -> bool:
    """A kubelet may remove the dead container as it starts the next, and then reports no last state."""
    return bool(record.restarts) and not record.ended and now - (record.running_since or 0) <= _START_UP


def _has_failed_unseen(record: ContainerRecord, now: float) -> bool:
    # An in-place update restarts a container too, and an old pod's restarts may lie far apart.
    is_plain = not record.changed_at and now - (record.pod.created_at or 0) < _GOOD_RUN
    return has_restarted_unseen(record, now) and (is_plain or record.latest("BackOff", saying="restarting") is not None)


def _length(run: Json) -> float:
    started_at, finished_at = parse_time(run.get("startedAt")), parse_time(run.get("finishedAt"))
    return finished_at - started_at if started_at and finished_at else 0
