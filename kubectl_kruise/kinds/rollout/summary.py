"""A Rollout's verdict, and the table of its steps."""

from collections.abc import Iterator

from kubectl_kruise.common.times import format_duration
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.kind_api.summary import Cell, Mood, Section, State, Summary, Verdict
from kubectl_kruise.kinds.deployment.view import Deployment, ReplicaSet
from kubectl_kruise.kinds.rollout.standing import AT_A_STEP, AT_REST, PAUSES, Stage, Standing, standing_of
from kubectl_kruise.kinds.rollout.view import KruiseRollout, size_of, traffic_of
from kubectl_kruise.model.revision import Revision

_VERDICTS = {
    **dict.fromkeys(AT_REST, Verdict.HEALTHY),
    **dict.fromkeys((*PAUSES, Stage.DISABLED), Verdict.HELD),
    Stage.NO_WORKLOAD: Verdict.DEGRADED,
}


def summarize(facts: Facts) -> Summary:
    standing = standing_of(facts)
    assert standing
    verdict = Verdict.PROGRESSING if standing.obstacle else _VERDICTS.get(standing.stage, Verdict.PROGRESSING)
    reason = standing.text + (_why_unused(standing) if standing.stage is Stage.UNUSED else "")
    return Summary(verdict, reason, notices=[*_notices(standing)], sections=[_steps(standing)])


def _why_unused(standing: Standing) -> str:
    workload, view = standing.workload, ReplicaSet if isinstance(standing.workload, Deployment) else Revision
    made_at = [each.created_at or 0 for each in standing.snapshot.controlled_by(view, workload)] if workload else []
    if len(made_at) < 2:
        return ", and waits for its template to change"
    if max(made_at) <= (standing.rollout.created_at or 0):
        return ": it is newer than the last change, which went out with no steps"
    return ": it missed the last change, which went out with no steps"


def _notices(standing: Standing) -> Iterator[str]:
    if standing.rollout.is_paused_by_hand and standing.stage in (*AT_REST, Stage.STARTING):
        yield "it is paused by hand, so a release will wait before step 1"
    if standing.workload is None and standing.stage is not Stage.NO_WORKLOAD:
        yield f"{standing.rollout.target} was not read, so this is only what the Rollout's status says"


def _steps(standing: Standing) -> Section:
    rollout = standing.rollout
    rows: list[list[Cell]] = [
        [
            str(number),
            str(size_of(step)),
            traffic_of(step) or ("by match" if step.get("matches") else "-"),
            _pause_after(rollout, number),
            _state(standing, number),
        ]
        for number, step in enumerate(rollout.steps, 1)
    ]
    return Section(f"Steps of {rollout}", ("STEP", "PODS", "TRAFFIC", "THEN WAITS FOR", "STATE"), rows)


def _pause_after(rollout: KruiseRollout, number: int) -> str:
    seconds = rollout.pause_after(number)
    return "-" if not rollout.stops_after(number) else "approval" if seconds is None else format_duration(seconds)


def _state(standing: Standing, number: int) -> State:
    stage, current = standing.stage, standing.rollout.step_number
    if stage in (Stage.COMPLETE, Stage.FINISHING) or (stage in (*AT_A_STEP, Stage.BEHIND) and number < current):
        return State("Done", Mood.GOOD)
    if stage in (Stage.CANCELLED, Stage.CANCELLING) and number <= current:
        return State("Cancelled", Mood.IDLE)
    if stage not in (*AT_A_STEP, Stage.BEHIND) or number > current:
        return State("NotStarted", Mood.IDLE)
    if standing.obstacle:
        return State("NotReady", Mood.DOUBTFUL)
    return State("Paused" if stage in PAUSES else "Running", Mood.BUSY)
