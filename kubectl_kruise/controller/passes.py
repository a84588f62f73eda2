"""One pass over one workload: may we write, is a fresh read due, what is the plan, and what became of it."""

import time
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from weakref import WeakValueDictionary

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.controller.election.blocker import Blocker
from kubectl_kruise.controller.election.leadership import LeaderElection, Leadership, NotTheWriter
from kubectl_kruise.controller.inbox import Post
from kubectl_kruise.controller.journal import Journal
from kubectl_kruise.controller.observing.rereads import Rereads
from kubectl_kruise.controller.reporting import Reporter
from kubectl_kruise.controller.schedule import Schedule, on_the_beat
from kubectl_kruise.controller.settings import Settings
from kubectl_kruise.controller.turns import Turns
from kubectl_kruise.controller.work import FIRST_AUDIT_SECONDS, Key, Work, new_seed
from kubectl_kruise.controller.work_list import WorkList
from kubectl_kruise.controller.workers import Workers
from kubectl_kruise.controller.writing.events import Recorder
from kubectl_kruise.controller.writing.execution import Execution, ExecutionResult
from kubectl_kruise.controller.writing.quota import QuotaRoom
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.planning import plan as make_plan
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.kube.retries import backoff
from kubectl_kruise.planner.plan import Cause, Plan, Wait, are_all_holds
from kubectl_kruise.source.cache import Cache
from kubectl_kruise.source.informers import Informers
from kubectl_kruise.source.reader import Reader

_RETRY_SECONDS = 1.0
_SHORTEST_GAP_SECONDS = 0.02
# While pods are changing, the counters in the status are written no more often than this.
_STATUS_GAP_SECONDS = 0.5
_LONGEST_AUDIT_SECONDS = 600.0
_LONGEST_READ_PAUSE_SECONDS = 15.0


