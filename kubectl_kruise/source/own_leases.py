"""Reads the Leases of a running `reconcile`."""

from collections.abc import Iterable
from contextlib import suppress

from kubectl_kruise.diagnose.own_controller import acting_manager, common_manager
from kubectl_kruise.kube.errors import Forbidden, KubeError
from kubectl_kruise.model.lease import OWN_LEASE, Lease
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.source.reader import Reader


def own_leases(reader: Reader, namespace: str, *, is_one_of_many: bool = False) -> list[Lease]:
    """This namespace's, and its holder's heartbeat Lease if that may be read.

    For many namespaces, a reader that is `remembering` finds them all with one list, if the user may make it.
    """
    if is_one_of_many:
        with suppress(Forbidden):
            found = reader.every(Lease, None, field_selector=f"metadata.name={OWN_LEASE}")
            places = {namespace, *(each.heartbeat_namespace for each in found if each.namespace == namespace)}
            return [each for each in found if each.namespace in places]
    lease = reader.get(Lease, namespace, OWN_LEASE)
    heartbeat = None
    if lease and lease.heartbeat_namespace:
        with suppress(KubeError):
            heartbeat = reader.get(Lease, lease.heartbeat_namespace, OWN_LEASE)
    return [*filter(None, (lease, heartbeat))]


def acting_in(reader: Reader, manager: Manager, namespaces: Iterable[str | None]) -> Manager:
    """`manager`, unless a running `reconcile` will act in these namespaces. None, for all of them, changes nothing."""
    return common_manager([*acting_by_namespace(reader, manager, namespaces).values()] or [manager])


def acting_by_namespace(reader: Reader, manager: Manager, namespaces: Iterable[str | None]) -> dict[str, Manager]:
    snapshot, named = Snapshot(), sorted(set(filter(None, namespaces)))
    quick = reader.impatient().remembering()
    for namespace in named:
        with suppress(KubeError):
            for lease in own_leases(quick, namespace, is_one_of_many=len(named) > 1):
                snapshot.put(lease)
    now = reader.client.now()
    return {each: acting_manager(manager, snapshot, each, now) for each in named}
