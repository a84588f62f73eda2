"""Reads workloads and PVCs, and whatever owns them: all that could take a PVC along when it is deleted."""

from collections.abc import Iterable, Sequence

from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.simulate.forecast.forecaster import forecaster_of
from kubectl_kruise.source.interface import Source, Unread
from kubectl_kruise.source.plan.sources import found_or_unread, wherever_allowed


def pvc_holders(kinds: Registry, *, native: bool = False) -> list[type[Object]]:
    """Kruise's workloads and the kinds that make them, or the native kinds that may hold PVCs."""
    holders = (kind for kind in kinds if kind.is_kruise_workload or forecaster_of(kind).may_hold_pvcs)
    return [kind.view for kind in holders if kind.view.resource.is_built_in == native]


def kruise_workloads(source: Source, namespaces: Sequence[str]) -> list[Object]:
    return wherever_allowed(source, pvc_holders(source.kinds), namespaces)


class OwnerReader:
    """Any kind may own a workload or a PVC, such as an operator's, so each is read by its reference."""

    def __init__(self, source: Source, known: Iterable[Object]) -> None:
        self._source = source
        self._seen = {each.uid for each in known}
        self.found: list[Object] = []
        # By UID: which one, and why.
        self.unread: dict[str, tuple[Identity, str]] = {}

    def read_above(self, dependents: Iterable[Object]) -> None:
        """One round of requests for each generation."""
        wanted = {}
        for item in dependents:
            for reference in item.owners:
                owner, uid = Identity.of_owner(reference, item.namespace), reference.get("uid", "")
                if not (uid in self._seen or owner.is_of(Pod.resource)):
                    self._seen.add(uid)
                    wanted[uid] = owner, reference.get("apiVersion", "")
        owners = []
        for uid, found in zip(wanted, found_or_unread(self._source, wanted.values()), strict=True):
            if isinstance(found, Unread):
                self.unread[uid] = wanted[uid][0], found.message
            elif found and found.uid == uid:
                owners.append(found)
        self.found += owners
        if owners:
            self.read_above(owners)
