"""Whether we are the one writer of a kind in a namespace. Every write asks right before it is sent."""

from collections.abc import Callable, Iterable
from functools import partial

from kubectl_kruise.controller.authority.objection import Objection
from kubectl_kruise.controller.authority.official_watch import OfficialWatch
from kubectl_kruise.controller.authority.own_lease import OwnLease, new_identity
from kubectl_kruise.kube.client import Client
from kubectl_kruise.model.lease import DEFAULT_LEASE_SECONDS, OWN_LEASE
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.official import Official

# Names one unbroken period of being the writer. What was read in an earlier one may have been changed by another.
Term = tuple[int, int]


class NotTheWriter(Exception):
    pass


class Authority:
    """`on_turn` is called, from any thread, when an answer may have changed."""

    def __init__(self, client: Client, on_turn: Callable[[], None], *, assumes_no_manager: bool) -> None:
        self._client = client
        self._on_turn = on_turn
        self._assumes_no_manager = assumes_no_manager
        self._identity = new_identity()
        self._officials: dict[Official, OfficialWatch] = {}
        self._leases: dict[str, OwnLease] = {}
        self._leaving: dict[str, OwnLease] = {}
        self._wanted_for: dict[str, frozenset[Official]] = {}

    def official_objection(self, kind: type[Managed]) -> Objection | None:
        official = kind.official_controller
        if official not in self._officials:
            self._officials[official] = OfficialWatch(
                self._client, official, self._official_changed, is_vouched_for=self._assumes_no_manager
            )
        return self._officials[official].objection()

    def ask_for_term(self, kind: type[Managed], namespace: str) -> Term | Objection:
        """Ask to be the writer. Our Lease is taken in the background, and only while no official controller objects."""
        if objection := self.official_objection(kind):
            return objection
        self._wanted_for[namespace] = self._wanted_for.get(namespace, frozenset()) | {kind.official_controller}
        if namespace not in self._leases:
            is_wanted = partial(self._is_wanted, namespace)
            self._leases[namespace] = OwnLease(
                self._client, namespace, self._identity, is_wanted, self._on_turn, self._leaving.pop(namespace, None)
            )
        return self._term(kind, namespace) or self._lease_objection(namespace)

    def is_writer(self, workload: Managed) -> bool:
        return self._term(type(workload), workload.namespace) is not None

    def writer_for(self, workload: Managed, term: Term | None = None) -> Client:
        """A client that writes only for as long as this term lasts, or else the present one."""
        kind, namespace = type(workload), workload.namespace
        term = term or self._term(kind, namespace)

        def guard() -> None:
            if term is None or self._term(kind, namespace) != term:
                raise NotTheWriter

        guard()
        return self._client.with_write_guard(guard)

    def leave(self, namespaces: Iterable[str], *, release: bool = True) -> None:
        self._leaving = {namespace: lease for namespace, lease in self._leaving.items() if not lease.has_ended}
        for namespace in list(namespaces):
            if lease := self._leases.pop(namespace, None):
                lease.stop(release=release)
                self._leaving[namespace] = lease
                del self._wanted_for[namespace]

    def close(self, *, release: bool) -> None:
        """A Lease is not released while a write may still be on its way; it then lapses instead."""
        self.leave(self._leases, release=release)
        for lease in self._leaving.values():
            lease.join()
        for watch in self._officials.values():
            watch.stop()

    def _term(self, kind: type[Managed], namespace: str) -> Term | None:
        official, lease = self._officials.get(kind.official_controller), self._leases.get(namespace)
        if official is None or lease is None or official.objection() or (held := lease.term) is None:
            return None
        return official.term, held

    def _is_wanted(self, namespace: str) -> bool:
        return any(self._officials[each].objection() is None for each in self._wanted_for.get(namespace, ()))

    def _official_changed(self) -> None:
        for namespace, lease in list(self._leases.items()):
            if (lease.term is not None) != self._is_wanted(namespace):
                lease.nudge()
        self._on_turn()

    def _lease_objection(self, namespace: str) -> Objection:
        lease = self._leases[namespace]
        if error := lease.error:
            return Objection.to(error)
        if rival := lease.rival:
            # The Lease of an instance that was killed lapses within its duration, and that is worth waiting for.
            outlasts = rival.expires_at - self._client.now() > DEFAULT_LEASE_SECONDS + 2
            message = f"another kubectl-kruise ({rival.holder}) holds Lease {namespace}/{OWN_LEASE}"
            remedy = "stop it first, or leave the work to it"
            return Objection(message, remedy, is_final=lease.is_rival_alive or outlasts, is_from_controller=True)
        return Objection("")
