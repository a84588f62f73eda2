"""Where a Rollout stands. Its status keeps the last step of a release that has ended, so the phase is asked first."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from kubectl_kruise.common.times import format_duration, format_time, parse_time
from kubectl_kruise.diagnose.facts import Facts, last_step_at
from kubectl_kruise.kinds.batchrelease.progress import ReleaseProgress, progress_of
from kubectl_kruise.kinds.batchrelease.view import RELEASABLE, BatchRelease
from kubectl_kruise.kinds.rollout.view import KruiseRollout, releasing_rollout, rollout_of
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot


class Stage(Enum):
    """The values are what is said of each."""

    UNSEEN = "kruise-rollout has not acted on it yet"
    NO_WORKLOAD = "its workload, {workload}, was not found"
    DISABLED = "it is disabled, so a change to {workload} goes out with no steps"
    UNUSED = "it has run no release of {workload}"
    COMPLETE = "its last release of {workload} is complete"
    CANCELLED = "its last release of {workload} was cancelled at {step}, so there is nothing to approve"
    STARTING = "it holds {workload}, and has yet to start step 1"
    BEHIND = "it is at {step}, and has yet to act on the latest change to {workload}"
    UPDATING = "{step} waits for its pods to be updated and ready"
    ROUTING = "{step} waits for its traffic to be routed"
    APPROVAL = "{step} waits for approval"
    TIMED = "{step} pauses for {pause}"
    ADVANCING = "{step} is done, and it has yet to go on"
    BY_HAND = "it is paused by hand at {step}"
    FINISHING = "all steps are done, and it is finishing the release of {workload}"
    CANCELLING = "it is cancelling the release, as {workload} is back on its old template"
    LEAVING = "it is letting go of {workload}, whose pods then all update"


PAUSES = (Stage.APPROVAL, Stage.TIMED, Stage.BY_HAND)
AT_REST = (Stage.UNUSED, Stage.COMPLETE, Stage.CANCELLED, Stage.DISABLED)
NOT_WORKING = (Stage.UNSEEN, Stage.NO_WORKLOAD)
AT_A_STEP = (Stage.UPDATING, Stage.ROUTING, Stage.ADVANCING, *PAUSES)
_BY_STEP_STATE = {
    "StepTrafficRouting": Stage.ROUTING,
    "StepMetricsAnalysis": Stage.ROUTING,
    "StepReady": Stage.ADVANCING,
    "Completed": Stage.FINISHING,
}


@dataclass(frozen=True)
class Position:
    rollout: KruiseRollout
    # None if it does not exist, or was not read.
    workload: Managed | None
    snapshot: Snapshot

    @cached_property
    def stage(self) -> Stage:
        rollout = self.rollout
        if rollout.phase in ("Disabling", "Terminating") or (rollout.is_releasing and not rollout.is_enabled):
            return Stage.LEAVING
        if not rollout.is_enabled:
            return Stage.DISABLED
        if rollout.is_releasing:
            return self._stage_of_release
        if self.workload and releasing_rollout(self.workload) == rollout.name:
            return Stage.STARTING
        if rollout.phase in ("", "Initial"):
            return Stage.NO_WORKLOAD if rollout.phase and not self.workload else Stage.UNSEEN
        if rollout.is_cancelled:
            return Stage.CANCELLED
        return Stage.COMPLETE if rollout.condition_named("Progressing") else Stage.UNUSED

    @property
    def _stage_of_release(self) -> Stage:
        rollout = self.rollout
        reasons = {"Initializing": Stage.STARTING, "Finalising": Stage.FINISHING, "Cancelling": Stage.CANCELLING}
        if stage := reasons.get(rollout.reason):
            return stage
        if rollout.is_paused_by_hand:
            return Stage.BY_HAND
        if rollout.is_behind(self.workload):
            return Stage.BEHIND
        if rollout.awaits_approval:
            return Stage.APPROVAL
        if rollout.step_state == "StepPaused":
            return Stage.TIMED if rollout.stops_after(rollout.step_number) else Stage.ADVANCING
        return _BY_STEP_STATE.get(rollout.step_state, Stage.UPDATING)

    @property
    def is_moving(self) -> bool:
        """Whether it is in a release, and goes further by itself."""
        return self.stage not in (*PAUSES, *AT_REST, *NOT_WORKING)

    @cached_property
    def progress(self) -> ReleaseProgress | None:
        """Of the BatchRelease that it has made for the release under way."""
        release = self.snapshot.get(BatchRelease, self.rollout.namespace, self.rollout.name)
        is_known = release and release.rollout_name and Pod not in self.snapshot.unknown
        return progress_of(release, self.snapshot) if release and is_known and self.stage in AT_A_STEP else None

    @property
    def obstacle(self) -> str:
        """What keeps the pods of its step from being ready. They can also fail during a pause."""
        return self.progress.obstacle if self.progress else ""

    @property
    def pause_ends_at(self) -> float | None:
        began = parse_time(self.rollout.step.get("lastUpdateTime"))
        return began + (self.rollout.pause_seconds or 0) if began else None

    @property
    def still_since(self) -> float | None:
        """When it last moved, or should have."""
        rollout = self.rollout
        if self.stage is Stage.TIMED:
            return self.pause_ends_at
        times = [rollout.created_at, parse_time(rollout.condition_named("Progressing").get("lastUpdateTime"))]
        if self.stage is not Stage.STARTING:
            pods = self.workload.own_pods(self.snapshot) if self.workload else []
            times += [parse_time(rollout.step.get("lastUpdateTime")), *map(last_step_at, pods)]
        return max(filter(None, times), default=None)

    @property
    def text(self) -> str:
        rollout, ends_at = self.rollout, self.pause_ends_at
        pause = format_duration(rollout.pause_seconds or 0) + (f", until {format_time(ends_at)}" if ends_at else "")
        step = f"step {rollout.step_number} of {len(rollout.steps)}"
        text = self.stage.value.format(workload=self.workload or rollout.target, step=step, pause=pause)
        joint = ": " if self.stage is Stage.UPDATING else ", but "
        return f"{text}{joint}{self.obstacle}" if self.obstacle else text


def workloads_of(rollout: KruiseRollout, snapshot: Snapshot) -> list[Managed]:
    target = rollout.target
    found = (snapshot.get(view, rollout.namespace, target.name) for view in RELEASABLE if target and target.is_of(view))
    return [each for each in found if each]


def position_of(facts: Facts) -> Position | None:
    """Of a Rollout, or of the one that releases a workload."""
    subject, snapshot = facts.workload, facts.snapshot
    if isinstance(subject, KruiseRollout):
        return Position(subject, next(iter(workloads_of(subject, snapshot)), None), snapshot)
    rollout = rollout_of(subject, snapshot)
    return Position(rollout, subject, snapshot) if rollout else None


def is_under_way(facts: Facts) -> bool:
    position = position_of(facts)
    return position is not None and position.is_moving
