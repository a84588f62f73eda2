"""How an AdvancedCronJob is doing: as its runs are. Only the last finished one counts as its result."""

import math
from collections.abc import Iterator
from dataclasses import replace

from kubectl_kruise.common.times import format_time, parse_time
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.checks import errors_of
from kubectl_kruise.diagnose.facts import Facts, facts_of
from kubectl_kruise.diagnose.phrases import quoted
from kubectl_kruise.kind_api.finding import Finding
from kubectl_kruise.kind_api.summary import Child, Mood, State, Summary, Verdict
from kubectl_kruise.kinds import jobs
from kubectl_kruise.kinds.advancedcronjob.kind import RUNS, Job
from kubectl_kruise.kinds.broadcastjob.kind import BroadcastJob
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod

_DESCRIPTORS = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0"}
_MOODS = {Verdict.COMPLETED: Mood.GOOD, Verdict.FAILED: Mood.BAD, Verdict.PROGRESSING: Mood.BUSY}


def _outcome(run: Object) -> Verdict:
    status = run.status
    ended = {each.get("type") for each in status.get("conditions") or () if each.get("status") == "True"}
    if "Failed" in ended:
        return Verdict.FAILED
    if not ("Complete" in ended or status.get("completionTime")):
        return Verdict.PROGRESSING
    # A Job that completes may have failed pods that it tried again. The other kinds try once on each node.
    has_failed = not isinstance(run, Job) and (status.get("failed") or status.get("failedImageStatuses"))
    return Verdict.FAILED if has_failed else Verdict.COMPLETED


def _runs(facts: Facts) -> dict[Object, Verdict]:
    """The newest first."""
    runs = (run for view in RUNS.values() for run in facts.snapshot.owned_by(view, facts.workload))
    return {run: _outcome(run) for run in sorted(runs, key=lambda run: (run.created_at or 0, run.name), reverse=True)}


def _last_finished(runs: dict[Object, Verdict]) -> Object | None:
    return next((run for run, outcome in runs.items() if outcome is not Verdict.PROGRESSING), None)


def summarize(facts: Facts) -> Summary:
    cron, runs = facts.workload, _runs(facts)
    last, started_at = _last_finished(runs), parse_time(cron.status.get("lastScheduleTime"))
    if cron.spec.get("paused"):
        verdict, why = Verdict.HELD, "it is paused"
    elif not facts.cluster.knows(*(view for key, view in RUNS.items() if key in (cron.spec.get("template") or ()))):
        verdict, why = Verdict.UNKNOWN, "its jobs could not be read"
    elif last and runs[last] is Verdict.FAILED:
        verdict, why = Verdict.FAILED, f"its last finished run, {last}, failed"
    elif Verdict.PROGRESSING in runs.values():
        verdict, why = Verdict.PROGRESSING, "a run is active"
    elif last:
        verdict, why = Verdict.HEALTHY, "its last run completed"
    else:
        verdict, why = Verdict.UNKNOWN, "it has no run to judge by"
    when = f", last due at {format_time(started_at)}" if started_at else ""
    rows = [Child(repr(run), State(outcome.value, _MOODS[outcome])) for run, outcome in runs.items()]
    return Summary(verdict, f"{why}; schedule {cron.spec.get('schedule')}{when}", children=rows)


def findings(facts: Facts) -> Iterator[Finding]:
    cron, runs = facts.workload, _runs(facts)
    last = None if cron.spec.get("paused") else _last_finished(runs)
    yield from jobs.not_started(facts)
    if cron.status and not (cron.spec.get("paused") or cron.status.get("active")):
        yield from _missed(facts)
    for run, outcome in runs.items():
        if outcome is Verdict.PROGRESSING or (run is last and outcome is Verdict.FAILED):
            for each in _errors(facts, run, has_failed=run is last):
                advice = f"{each.advice} Later runs are made from the template of {cron}."
                yield replace(each, summary=f"{run}: {each.summary}", objects=[cron, *each.objects], advice=advice)


def _longest_gap(schedule: str) -> float:
    """No two starts are further apart than this, even when the clocks change. Infinite if we cannot tell."""
    fields = _DESCRIPTORS.get(schedule, schedule).split()[-5:]
    is_any = [each in ("*", "?") for each in fields]
    if len(fields) < 5 or not all(is_any[2:4]):
        return math.inf
    hours = 7 * 24 + 1 if not is_any[4] else 1 if is_any[1] else 48
    return hours * 3600


def _missed(facts: Facts) -> Iterator[Finding]:
    cron = facts.workload
    since = max(parse_time(cron.status.get("lastScheduleTime")) or 0, facts.spec_changed_at)
    if facts.cluster.is_overdue(since + _longest_gap(str(cron.spec.get("schedule")))):
        yield jobs.stuck(
            f"it has started no run {facts.cluster.lasting(since)}, although one was due",
            [cron],
            "Check that kruise-manager is running. It gives up after 100 missed starts, as after a long pause, "
            "unless spec.startingDeadlineSeconds is set.",
            jobs.warnings_on(facts),
            commands.describe(cron),
        )


def _errors(facts: Facts, run: Object, *, has_failed: bool) -> list[Finding]:
    if isinstance(run, BroadcastJob):
        return errors_of(facts_of(facts.cluster, run))
    pods = sorted(facts.snapshot.owned_by(Pod, run), key=lambda pod: pod.name)
    ailing = [pod for pod in pods if (pod.phase == "Failed" if has_failed else jobs.is_held_up(facts, pod))]
    if ailing or not has_failed:
        return [*jobs.pod_findings(facts, ailing, have_failed=has_failed)]
    reports = (*(run.status.get("conditions") or ()), *(run.status.get("failedImageStatuses") or ()))
    said = [quoted(each.get("message") or "") for each in reports]
    return [jobs.failed("it failed", [run], "No failed pod could be read to tell more.", said, commands.describe(run))]
