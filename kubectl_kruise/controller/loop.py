"""The control loop: it takes in changes, wakes the workloads that they concern, and gives each a pass when it is due.

One thread owns the cache and makes every decision. Others only talk to the server, and post what they learn to it.
"""

import time
from collections.abc import Callable, Iterable
from functools import partial

from kubectl_kruise.controller.election.leadership import LeaderElection
from kubectl_kruise.controller.election.upstreams import Upstreams
from kubectl_kruise.controller.inbox import Inbox
from kubectl_kruise.controller.journal import Journal
from kubectl_kruise.controller.passes import Passes
from kubectl_kruise.controller.settings import Settings
from kubectl_kruise.controller.work import Work
from kubectl_kruise.controller.work_list import WorkList
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.model.objects import Object
from kubectl_kruise.source.cache import Cache
from kubectl_kruise.source.informers import Informers
from kubectl_kruise.source.reader import Reader

_SHUTDOWN_SECONDS = 5.0


class Loop:
    def __init__(
        self,
        reader: Reader,
        selection: Selection,
        context: Context,
        settings: Settings,
        upstreams: Upstreams,
        journal: Journal,
    ) -> None:
        self.selection = selection
        self.kinds = reader.installed(selection)
        self._client = reader.client
        self._inbox = Inbox()
        self.post = self._inbox.post
        self.cache = Cache(self._wake_concerned)
        self.informers = Informers(reader, selection.namespace, self.cache, self.post, journal.warning, self._wake_all)
        self.work_list = WorkList(
            selection, context.kinds, self.cache.snapshot, self._let_go, retries=not settings.is_single_shot
        )
        on_turn = partial(self.post, self._wake_blocked)
        self.election = LeaderElection(reader.client, context.kinds, context.manager, upstreams, on_turn)
        self._stop_by: float | None = None
        self._passes = Passes(
            reader,
            context,
            settings,
            journal,
            cache=self.cache,
            informers=self.informers,
            work_list=self.work_list,
            election=self.election,
            post=self.post,
        )

    @property
    def is_interrupted(self) -> bool:
        return self._passes.is_stopped

    def now(self) -> float:
        return self._client.now()

    def interrupt(self) -> None:
        """Safe to call from a signal handler."""
        self._passes.is_stopped = True
        self.post(lambda: None)

    def run_until(self, is_done: Callable[[], bool], deadline: float | None = None) -> bool:
        """False if it was interrupted, or the monotonic deadline came first."""
        while not is_done():
            if self.is_interrupted or (deadline is not None and time.monotonic() >= deadline):
                return False
            self._inbox.receive(until=min(filter(None, (deadline, self._passes.next_at)), default=None))
            self._passes.start_due()
        return True

    def observe_until(self, is_done: Callable[[], bool]) -> bool:
        """Like `run_until`, but only the cache is kept up to date: nothing is planned yet."""
        while not (is_done() or self.is_interrupted):
            self._inbox.receive(until=None)
        return not self.is_interrupted

    def read_again(self, works: Iterable[Work]) -> None:
        """All at the same moment, so that they share the read. The Events so far go out meanwhile."""
        self._passes.reporter.send_events()
        for work in works:
            work.wants_read, work.not_before = True, 0
            self._passes.wake(work)

    def stop_writing(self) -> bool:
        """Let the steps that have begun end, and start no more. False if one is still on its way."""
        self._passes.is_stopped = True
        running = [work for work in self.work_list if work.execution]
        for work in running:
            if work.execution:
                work.execution.cancel()
        deadline = self._stop_by = self._stop_by or time.monotonic() + _SHUTDOWN_SECONDS
        while any(work.execution for work in running) and time.monotonic() < deadline:
            self._inbox.receive(until=deadline)
        return not any(work.execution for work in running)

    def close(self) -> None:
        is_quiet = self.stop_writing()
        self._passes.reporter.close()
        self.election.close(release=is_quiet)
        # Last, or the requests above would each be handed a watch's closed connection, and have to open it again.
        self.informers.stop()

    def _wake_concerned(self, old: Object | None, new: Object | None) -> None:
        for work in self.work_list.concerned(old, new):
            self._passes.wake(work)

    def _wake_all(self) -> None:
        for work in self.work_list:
            self._passes.wake(work)

    def _wake_blocked(self) -> None:
        for work in self.work_list:
            if work.blocker or not self.election.is_writer(work.workload):
                self._passes.wake(work)

    def _let_go(self, work: Work) -> None:
        namespace = work.workload.namespace
        self._passes.set_blocker(work, None)
        self.election.forget(work.workload)
        if self.selection.namespace is None and not self.work_list.has_any_in(namespace):
            self.election.leave(namespace)
