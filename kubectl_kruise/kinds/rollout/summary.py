"""A Rollout's verdict, and the table of its steps."""

from collections.abc import Iterator

from kubectl_kruise.common.times import format_duration
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.kind_api.summary import Cell, Mood, Section, State, Summary, Verdict
from kubectl_kruise.kinds.deployment.view import Deployment, ReplicaSet
from kubectl_kruise.kinds.rollout.position import AT_A_STEP, AT_REST, PAUSES, Position, Stage, position_of
from kubectl_kruise.kinds.rollout.view import KruiseRollout, size_of, traffic_of
from kubectl_kruise.model.revision import Revision

_VERDICTS = {
    **dict.fromkeys(AT_REST, Verdict.HEALTHY),
    **dict.fromkeys((*PAUSES, Stage.DISABLED), Verdict.HELD),
    Stage.NO_WORKLOAD: Verdict.DEGRADED,
}


def summarize(facts: Facts) -> Summary:
    position = position_of(facts)
    assert position
    verdict = Verdict.PROGRESSING if position.obstacle else _VERDICTS.get(position.stage, Verdict.PROGRESSING)
    reason = position.text + (_why_unused(position) if position.stage is Stage.UNUSED else "")
    return Summary(verdict, reason, notices=[*_notices(position)], sections=[_steps(position)])


def _why_unused(position: Position) -> str:
    workload, view = position.workload, ReplicaSet if isinstance(position.workload, Deployment) else Revision
    made_at = [each.created_at or 0 for each in position.snapshot.controlled_by(view, workload)] if workload else []
    if len(made_at) < 2:
        return ", and waits for its template to change"
    if max(made_at) <= (position.rollout.created_at or 0):
        return ": it is newer than the last change, which went out with no steps"
    return ": it missed the last change, which went out with no steps"


def _notices(position: Position) -> Iterator[str]:
    if position.rollout.is_paused_by_hand and position.stage in (*AT_REST, Stage.STARTING):
        yield "it is paused by hand, so a release will wait before step 1"
    if position.workload is None and position.stage is not Stage.NO_WORKLOAD:
        yield f"{position.rollout.target} was not read, so this is only what the Rollout's status says"


def _steps(position: Position) -> Section:
    rollout = position.rollout
    rows: list[list[Cell]] = [
        [
            str(number),
            str(size_of(step)),
            traffic_of(step) or ("by match" if step.get("matches") else "-"),
            _pause_after(rollout, number),
            _state(position, number),
        ]
        for number, step in enumerate(rollout.steps, 1)
    ]
    return Section(f"Steps of {rollout}", ("STEP", "PODS", "TRAFFIC", "THEN WAITS FOR", "STATE"), rows)


def _pause_after(rollout: KruiseRollout, number: int) -> str:
    seconds = rollout.pause_after(number)
    return "-" if not rollout.stops_after(number) else "approval" if seconds is None else format_duration(seconds)


def _state(position: Position, number: int) -> State:
    stage, current = position.stage, position.rollout.step_number
    if stage in (Stage.COMPLETE, Stage.FINISHING) or (stage in (*AT_A_STEP, Stage.BEHIND) and number < current):
        return State("Done", Mood.GOOD)
    if stage in (Stage.CANCELLED, Stage.CANCELLING) and number <= current:
        return State("Cancelled", Mood.IDLE)
    if stage not in (*AT_A_STEP, Stage.BEHIND) or number > current:
        return State("NotStarted", Mood.IDLE)
    if position.obstacle:
        return State("NotReady", Mood.DOUBTFUL)
    return State("Paused" if stage in PAUSES else "Running", Mood.BUSY)
