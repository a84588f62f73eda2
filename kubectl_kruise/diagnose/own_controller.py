"""What its Leases tell of a running `reconcile`."""

from collections.abc import Sequence
from dataclasses import replace

from kubectl_kruise.model.lease import OWN_LEASE, Lease
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.snapshot import Snapshot


def held_lease(snapshot: Snapshot, namespace: str, now: float) -> Lease | None:
    """Our Lease in this namespace, if its holder is alive."""
    lease = snapshot.get(Lease, namespace, OWN_LEASE)
    if lease is None or not lease.holder:
        return None
    return lease if now < lease.held_until(snapshot.get(Lease, lease.heartbeat_namespace, OWN_LEASE)) else None


def acting_manager(manager: Manager, snapshot: Snapshot, namespace: str, now: float) -> Manager:
    """Where our controller is the one that acts, the version and the gates that count are those that it follows."""
    lease = held_lease(snapshot, namespace, now)
    settings = lease.manager_settings if lease else None
    return manager.following(*settings) if settings else manager


def common_manager(managers: Sequence[Manager]) -> Manager:
    """One that stands for all of these: whatever they disagree on is unknown."""
    first = managers[0]
    agreed = {name: is_on for name, is_on in first.gates.items() if all(m.gates.get(name) == is_on for m in managers)}
    if any(each.gates != agreed or each.are_gates_guessed != first.are_gates_guessed for each in managers):
        first = replace(first, gates=agreed, is_inspected=False, are_gates_guessed=True)
    releases = {version for each in managers for version in each.possible_versions}
    is_same = releases == set(first.possible_versions)
    return first if is_same else first.one_of(releases, "the controllers of these namespaces follow different ones")
