"""Whether we are the one writer of a kind in a namespace. Every write asks right before it is sent."""

from collections.abc import Callable

from kubectl_kruise.controller.election.blocker import Blocker
from kubectl_kruise.controller.election.own_lease import OwnLease
from kubectl_kruise.controller.election.renewals import Renewals
from kubectl_kruise.controller.election.upstreams import Upstreams
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.kube.client import Client
from kubectl_kruise.model.lease import DEFAULT_LEASE_SECONDS, OWN_LEASE, manager_annotations
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.upstream import UpstreamController

# Names one unbroken period of being the writer. What was read in an earlier one may have been changed by another.
Leadership = tuple[int, int]

# Nobody can have a Lease in a namespace that is being deleted, yet our finalizers must not keep it there forever.
_WITHOUT_LEASE = 0


class NotTheWriter(Exception):
    pass


class LeaderElection:
    """`on_turn` is called, from any thread, when an answer may have changed."""

    def __init__(
        self, client: Client, kinds: Registry, manager: Manager, upstreams: Upstreams, on_turn: Callable[[], None]
    ) -> None:
        self._client = client
        self._controllers = {kind.view: kind.controller for kind in kinds.planned if kind.controller}
        self._on_turn = on_turn
        self._upstreams = upstreams
        self._wanted_for: dict[str, frozenset[UpstreamController]] = {}
        self._leases = Renewals(client, manager_annotations(manager), self._wanted, on_turn)
        upstreams.on_turn = self._upstream_changed

    def upstream_blocker(self, kind: type[Managed]) -> Blocker | None:
        return self._upstreams.of(self._controllers[kind]).blocker()

    def enter(self, kind: type[Managed], namespace: str) -> OwnLease | Blocker:
        """Our Lease is taken in the background, and only while no upstream controller objects."""
        if blocker := self.upstream_blocker(kind):
            return blocker
        self._wanted_for[namespace] = self._wanted_for.get(namespace, frozenset()) | {self._controllers[kind]}
        return self._leases.enter(namespace)

    def ask_for_leadership(self, workload: Managed) -> Leadership | Blocker:
        """Ask to be the writer. That is enough to plan; `begin_work` comes before any write."""
        lease = self.enter(type(workload), workload.namespace)
        if isinstance(lease, Blocker):
            return lease
        lease.askers.add(workload.uid)
        is_held_up = workload.uid in lease.users and not self.begin_work(workload)
        return (None if is_held_up else self._leadership(workload)) or self._lease_blocker(workload, lease)

    def begin_work(self, workload: Managed) -> bool:
        """Keep its Lease fresh until `end_work`. False if that takes a renewal first, which `on_turn` will report."""
        lease = self._leases.get(workload.namespace)
        if lease is None:
            return False
        lease.users.add(workload.uid)
        if lease.is_fresh or workload.uid in lease.shut_out:
            return True
        self._leases.nudge()
        return False

    def end_work(self, workload: Managed) -> None:
        if lease := self._leases.get(workload.namespace):
            lease.users.discard(workload.uid)

    def forget(self, workload: Managed) -> None:
        self.end_work(workload)
        if lease := self._leases.get(workload.namespace):
            lease.askers.discard(workload.uid)

    def is_writer(self, workload: Managed) -> bool:
        return self._leadership(workload) is not None

    def writer_for(self, workload: Managed, leadership: Leadership | None = None) -> Client:
        """A client that writes only for as long as this period lasts, or else the present one."""
        leadership, lease = leadership or self._leadership(workload), self._leases.get(workload.namespace)

        def guard() -> None:
            # The Lease is asked first: a renewal that comes in between may have begun a new period.
            is_allowed = leadership and lease and (lease.allows_writes or leadership[1] == _WITHOUT_LEASE)
            if (
                not is_allowed
                or self._leadership(workload) != leadership
                or self._leases.get(workload.namespace) is not lease
            ):
                raise NotTheWriter

        guard()
        return self._client.with_write_guard(guard)

    def leave(self, namespace: str) -> None:
        self._leases.leave(namespace)
        self._wanted_for.pop(namespace, None)

    def close(self, *, release: bool) -> None:
        """A Lease is not released while a write may still be on its way; it then lapses instead."""
        self._leases.close(release=release)

    def _leadership(self, workload: Managed) -> Leadership | None:
        upstream = self._upstreams.watching.get(self._controllers[type(workload)])
        lease = self._leases.get(workload.namespace)
        if upstream is None or lease is None or upstream.blocker():
            return None
        if workload.uid in lease.shut_out:
            return (upstream.leadership, _WITHOUT_LEASE) if workload.is_being_finalized else None
        held = lease.leadership
        return None if held is None else (upstream.leadership, held)

    def _wanted(self) -> set[str]:
        wanted_for, watching = self._wanted_for.copy(), self._upstreams.watching
        absent = {each for each in frozenset().union(*wanted_for.values()) if not watching[each].blocker()}
        return {namespace for namespace, upstreams in wanted_for.items() if upstreams & absent}

    def _upstream_changed(self) -> None:
        self._leases.nudge()
        self._on_turn()

    def _lease_blocker(self, workload: Managed, lease: OwnLease) -> Blocker:
        if workload.uid in lease.shut_out:
            return Blocker.namespace_terminating(lease.namespace)
        if (error := lease.error) and not lease.is_namespace_terminating:
            return Blocker.to(error)
        if rival := lease.rival:
            # The Lease of an instance that was killed lapses, and that is worth waiting for.
            is_long = rival.lease.expires_at - self._client.now() > DEFAULT_LEASE_SECONDS + 2
            is_final = rival.is_seen_renewing or (is_long and not rival.lease.heartbeat_namespace)
            message = f"another kubectl-kruise ({rival.lease.holder}) holds Lease {lease.namespace}/{OWN_LEASE}"
            remedy = "stop it first, or leave the work to it"
            return Blocker(message, remedy, is_final=is_final, is_from_controller=True)
        return Blocker("")
