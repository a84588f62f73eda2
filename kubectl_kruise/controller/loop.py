"""The control loop: a change wakes a workload, which is planned from the cache, and its plan is carried out.

One thread owns the cache and makes every decision. Others only talk to the server, and post what they learn to it.
"""

import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from queue import Empty, SimpleQueue

from kubectl_kruise.controller.authority import Authority, NotTheWriter, Term
from kubectl_kruise.controller.cache import Cache
from kubectl_kruise.controller.events import Recorder
from kubectl_kruise.controller.execution import Execution, Outcome
from kubectl_kruise.controller.feeds import Feeds
from kubectl_kruise.controller.journal import Journal
from kubectl_kruise.controller.official_watch import Objection
from kubectl_kruise.controller.reporting import Reporter
from kubectl_kruise.controller.rereads import Rereads, Scope
from kubectl_kruise.controller.roster import Roster
from kubectl_kruise.controller.schedule import Schedule
from kubectl_kruise.controller.work import FIRST_AUDIT_SECONDS, Key, Work, new_seed
from kubectl_kruise.controller.workers import Workers
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.kube.reading import Reader
from kubectl_kruise.kube.retries import backoff
from kubectl_kruise.model.errors import InvalidField
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.selection import Selection
from kubectl_kruise.planner.context import Context
from kubectl_kruise.planner.kinds import plan as make_plan
from kubectl_kruise.planner.plan import Cause, Plan, Wait

PASSES_AT_ONCE = 6
_RETRY_SECONDS = 1.0
_SHORTEST_GAP_SECONDS = 0.02
# While pods are changing, the counters in the status are written no more often than this.
_STATUS_GAP_SECONDS = 0.5
_LONGEST_AUDIT_SECONDS = 600.0
_LONGEST_READ_PAUSE_SECONDS = 15.0
_SHUTDOWN_SECONDS = 5.0


@dataclass(frozen=True, slots=True)
class Settings:
    concurrency: int = 16
    assumes_no_manager: bool = False
    # Set for a single shot: no workload gets more passes than this, and what is refused is not tried again.
    most_passes: int | None = None


