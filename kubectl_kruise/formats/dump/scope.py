"""Which of the objects that were read belong in a dump. A namespace may be shared, and a dump gets passed around."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.model.budget import UnavailableBudget, budget_name
from kubectl_kruise.model.disruption_budget import DisruptionBudget
from kubectl_kruise.model.event import Event, events_about
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.upstream import ControllerDeployment
from kubectl_kruise.model.workload import Workload

_MEMBERS: tuple[type[Object], ...] = (Revision, Pod, PVC)
# These are listed by the namespace. Any other kind was read by name, because a finding needs it.
_LISTED = (*_MEMBERS, UnavailableBudget, DisruptionBudget, Event)


def in_scope(snapshot: Snapshot, selected: Sequence[Managed], kinds: Registry) -> list[Object]:
    """The selected workloads first, then what bears on them, by kind and name."""
    workloads = [each for each in snapshot if isinstance(each, Workload)]
    chosen = set(selected)
    kept = {item for workload in workloads for item in _tied_to(workload, snapshot)}
    kept.update(_look_alikes(workloads, snapshot, kept))
    for owner in [each for each in snapshot if each in chosen or not isinstance(each, (Workload, *_LISTED))]:
        kept.update(item for view in _MEMBERS for item in snapshot.owned_by(view, owner))
    for kind in kinds:
        narrowed = [each for each in kind.related if each.is_narrowed]
        kept.update(
            item for subject in snapshot.all(kind.view) for each in narrowed for item in each.among(snapshot, subject)
        )
    pods = [each for each in kept if isinstance(each, Pod)]
    mounted = (snapshot.get(PVC, pod.namespace, name) for pod in pods for name in pod.pvc_names)
    kept.update(filter(None, mounted))
    kept.update(_budgets(workloads, pods, snapshot))
    kept.update(each for each in snapshot.all(DisruptionBudget) if any(map(each.covers, pods)))
    kept.update(each for each in snapshot if not isinstance(each, _LISTED))
    kept.update([event for each in kept for event in events_about(each, snapshot)])
    return _once_each([*selected, *sorted(kept.difference(selected), key=_order)], snapshot)


def _once_each(objects: Sequence[Object], snapshot: Snapshot) -> list[Object]:
    """An upstream controller's Deployment may have been read as a workload too. Its own view keeps its flags."""
    own = {(each.resource, each.namespace, each.name): each for each in snapshot.all(ControllerDeployment)}
    return [*dict.fromkeys(own.get((each.resource, each.namespace, each.name), each) for each in objects)]


def _order(item: Object) -> tuple[int, str, str, str]:
    rank = _LISTED.index(type(item)) if type(item) in _LISTED else len(_LISTED)
    return rank, item.resource.kind, item.namespace, item.name


def _tied_to(workload: Workload, snapshot: Snapshot) -> Iterable[Object]:
    for view in _MEMBERS:
        yield from snapshot.owned_by(view, workload)
    for revision in snapshot.owned_by(Revision, workload):
        for label in {revision.name, workload.revision_key(revision)}:
            yield from snapshot.pods_labelled(workload.namespace, label)
    with suppress(InvalidField):
        for pvc in workload.pvcs(snapshot):
            yield pvc
            yield from snapshot.pods_mounting(pvc)


def _look_alikes(workloads: Sequence[Workload], snapshot: Snapshot, kept: set[Object]) -> list[Object]:
    """Those that a workload's selector matches, or that hold a name which it may want."""
    selectors: dict[str, list[Selector]] = {}
    stems = set()
    for workload in workloads:
        stems.add((workload.namespace, workload.name))
        with suppress(InvalidField):
            selectors.setdefault(workload.namespace, []).append(workload.selector)
        with suppress(InvalidField):
            names = (f"{each['metadata']['name']}-{workload.name}" for each in workload.pvc_templates)
            stems.update((workload.namespace, name) for name in names)
    return [
        item
        for view in _MEMBERS
        for item in snapshot.all(view)
        if item not in kept
        and (
            (item.namespace, item.name.rpartition("-")[0]) in stems
            or any(selector.matches(item.labels) for selector in selectors.get(item.namespace, ()))
        )
    ]


def _budgets(workloads: Sequence[Workload], pods: Sequence[Pod], snapshot: Snapshot) -> Iterable[Object]:
    named = {(pod.namespace, budget_name(pod)) for pod in pods}
    targets = {(each.namespace, each.name) for each in workloads}
    for budget in snapshot.all(UnavailableBudget):
        target = (budget.spec.get("targetRef") or {}).get("name")
        neighbours = (pod.labels for pod in pods if pod.namespace == budget.namespace)
        is_named = (budget.namespace, budget.name) in named or (budget.namespace, target) in targets
        if is_named or _selects_any(budget, neighbours):
            yield budget


def _selects_any(budget: UnavailableBudget, labels: Iterable[Mapping[str, str]]) -> bool:
    with suppress(InvalidField):
        if (selector := budget.spec.get("selector")) is not None:
            return any(map(Selector.from_json(selector, "spec.selector").matches, labels))
    return False
