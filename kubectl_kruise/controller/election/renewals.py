"""Decides when each of our Leases is taken, renewed and given back.

One of them, the heartbeat, is renewed every 2 s, and so is any whose namespace has work under way. The idle ones
take turns, one a second, and last long enough for that. So the cost at rest does not grow with their number.
"""

import threading
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import partial

from kubectl_kruise.controller.election.own_lease import RENEW_SECONDS, REQUEST_SECONDS, OwnLease, Pace, new_identity
from kubectl_kruise.controller.workers import Workers
from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.model.lease import DEFAULT_LEASE_SECONDS

_TICK_SECONDS = 0.25
_IDLE_GAP_SECONDS = 1.0
# An idle Lease lasts this much longer than a round of them all takes.
_SPARE_SECONDS = 12
# With less time left, a Lease does not wait for its turn.
_URGENT_SECONDS = 3.0
_POLLS_A_SECOND = 5
_AT_ONCE = 16


class Renewals:
    """`wanted` gives the namespaces whose Leases to hold now. It and `on_turn` are called from other threads."""

    def __init__(
        self,
        client: Client,
        annotations: Mapping[str, str],
        wanted: Callable[[], Collection[str]],
        on_turn: Callable[[], None],
    ) -> None:
        self._new_lease = partial(OwnLease, client, identity=new_identity(), annotations=annotations)
        self._wanted = wanted
        self._on_turn = on_turn
        self._lock = threading.Lock()
        self._leases: dict[str, OwnLease] = {}
        self._left: set[str] = set()
        self._under_way: set[OwnLease] = set()
        self._heartbeat: OwnLease | None = None
        self._next_idle_at = 0.0
        self._is_closing = self._is_stopped = False
        self._nudge = threading.Event()
        self._workers = Workers("lease", _AT_ONCE)
        # It must not queue behind the others, or they would look abandoned.
        self._heartbeat_worker = Workers("heartbeat", 1)
        self._thread = threading.Thread(target=self._run, name="leases", daemon=True)
        self._thread.start()

    def get(self, namespace: str) -> OwnLease | None:
        return None if namespace in self._left else self._leases.get(namespace)

    def enter(self, namespace: str) -> OwnLease:
        with self._lock:
            if self.get(namespace) is None:
                self._left.discard(namespace)
                self._leases.setdefault(namespace, self._new_lease(namespace))
                self.nudge()
            return self._leases[namespace]

    def leave(self, namespace: str) -> None:
        with self._lock:
            self._left |= {namespace} & self._leases.keys()
        self.nudge()

    def nudge(self) -> None:
        self._nudge.set()

    def close(self, *, release: bool) -> None:
        with self._lock:
            self._left, self._is_closing, self._is_stopped = set(self._leases), True, not release
        self.nudge()
        self._thread.join(REQUEST_SECONDS)
        self._is_stopped = True

    def _run(self) -> None:
        while not (self._is_stopped or (self._is_closing and not self._leases)):
            self._nudge.clear()
            wanted = () if self._is_closing else self._wanted()
            with self._lock:
                self._start_what_is_due(wanted)
            if self._leases or not self._is_closing:
                self._nudge.wait(_TICK_SECONDS)

    def _start_what_is_due(self, wanted: Collection[str]) -> None:
        kept = [each for namespace, each in self._leases.items() if namespace in wanted and namespace not in self._left]
        self._choose_heartbeat(kept)
        for lease in set(self._leases.values()).difference(kept, self._under_way):
            if lease.needs_release:
                lease.end_leadership()
                self._start(lease, lease.release)
            elif lease.namespace in self._left:
                del self._leases[lease.namespace]
                self._left.discard(lease.namespace)

        idle_pace = Pace()
        if self._heartbeat and len(kept) * _IDLE_GAP_SECONDS + _SPARE_SECONDS > DEFAULT_LEASE_SECONDS:
            idle_pace = Pace(int(len(kept) * _IDLE_GAP_SECONDS) + _SPARE_SECONDS, self._heartbeat.namespace)
        waiting = [each for each in kept if each not in self._under_way]
        due = [each for each in waiting if self._is_due(each, len(kept))]
        idle = [each for each in waiting if not each.turns_without_it and each.age >= RENEW_SECONDS]
        if (now := time.monotonic()) >= self._next_idle_at and (others := set(idle).difference(due)):
            due.append(min(others, key=lambda each: each.time_left))
            self._next_idle_at = max(self._next_idle_at, now - _TICK_SECONDS) + _IDLE_GAP_SECONDS
        for lease in due:
            self._start(lease, partial(lease.take_turn, Pace() if lease is self._heartbeat else idle_pace))

    def _choose_heartbeat(self, kept: list[OwnLease]) -> None:
        # A change costs a renewal of every Lease, so one failed request is no reason for it.
        fit = [each for each in kept if each.leadership is not None or each.last_turn is None]
        if self._heartbeat not in fit:
            self._heartbeat = max(fit, key=lambda each: each.leadership is not None, default=None)

    def _is_due(self, lease: OwnLease, count: int) -> bool:
        if lease.last_turn is None:
            return True
        if lease.is_namespace_terminating:
            return not lease.askers <= lease.shut_out
        if lease.turns_without_it:
            # The first looks come quickly, to tell whether its holder is alive.
            pause = 1 if lease.needs_release else max(min(lease.turns_without_it, count / _POLLS_A_SECOND), 1)
            return lease.last_turn.elapsed >= pause
        named = lease.pace.heartbeat_namespace
        if named and self._heartbeat and named != self._heartbeat.namespace:
            return True
        if lease is self._heartbeat or lease.users:
            return lease.age >= RENEW_SECONDS
        return lease.time_left < _URGENT_SECONDS

    def _start(self, lease: OwnLease, request: Callable[[], None]) -> None:
        self._under_way.add(lease)
        workers = self._heartbeat_worker if lease is self._heartbeat else self._workers
        workers.submit(partial(self._perform, lease, request))

    def _perform(self, lease: OwnLease, request: Callable[[], None]) -> None:
        before, was_fresh = _state(lease), lease.is_fresh
        try:
            # A Lease that cannot be given back lapses.
            with suppress(KubeError):
                if not self._is_stopped:
                    request()
        finally:
            with self._lock:
                self._under_way.discard(lease)
        if before != _state(lease) or (lease.users and not was_fresh):
            self._on_turn()
        if self._left or lease.last_turn is None:
            self.nudge()


def _state(lease: OwnLease) -> object:
    rival = lease.rival
    return lease.leadership, rival and rival.is_seen_renewing, lease.error is None, lease.shut_out