class Loop:
    def __init__(
        self, reader: Reader, selection: Selection, context: Context, settings: Settings, journal: Journal
    ) -> None:
        self.selection = selection
        self.kinds = reader.installed(selection)
        self.is_interrupted = False
        self._client = reader.client
        self._context = replace(context, will_plan_again=settings.most_passes is None)
        self._settings = settings
        self._journal = journal
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._schedule: Schedule[Key] = Schedule()
        self._passes = Workers("pass", PASSES_AT_ONCE)
        self._writers = Workers("write", settings.concurrency)
        self.cache = Cache(self._route)
        self.roster = Roster(selection, self.cache.snapshot, self._let_go, retries=settings.most_passes is None)
        self.feeds = Feeds(reader, selection.namespace, self.cache, self._inbox.put, journal, self._wake_all)
        self.authority = Authority(
            reader.client, partial(self._inbox.put, self._wake_blocked), assumes_no_manager=settings.assumes_no_manager
        )
        self._rereads = Rereads(reader, self.cache, Workers("read", 2), self._inbox.put)
        self._reporter = Reporter(journal, Recorder(self.authority.writer_for))

    def now(self) -> float:
        return self._client.now()

    def post(self, call: Callable[[], None]) -> None:
        """Have the loop's thread make this call. Safe from any other."""
        self._inbox.put(call)

    def interrupt(self) -> None:
        """Safe to call from a signal handler."""
        self.is_interrupted = True
        self._inbox.put(lambda: None)

    def run_until(self, is_done: Callable[[], bool], deadline: float | None = None) -> bool:
        """False if it was interrupted, or the monotonic deadline came first."""
        while not is_done():
            if self.is_interrupted or (deadline is not None and time.monotonic() >= deadline):
                return False
            self._receive(until=min(filter(None, (deadline, self._schedule.next_at)), default=None))
            for key in self._schedule.take_due(time.monotonic()):
                self._visit(key)
            self._rereads.start()
        return True

    def observe_until(self, is_done: Callable[[], bool]) -> bool:
        """Like `run_until`, but only the cache is kept up to date: nothing is planned yet."""
        while not (is_done() or self.is_interrupted):
            self._receive(until=None)
        return not self.is_interrupted

    def read_again(self, work: Work) -> None:
        work.wants_read = True
        self._wake(work)

    def close(self) -> None:
        """Let the steps that have begun end, then give up our Leases."""
        self.is_interrupted = True
        running = [work for work in self.roster if work.execution]
        for work in running:
            if work.execution:
                work.execution.cancel()
        deadline = time.monotonic() + _SHUTDOWN_SECONDS
        while any(work.execution for work in running) and time.monotonic() < deadline:
            self._receive(until=deadline)
        self.feeds.stop()
        self._reporter.close()
        self.authority.close(release=not any(work.execution for work in running))

    def _receive(self, *, until: float | None) -> None:
        with suppress(Empty):
            self._inbox.get(timeout=None if until is None else min(max(until - time.monotonic(), 0), 3600))()
            # Only what is here already, so that a storm of events cannot starve the planning.
            for _ in range(self._inbox.qsize()):
                self._inbox.get_nowait()()

    def _route(self, old: Object | None, new: Object | None) -> None:
        for work in self.roster.concerned(old, new):
            self._wake(work)

    def _let_go(self, work: Work) -> None:
        namespace = work.workload.namespace
        self._object(work, None)
        if self.selection.namespace is None and not self.roster.has_any_in(namespace):
            self.authority.leave([namespace])

    def _wake(self, work: Work) -> None:
        work.is_dirty = True
        self._schedule.add(work.key, max(work.not_before, time.monotonic()))

    def _wake_all(self) -> None:
        for work in self.roster:
            self._wake(work)

    def _wake_blocked(self) -> None:
        for work in self.roster:
            if work.objection or not self.authority.is_writer(work.workload):
                self._wake(work)

    def _visit(self, key: Key, *, is_fresh: bool = False) -> None:
        work = self.roster.current(key)
        if work is None or work.is_busy or self.is_interrupted:
            return
        term = self._clearance(work.workload)
        if isinstance(term, Objection):
            self._object(work, term)
            work.read_in = None
            self._schedule.add(key, time.monotonic() + _RETRY_SECONDS)
            return
        if not work.failed_reads:
            self._object(work, None)
        if work.wants_read or (work.audit_at is not None and work.audit_at <= time.monotonic()):
            self._read(work, term)
            return
        plan = self._plan(work)
        if not (plan.first or plan.steps or plan.status) or work.passes == self._settings.most_passes:
            self._rest(work, plan)
        elif work.read_in != term or (plan.needs_fresh_read and not is_fresh):
            self._read(work, term)
        else:
            self._execute(work, plan, term)

    def _object(self, work: Work, objection: Objection | None) -> None:
        self._reporter.objection(work, objection)
        work.objection = objection

    def _clearance(self, workload: Managed) -> Term | Objection:
        kind, manager = type(workload), self._context.manager
        try:
            term = self.authority.claim(kind, workload.namespace)
            if isinstance(term, Objection) and term.message:
                return term
            needed = [self.feeds.of(view) for view in (kind, *kind.needs(manager))]
            consulted = [self.feeds.of(view) for view in kind.consults(manager)]
        except KubeError as error:
            return Objection.to(error)
        if error_in_feed := next((feed.error for feed in needed if feed.error), None):
            return Objection.to(error_in_feed)
        return term if all(feed.is_listed or feed.error for feed in (*needed, *consulted)) else Objection("")

    def _plan(self, work: Work) -> Plan:
        began, now, workload = time.monotonic(), self._client.now(), work.workload
        context = replace(self._context, now=now, memory=work.setbacks.memory(now), seed=work.seed)
        try:
            plan = make_plan(workload, self.cache.snapshot, context)
        except Exception as error:
            # One object that trips the planner must not stop the work on all the others.
            invalid = InvalidField("spec", f"cannot be planned ({type(error).__name__})", remedy="please report this")
            plan = Plan(workload, waits=(Wait(Cause.INVALID, str(invalid)),), invalid=invalid)
        # Planning takes at most a quarter of the time, however many pods there are and however fast they change.
        work.not_before = time.monotonic() + max(_SHORTEST_GAP_SECONDS, 3 * (time.monotonic() - began))
        work.plan, work.planned_at, work.is_dirty = plan, now, False
        self.roster.note_waits(work, plan)
        self._reporter.notices(work, plan)
        return plan

    def _rest(self, work: Work, plan: Plan) -> None:
        key, now, server_now = work.key, time.monotonic(), self._client.now()
        # As of the plan: a backoff that has run out since then still needs its timer.
        retries = (setback.retry_at for setback in work.setbacks.active(work.planned_at).values())
        timers = [now + at - server_now for at in (plan.wake_at, *retries) if at is not None]
        # A lost event must not leave a rollout waiting for ever, so a long wait is checked against the server.
        if plan.is_settled or plan.invalid:
            work.audit_at = None
        elif work.audit_at is None:
            work.audit_at = now + work.audit_interval
        for at in filter(None, (*timers, work.audit_at, self._reporter.resting(work, plan, now))):
            self._schedule.add(key, max(at, work.not_before))

    def _read(self, work: Work, term: Term) -> None:
        kind, manager = type(work.workload), self._context.manager
        # The workload comes last, so that its spec is as new as anything that is judged by it.
        views = (*kind.needs(manager), *kind.consults(manager), kind)
        followed = tuple(view for view in views if view.resource.namespaced and self.feeds.is_followed(view))
        work.is_reading = True
        self._rereads.request(Scope(work.workload.namespace, followed), partial(self._after_read, work, term))

    def _after_read(self, work: Work, term: Term, error: KubeError | None) -> None:
        key, work.is_reading = work.key, False
        if error:
            self._object(work, Objection.to(error))
            pause = backoff(work.failed_reads, first=_RETRY_SECONDS, longest=_LONGEST_READ_PAUSE_SECONDS)
            work.failed_reads, work.wants_read, work.not_before = work.failed_reads + 1, True, time.monotonic() + pause
            self._wake(work)
            return
        if work.audit_at is not None:
            work.audit_interval = min(2 * work.audit_interval, _LONGEST_AUDIT_SECONDS)
        work.read_in, work.wants_read, work.failed_reads, work.audit_at = term, False, 0, None
        self._visit(key, is_fresh=True)

    def _execute(self, work: Work, plan: Plan, term: Term) -> None:
        now = time.monotonic()
        work.is_dirty = True
        status_due_at = work.status_written_at + _STATUS_GAP_SECONDS
        if plan.status and now < status_due_at and work.workload.is_observed and not self._settings.most_passes:
            if plan.first or plan.steps:
                plan = replace(plan, status=None)
            elif not all(wait.cause.is_hold for wait in plan.waits):
                self._schedule.add(work.key, status_due_at)
                return
        try:
            # The term of the read, not the present one: we may have been suspended while planning.
            writer = self.authority.writer_for(work.workload, term)
        except NotTheWriter:
            self._wake(work)
            return
        work.execution = Execution(plan, writer, self._writers, self._journal)
        future = self._passes.submit(work.execution.run)
        future.add_done_callback(lambda done: self._inbox.put(partial(self._after_execution, work, plan, done)))

    def _after_execution(self, work: Work, plan: Plan, future: "Future[Outcome]") -> None:
        work.execution = None
        outcome, now = future.result(), self._client.now()
        for item in outcome.gone:
            self.cache.forget(item)
        for item in outcome.seen:
            self.cache.observe(item)
        refusals = work.setbacks.record(outcome, now)
        self._reporter.outcome(work.workload, outcome.completed, refusals)
        if plan.status in outcome.completed:
            work.status_written_at = time.monotonic()
        if plan.first or plan.steps:
            work.idle_since, work.audit_at, work.audit_interval = None, None, FIRST_AUDIT_SECONDS
        work.passes += 1
        work.wants_read |= outcome.is_in_doubt
        # A creation that may yet land is planned again under the same name, so that only one of the two can succeed.
        work.seed = work.seed if outcome.is_in_doubt or outcome.failures else new_seed()
        self._wake(work)
