"""Which workloads a change wakes. Pure, so that it can be tested by table."""

from collections.abc import Iterable, Iterator

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kind_api.kind import Kind
from kubectl_kruise.model.managed import UID, Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload


def woken(kinds: Iterable[Kind], old: Object | None, new: Object | None, snapshot: Snapshot) -> list[Managed]:
    """`snapshot` already holds the change. Both sides are routed, so that a former owner hears of its loss."""
    sides = [item for item in (old, new) if item]
    found: list[Managed] = []
    for view, planner in ((kind.view, kind.planner) for kind in kinds if kind.planner):
        if planner.route:
            found += planner.route(old, new, snapshot)
        elif not sides[0].resource.namespaced:
            found += snapshot.all(view) if planner.is_affected_by(old, new) else ()
        else:
            found += (workload for item in sides for workload in _concerned(view, item, snapshot))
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
