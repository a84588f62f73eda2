"""The Lease by which our own instances keep each other out of one namespace.

One rule makes it safe: a write goes out only within 10 s of a renewal, and nobody takes a Lease within 15 s of one.
A renewal names the version that we last wrote, so it fails if anyone has touched the Lease since. How long a Lease
lasts beyond that only decides who keeps an idle namespace.
"""

import math
import os
import secrets
import socket
from collections.abc import Mapping
from typing import NamedTuple

from kubectl_kruise.common.times import format_time
from kubectl_kruise.controller.election.stopwatch import Stopwatch
from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import Conflict, Forbidden, KubeError, NotFound
from kubectl_kruise.model.lease import (
    DEFAULT_LEASE_SECONDS,
    HEARTBEAT_ANNOTATION,
    HOLDER_ANNOTATION,
    OWN_ANNOTATIONS,
    OWN_LEASE,
    Lease,
)
from kubectl_kruise.model.resources import LEASES, Json

RENEW_SECONDS = 2.0
REQUEST_SECONDS = 4.0
# So that a write which starts in time is over before anyone else may start.
_MARGIN_SECONDS = 5.0


def new_identity() -> str:
    return f"{socket.gethostname()}_{os.getpid()}_{secrets.token_hex(4)}"


class Pace(NamedTuple):
    """How long a Lease is to last and, if that is long, where our heartbeat Lease is."""

    duration: int = DEFAULT_LEASE_SECONDS
    heartbeat_namespace: str = ""


class Rival(NamedTuple):
    """Another instance, which holds the Lease."""

    lease: Lease
    # The Lease that it renews most often, of those that we may read.
    witness: Lease
    is_seen_renewing: bool


class OwnLease:
    """`take_turn` and `release` are called by one thread at a time. Any thread may read its state."""

    def __init__(self, client: Client, namespace: str, identity: str, annotations: Mapping[str, str]) -> None:
        self._client = client.with_timeout(REQUEST_SECONDS)
        self.namespace = namespace
        self._identity = identity
        self._annotations = {**annotations, HOLDER_ANNOTATION: identity}
        self._held: Lease | None = None
        self._renewed: Stopwatch | None = None
        self._leadership = 0
        self.pace = Pace()
        self.rival: Rival | None = None
        self.error: KubeError | None = None
        self.last_turn: Stopwatch | None = None
        self.turns_without_it = 0
        # By UID: the workloads that have asked for it, and those of them that are reading or writing now.
        self.askers: set[str] = set()
        self.users: set[str] = set()
        # Those that were there when the namespace was found to be terminating. A later one is in a new namespace.
        self.shut_out: frozenset[str] = frozenset()

    @property
    def age(self) -> float:
        """Seconds since the last renewal."""
        renewed = self._renewed
        return renewed.elapsed if renewed else math.inf

    @property
    def time_left(self) -> float:
        return self.pace.duration - _MARGIN_SECONDS - self.age

    @property
    def leadership(self) -> int | None:
        """Counts the unbroken periods for which we have held it. None while we do not."""
        return self._leadership if self.time_left > 0 else None

    @property
    def allows_writes(self) -> bool:
        return self.age < DEFAULT_LEASE_SECONDS - _MARGIN_SECONDS

    @property
    def is_fresh(self) -> bool:
        """Whether work may begin without a renewal first."""
        return self.age < 2 * RENEW_SECONDS

    @property
    def needs_release(self) -> bool:
        return self._renewed is not None

    @property
    def is_namespace_terminating(self) -> bool:
        error = self.error
        return isinstance(error, Forbidden) and error.is_namespace_terminating

    def take_turn(self, pace: Pace) -> None:
        """Take it or renew it, unless another instance holds it."""
        askers, was_held = frozenset(self.askers), self.leadership is not None
        try:
            self._take_or_renew(pace)
            self.error = None
        except (Conflict, NotFound) as refusal:
            # Someone has changed or deleted it, and may be writing already.
            self._held = self._renewed = None
            self.error = refusal if isinstance(refusal, NotFound) and not was_held else None
        except KubeError as error:
            self._held, self.error = None, error
        if self.is_namespace_terminating:
            self._renewed, self.rival, self.shut_out = None, None, askers
        self.turns_without_it = 0 if self._held else self.turns_without_it + 1
        self.last_turn = Stopwatch()

    def end_leadership(self) -> None:
        self._renewed = self.last_turn = None

    def release(self) -> None:
        """After `end_term`."""
        lease, self._held = self._held or self._read(self.namespace), None
        if lease and lease.holder == self._identity:
            self._store(lease, lease.spec | {"holderIdentity": ""}, {})

    def _take_or_renew(self, pace: Pace) -> None:
        lease = self._held or self._read(self.namespace)
        if lease and lease.holder != self._identity:
            self._renewed = None
            if rival := self._rival_in(lease):
                self.rival = rival
                return
        attempt = Stopwatch()
        is_renewal = lease is not None and lease.holder == self._identity
        spec = self._record(lease, is_renewal=is_renewal) | {"leaseDurationSeconds": pace.duration}
        heartbeat = {HEARTBEAT_ANNOTATION: pace.heartbeat_namespace} if pace.heartbeat_namespace else {}
        self._held = self._store(lease, spec, self._annotations | heartbeat)
        # Someone else may have written during a gap, so work resumes under a new period, from a fresh read.
        self._leadership += not is_renewal or self.leadership is None
        self._renewed, self.pace, self.rival = attempt, pace, None

    def _rival_in(self, lease: Lease) -> Rival | None:
        now, heartbeat, earlier = self._client.now(), None, self.rival
        if not lease.is_live(now):
            return None
        if lease.heartbeat_namespace:
            try:
                heartbeat = self._read(lease.heartbeat_namespace) or Lease({"metadata": {"name": OWN_LEASE}})
            except Forbidden:
                heartbeat = None
        if now >= lease.held_until(heartbeat):
            return None
        witness = heartbeat if heartbeat and heartbeat.holder == lease.holder else lease
        if earlier is None or earlier.witness.uid != witness.uid:
            return Rival(lease, witness, is_seen_renewing=False)
        has_moved = earlier.witness.resource_version != witness.resource_version
        return Rival(lease, witness, earlier.is_seen_renewing or has_moved)

    def _record(self, lease: Lease | None, *, is_renewal: bool) -> Json:
        stamp = format_time(self._client.now(), microseconds=True)
        if lease and is_renewal:
            return lease.spec | {"renewTime": stamp}
        return {
            "holderIdentity": self._identity,
            "acquireTime": stamp,
            "renewTime": stamp,
            "leaseTransitions": lease.spec.get("leaseTransitions", 0) + 1 if lease else 0,
        }

    def _read(self, namespace: str) -> Lease | None:
        raw = self._client.get(LEASES, namespace, OWN_LEASE)
        return Lease(raw) if raw else None

    def _store(self, lease: Lease | None, spec: Json, annotations: Mapping[str, str]) -> Lease:
        if lease is None:
            body = {"metadata": {"name": OWN_LEASE, "annotations": annotations}, "spec": spec}
            return Lease(self._client.create(LEASES, self.namespace, body))
        foreign = {key: value for key, value in lease.annotations.items() if key not in OWN_ANNOTATIONS}
        body = lease.raw | {"metadata": lease.metadata | {"annotations": {**foreign, **annotations}}, "spec": spec}
        return Lease(self._client.update(LEASES, self.namespace, OWN_LEASE, body))
