"""The Lease by which our own instances keep each other out of a namespace."""

import os
import secrets
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from kubectl_kruise.controller.authority.stopwatch import Stopwatch
from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import Conflict, KubeError, NotFound
from kubectl_kruise.model.lease import DEFAULT_LEASE_SECONDS, OWN_LEASE, Lease
from kubectl_kruise.model.resources import LEASES, Json
from kubectl_kruise.model.times import format_time

_RENEW_SECONDS = 2.0
# Well short of the Lease's duration, so that a write which starts in time is over before anyone else may start.
_WRITE_WITHIN_SECONDS = 10.0
_REQUEST_SECONDS = 4.0


def new_identity() -> str:
    return f"{socket.gethostname()}_{os.getpid()}_{secrets.token_hex(4)}"


class OwnLease:
    """Takes and renews it from a thread of its own, for as long as `is_wanted` says so.

    `after` is an earlier holder of the same identity that was stopped, and may still be giving it back.
    """

    def __init__(
        self,
        client: Client,
        namespace: str,
        identity: str,
        is_wanted: Callable[[], bool],
        on_turn: Callable[[], None],
        after: "OwnLease | None" = None,
    ) -> None:
        self._client = client.with_timeout(_REQUEST_SECONDS)
        self._namespace = namespace
        self._identity = identity
        self._is_wanted = is_wanted
        self._on_turn = on_turn
        self._held: Lease | None = None
        self._renewed: Stopwatch | None = None
        self._term = 0
        # The live Lease of another instance, and whether that instance was seen to renew it.
        self.rival: Lease | None = None
        self.is_rival_alive = False
        self.error: KubeError | None = None
        self._releases = True
        self._is_stopped = False
        self._nudge = threading.Event()
        earlier = after._thread if after else None
        self._thread: threading.Thread = threading.Thread(
            target=self._run, args=(earlier,), name=f"lease {namespace}", daemon=True
        )
        self._thread.start()

    @property
    def term(self) -> int | None:
        """Counts the unbroken periods for which we have held it. None while we may not write."""
        renewed = self._renewed
        return self._term if renewed and renewed.elapsed < _WRITE_WITHIN_SECONDS else None

    @property
    def has_ended(self) -> bool:
        return not self._thread.is_alive()

    def nudge(self) -> None:
        self._nudge.set()

    def stop(self, *, release: bool) -> None:
        self._releases, self._is_stopped = release, True
        self.nudge()

    def join(self) -> None:
        self._thread.join(_REQUEST_SECONDS)

    def _run(self, earlier: threading.Thread | None) -> None:
        if earlier:
            earlier.join()
        while not self._is_stopped:
            before = self.term, self.is_rival_alive, self.rival is None, self.error is None
            self._nudge.clear()
            try:
                self._take_turn()
                self.error = None
            except (Conflict, NotFound) as refusal:
                # Someone has changed or deleted it, and may be writing already.
                self._held = self._renewed = None
                self.error = refusal if isinstance(refusal, NotFound) and before[0] is None else None
            except KubeError as error:
                self._held, self.error = None, error
            if before != (self.term, self.is_rival_alive, self.rival is None, self.error is None):
                self._on_turn()
            if not self._is_stopped:
                self._nudge.wait(_RENEW_SECONDS if self._held else _RENEW_SECONDS / 2)
        if self._releases:
            with suppress(KubeError):
                self._release()

    def _take_turn(self) -> None:
        if not self._is_wanted():
            self._release()
            return
        lease = self._held or self._read()
        now = self._client.now()
        if lease and lease.holder != self._identity and lease.is_live(now):
            earlier, self.rival, self._renewed = self.rival, lease, None
            self.is_rival_alive |= earlier is not None and earlier.resource_version != lease.resource_version
            return
        attempt = Stopwatch()
        is_renewal = lease is not None and lease.holder == self._identity
        self._held = self._store(lease, self._record(lease, now, is_renewal=is_renewal))
        # Someone else may have written during a gap, so work resumes under a new term, from a fresh read.
        self._term += not is_renewal or self.term is None
        self._renewed, self.rival, self.is_rival_alive = attempt, None, False

    def _record(self, lease: Lease | None, now: float, *, is_renewal: bool) -> Json:
        stamp = format_time(now, microseconds=True)
        if lease and is_renewal:
            return lease.spec | {"renewTime": stamp}
        return {
            "holderIdentity": self._identity,
            "leaseDurationSeconds": DEFAULT_LEASE_SECONDS,
            "acquireTime": stamp,
            "renewTime": stamp,
            "leaseTransitions": lease.spec.get("leaseTransitions", 0) + 1 if lease else 0,
        }

    def _release(self) -> None:
        if self._renewed is None:
            return
        self._renewed = None
        lease, self._held = self._held or self._read(), None
        if lease and lease.holder == self._identity:
            self._store(lease, lease.spec | {"holderIdentity": ""})

    def _read(self) -> Lease | None:
        raw = self._client.get(LEASES, self._namespace, OWN_LEASE)
        return Lease(raw) if raw else None

    def _store(self, lease: Lease | None, spec: Json) -> Lease:
        if lease is None:
            return Lease(self._client.create(LEASES, self._namespace, {"metadata": {"name": OWN_LEASE}, "spec": spec}))
        return Lease(self._client.update(LEASES, self._namespace, OWN_LEASE, lease.raw | {"spec": spec}))
