"""Which workloads a change wakes. Pure, so that it can be tested by table."""

from collections.abc import Callable, Iterable, Iterator

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kinds.batchrelease.routing import releases_woken
from kubectl_kruise.kinds.batchrelease.view import BatchRelease
from kubectl_kruise.model.managed import UID, Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload

# The kinds that are not reached through owner references and selectors.
_OWN_ROUTES: dict[type[Managed], Callable[..., Iterable[Managed]]] = {BatchRelease: releases_woken}


def woken(kinds: Iterable[type[Managed]], old: Object | None, new: Object | None, snapshot: Snapshot) -> list[Managed]:
    """`snapshot` already holds the change. Both sides are routed, so that a former owner hears of its loss."""
    sides = [item for item in (old, new) if item]
    found: list[Managed] = []
    for kind in kinds:
        if kind in _OWN_ROUTES:
            found += _OWN_ROUTES[kind](old, new, snapshot)
        elif not sides[0].resource.namespaced:
            found += snapshot.all(kind) if kind.is_affected_by(old, new) else ()
        else:
            found += (workload for item in sides for workload in _concerned(kind, item, snapshot))
    return found


def _concerned(kind: type[Managed], item: Object, snapshot: Snapshot) -> Iterator[Managed]:
    if isinstance(item, kind):
        yield item
    elif item.controller_uid is None and not isinstance(item, Managed):
        yield from (each for each in snapshot.all(kind, item.namespace) if _selects(each, item))
    for ref in item.owners:
        yield from snapshot.filed_under(kind, (UID, ref.get("uid")))


def _selects(workload: Managed, item: Object) -> bool:
    try:
        return isinstance(workload, Workload) and workload.selector.matches(item.labels)
    except InvalidField:
        return False
