"""What Helm deletes when a release no longer holds an object, and what the garbage collector takes with it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kind_api.unknown import Harm
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import NAMESPACES
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.simulate.forecast.blind_spots import unread
from kubectl_kruise.simulate.forecast.review import Pruned


class Ownership:
    def __init__(self, objects: Iterable[Object]) -> None:
        self._objects = list(objects)
        self._dependents: dict[str, list[Object]] = defaultdict(list)
        for item in self._objects:
            for reference in item.owners:
                self._dependents[reference.get("uid", "")].append(item)

    def under(self, uid: str) -> list[Object]:
        """All that it owns, directly or not, whoever else does."""
        found = dict.fromkeys(self._dependents[uid])
        for item in (queue := list(found)):
            new = [each for each in self._dependents[item.uid] if each not in found]
            found.update(dict.fromkeys(new))
            queue += new
        return list(found)

    def deleted_with(self, item: Object, others: Sequence[Object]) -> list[Object]:
        """`others` are deleted too. An object goes once all of its owners have."""
        if Identity.of(item).is_of(NAMESPACES):
            return [item, *(each for each in self._objects if each.namespace == item.name)]
        gone = {each.uid for each in (item, *others)}
        left = [each for root in (item, *others) for each in self.under(root.uid)]
        while going := [each for each in left if each.uid not in gone and _is_ownerless(each, gone)]:
            gone.update(each.uid for each in going)
        return [item, *(each for each in self.under(item.uid) if each.uid in gone)]


def _is_ownerless(item: Object, gone: set[str]) -> bool:
    # A pod that shares a PVC with its workload goes with that workload, whether or not pods were read.
    lasting = [each for each in item.owners if each.get("kind") != Pod.resource.kind] or item.owners
    return all(each.get("uid") in gone for each in lasting)


def is_data(item: Object) -> bool:
    """A PVC that only pods own is ephemeral, or already given up."""
    is_pods_own = bool(item.owners) and all(each.get("kind") == Pod.resource.kind for each in item.owners)
    return isinstance(item, PVC) and not item.is_deleting and not is_pods_own


def pruned(item: Object, going: Sequence[Object], release: str, snapshot: Snapshot) -> Pruned:
    """`going` is the item and all that is deleted with it. `snapshot` holds the PVCs and pods of its namespace."""
    workloads = [each for each in going if isinstance(each, Workload)]
    lost = {each for each in going if isinstance(each, PVC) and is_data(each)}
    lost.update(pvc for each in workloads for pvc in _about_to_be_owned(each, snapshot))
    kept = {pvc for each in workloads for pvc in each.pvcs(snapshot) if is_data(pvc)} - lost
    subject = Identity.of(item)
    may_own_pvcs = not isinstance(item, Workload) or bool(item.spec.get("volumeClaimTemplates"))
    is_blind = PVC in snapshot.unknown and may_own_pvcs
    return Pruned(
        subject,
        release,
        pods=tuple(sorted(each.name for each in going if isinstance(each, Pod))),
        pvcs_lost=tuple(sorted(lost, key=lambda pvc: pvc.name)),
        pvcs_kept=tuple(sorted(pvc.name for pvc in kept)),
        unknowns=(unread(PVC, snapshot, frozenset([Harm.DATA_LOSS])),) if is_blind else (),
    )


def _about_to_be_owned(workload: Workload, snapshot: Snapshot) -> list[PVC]:
    """A controller that has yet to see whenDeleted: Delete may still act on it before the deletion."""
    with suppress(InvalidField):
        if workload.is_about_to_own_pvcs:
            return [pvc for pvc in workload.pvcs(snapshot) if not (pvc.owners or pvc.is_deleting)]
    return []
