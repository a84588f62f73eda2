"""Decides what is worth telling the user and the cluster's Events: each thing once, when it is new."""

from collections.abc import Iterable

from kubectl_kruise.controller.election.blocker import Blocker
from kubectl_kruise.controller.journal import Journal
from kubectl_kruise.controller.work import Work
from kubectl_kruise.controller.writing.events import Recorder
from kubectl_kruise.controller.writing.execution import Failure
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.planner.actions import Step
from kubectl_kruise.planner.plan import Plan

# A wait that is over sooner than this is just a rollout at work.
_WORTH_TELLING_SECONDS = 2.0
_EVENT_PATIENCE_SECONDS = 3.0


class Reporter:
    def __init__(self, journal: Journal, recorder: Recorder) -> None:
        self._journal = journal
        self._recorder = recorder
        # By message: the workloads that it holds up.
        self._blockers: dict[str, set[str]] = {}

    def send_events(self) -> None:
        self._recorder.flush_soon()

    def close(self) -> None:
        self._recorder.close(_EVENT_PATIENCE_SECONDS)

    def blocker(self, work: Work, blocker: Blocker | None) -> None:
        """Call it before the work's own blocker is replaced."""
        before, after = (each.message if each else "" for each in (work.blocker, blocker))
        if before == after:
            return
        held_up = self._blockers.get(before, set())
        held_up.discard(work.workload.uid)
        if before and not held_up:
            self._blockers.pop(before, None)
        if after and after not in self._blockers:
            self._journal.standing_by(after)
        if after:
            self._blockers.setdefault(after, set()).add(work.workload.uid)

    def notices(self, work: Work, plan: Plan) -> None:
        for notice in plan.notices:
            if notice.message in work.told_notices:
                continue
            if notice.event:
                self._recorder.record(work.workload, notice.event, notice.message, is_warning=True)
            else:
                self._journal.warning(notice.message, work.workload)
        work.told_notices = frozenset(notice.message for notice in plan.notices)

    def resting(self, work: Work, plan: Plan, now: float) -> float | None:
        """Tell what it waits for. If it is too early to, return the time at which to ask again."""
        reasons = tuple(wait.reason for wait in plan.waits)
        if work.idle_since is None:
            work.idle_since = now
        if reasons == work.told_waits:
            return None
        due_at = work.idle_since + _WORTH_TELLING_SECONDS
        if now < due_at and not (plan.is_settled or plan.invalid):
            return due_at
        work.told_waits, work.idle_since = reasons, now
        self._journal.resting(work.workload, plan.waits)
        return None

    def outcome(self, workload: Managed, completed: Iterable[Step], refusals: list[Failure]) -> None:
        for step in completed:
            for pvc, why in step.lost_pvcs:
                self._recorder.record_lost_pvc(workload, pvc, why)
            if step.event and step.announces_success:
                last = step.actions[-1]
                self._recorder.record(
                    workload, f"Successful{step.event}", f"{last.verb.value} {last.target}: {last.reason}"
                )
        for failure in refusals:
            if failure.step.event:
                self._recorder.record(workload, f"Failed{failure.step.event}", failure.error.message, is_warning=True)
        if refusals:
            self._journal.failed(workload, str(refusals[0].error))