class Passes:
    """Used from the loop's thread. Reads and writes run on other threads, and post their results back."""

    def __init__(
        self,
        reader: Reader,
        context: Context,
        settings: Settings,
        journal: Journal,
        *,
        cache: Cache,
        informers: Informers,
        work_list: WorkList,
        election: LeaderElection,
        post: Post,
    ) -> None:
        self.is_stopped = False
        self._client = reader.client
        self._context = replace(context, will_plan_again=not settings.is_single_shot)
        self._settings = settings
        self._journal = journal
        self._cache = cache
        self._informers = informers
        self._work_list = work_list
        self._election = election
        self._post = post
        self._began = time.monotonic()
        self._schedule: Schedule[Key] = Schedule()
        self._turns = Turns(settings.concurrency)
        self._runners = Workers("pass", settings.concurrency)
        self._writers = Workers("write", settings.concurrency)
        self._rereads = Rereads(reader, cache, post)
        # By namespace, for as long as a pass is writing there.
        self._quota_rooms: WeakValueDictionary[str, QuotaRoom] = WeakValueDictionary()
        self.reporter = Reporter(journal, Recorder(election.writer_for))

    @property
    def next_at(self) -> float | None:
        return self._schedule.next_at

    def wake(self, work: Work) -> None:
        work.is_dirty = True
        self._schedule.add(work.key, max(work.not_before, time.monotonic()))

    def start_due(self) -> None:
        for work in self._turns.give_out():
            self._visit(work.key)
        for key in self._schedule.take_due(time.monotonic()):
            self._visit(key)
        self._rereads.start()

    def set_blocker(self, work: Work, blocker: Blocker | None) -> None:
        self.reporter.blocker(work, blocker)
        work.blocker, work.awaits_renewal = blocker, False

    def _visit(self, key: Key, *, is_fresh: bool = False) -> None:
        work = self._work_list.current(key)
        if work is None or work.is_busy or self._turns.is_waiting(work) or self.is_stopped:
            return
        leadership = self._clearance(work)
        if isinstance(leadership, Blocker):
            if leadership.message or not work.awaits_renewal:
                self.set_blocker(work, leadership)
                work.read_in = None
            self._schedule.add(key, time.monotonic() + _RETRY_SECONDS)
            return
        if not work.failed_reads:
            self.set_blocker(work, None)
        if work.wants_read or (work.audit_at is not None and work.audit_at <= time.monotonic()):
            self._read(work, leadership)
            return
        plan = self._plan(work)
        if not (plan.first or plan.steps or plan.status) or work.passes == self._settings.most_passes:
            self._rest(work, plan)
        elif work.read_in != leadership:
            self._read(work, leadership)
        elif not self._turns.take(work):
            # Keeping every waiting namespace's Lease fresh would take more requests than the work itself.
            self._election.end_work(work.workload)
            work.is_dirty = True
        elif not self._election.begin_work(work.workload):
            self.set_blocker(work, Blocker(""))
            work.awaits_renewal = True
            self._schedule.add(key, time.monotonic() + _RETRY_SECONDS)
        elif plan.needs_fresh_read and not is_fresh:
            self._read(work, leadership)
        else:
            self._execute(work, plan, leadership)

    def _clearance(self, work: Work) -> Leadership | Blocker:
        workload = work.workload
        kind, manager = type(workload), self._context.manager
        if work.is_namespace_terminating and not workload.is_being_finalized:
            self._election.end_work(workload)
            return Blocker.namespace_terminating(workload.namespace)
        try:
            leadership = self._election.ask_for_leadership(workload)
            if isinstance(leadership, Blocker) and leadership.message:
                return leadership
            needed = [self._informers.of(view) for view in (kind, *self._context.kinds.of(kind).needs(manager))]
            consulted = [self._informers.of(view) for view in self._context.kinds.of(kind).consults(manager)]
        except KubeError as error:
            return Blocker.to(error)
        if error_in_informer := next((informer.error for informer in needed if informer.error), None):
            return Blocker.to(error_in_informer)
        return (
            leadership
            if all(informer.is_listed or informer.error for informer in (*needed, *consulted))
            else Blocker("")
        )

    def _plan(self, work: Work) -> Plan:
        began, now, workload = time.monotonic(), self._client.now(), work.workload
        context = replace(self._context, now=now, memory=work.backoffs.memory(now), seed=work.seed)
        try:
            plan = make_plan(workload, self._cache.snapshot, context)
        except MemoryError:
            raise
        except Exception as error:
            # One object that trips the planner must not stop the work on all the others.
            invalid = InvalidField("spec", f"cannot be planned ({type(error).__name__})", remedy="please report this")
            plan = Plan(workload, waits=(Wait(Cause.INVALID, str(invalid)),), invalid=invalid)
        # Planning takes at most a quarter of the time, however many pods there are and however fast they change.
        work.not_before = time.monotonic() + max(_SHORTEST_GAP_SECONDS, 3 * (time.monotonic() - began))
        work.plan, work.planned_at, work.is_dirty = plan, now, False
        self._work_list.note_waits(work, plan)
        self.reporter.notices(work, plan)
        return plan

    def _rest(self, work: Work, plan: Plan) -> None:
        self._election.end_work(work.workload)
        key, now, server_now = work.key, time.monotonic(), self._client.now()
        # As of the plan: a backoff that has run out since then still needs its timer.
        retries = (each.retry_at for each in work.backoffs.active(work.planned_at).values())
        timers = [now + at - server_now for at in (plan.wake_at, *retries) if at is not None]
        # A lost event must not leave a rollout waiting forever, so a long wait is checked against the server.
        if plan.is_settled or plan.invalid or self._settings.is_single_shot:
            work.audit_at = None
        elif work.audit_at is None:
            work.audit_at = self._began + on_the_beat(now - self._began, work.audit_interval)
        for at in filter(None, (*timers, work.audit_at, self.reporter.resting(work, plan, now))):
            self._schedule.add(key, max(at, work.not_before))

    def _read(self, work: Work, leadership: Leadership) -> None:
        kind, manager = type(work.workload), self._context.manager
        # The workload comes last, so that its spec is as new as anything that is judged by it.
        views = (*self._context.kinds.of(kind).needs(manager), *self._context.kinds.of(kind).consults(manager), kind)
        followed = tuple(view for view in views if view.resource.namespaced and self._informers.is_followed(view))
        work.is_reading = True
        self._rereads.request(work.workload.namespace, followed, partial(self._after_read, work, leadership))

    def _after_read(self, work: Work, leadership: Leadership, error: KubeError | None) -> None:
        key, work.is_reading = work.key, False
        if error:
            self.set_blocker(work, Blocker.to(error))
            pause = backoff(work.failed_reads, first=_RETRY_SECONDS, longest=_LONGEST_READ_PAUSE_SECONDS)
            work.failed_reads, work.wants_read, work.not_before = work.failed_reads + 1, True, time.monotonic() + pause
            self.wake(work)
            return
        if work.audit_at is not None:
            work.audit_interval = min(2 * work.audit_interval, _LONGEST_AUDIT_SECONDS)
        work.read_in, work.wants_read, work.failed_reads, work.audit_at = leadership, False, 0, None
        self._visit(key, is_fresh=True)

    def _execute(self, work: Work, plan: Plan, leadership: Leadership) -> None:
        now = time.monotonic()
        work.is_dirty = True
        status_due_at = work.status_written_at + _STATUS_GAP_SECONDS
        if plan.status and now < status_due_at and work.workload.is_observed and not self._settings.is_single_shot:
            if plan.first or plan.steps:
                plan = replace(plan, status=None)
            elif not are_all_holds(plan.waits):
                self._schedule.add(work.key, status_due_at)
                return
        try:
            # The period of the read, not the present one: we may have been suspended while planning.
            writer = self._election.writer_for(work.workload, leadership)
        except NotTheWriter:
            self.wake(work)
            return
        namespace = work.workload.namespace
        quota_room = self._quota_rooms.setdefault(namespace, QuotaRoom(self._client, namespace))
        work.execution = Execution(plan, writer, self._writers, self._journal, quota_room)
        future = self._runners.submit(work.execution.run)
        future.add_done_callback(lambda done: self._post(partial(self._after_execution, work, plan, done)))

    def _after_execution(self, work: Work, plan: Plan, future: "Future[ExecutionResult]") -> None:
        work.execution = None
        outcome, now = future.result(), self._client.now()
        for item in outcome.gone:
            self._cache.forget(item)
        for item in outcome.seen:
            self._cache.observe(item)
        refusals = work.backoffs.record(outcome, now)
        self.reporter.outcome(work.workload, outcome.completed, refusals)
        if plan.status in outcome.completed:
            work.status_written_at = time.monotonic()
        if plan.first or plan.steps:
            work.idle_since, work.audit_at, work.audit_interval = None, None, FIRST_AUDIT_SECONDS
        work.passes += 1
        work.is_namespace_terminating |= outcome.is_namespace_terminating
        work.wants_read |= outcome.is_in_doubt
        # A creation that may yet land is planned again under the same name, so that only one of the two can succeed.
        work.seed = work.seed if outcome.is_in_doubt or outcome.failures else new_seed()
        self.wake(work)
