"""Reads what each kind declares as related, in as few requests and rounds as will find it all."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TypeVar

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kind_api.related import Query, Related
from kubectl_kruise.kube.client import PAGE_SIZE
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import REVISION_LABEL, Pod
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.selectors import Requirement, Selector
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.source.reader import NotInstalled, Reader
from kubectl_kruise.source.reads import MOST_LOOKUPS, Reads

_Value = TypeVar("_Value")
_OPPOSITES = {"=": "!=", "!=": "=", "in": "notin", "notin": "in", "exists": "!", "!": "exists"}


def read_related(reads: Reads, subjects: Sequence[Managed], manager: Manager) -> list[Managed]:
    """Returns the subjects, then the objects that they lead to or that act on them. One round for each generation."""
    kinds, snapshot = reads.reader.kinds, reads.snapshot
    registered = {entry.resource for entry in kinds.entries}
    only = subjects[0] if len(subjects) == 1 else None
    selector = None if not only or _is_large(only) or reads.covers(Pod, only.namespace) else _selector_of(only)
    candidates = _start_actors(reads, subjects)
    known, generation = dict.fromkeys(subjects), list(subjects)
    while generation:
        ties = [(subject, related) for subject in generation for related in kinds.of(subject).explained_by(manager)]
        start_reading(reads, ties, selector)
        reads.wait()
        if selector and isinstance(only, Workload) and Pod not in snapshot.unknown:
            start_strays(reads, only, selector)
        selector = None
        leads = (tie for tie in ties if tie[1].is_narrowed and tie[1].view.resource in registered)
        found = [item for subject, related in leads for item in related.among(snapshot, subject)]
        for actor in [each for each in candidates if each not in known]:
            if any(each in known for each in kinds.of(actor).workloads_of(actor, snapshot)):
                found.append(snapshot.get(type(actor), actor.namespace, actor.name) or actor)
                snapshot.put(found[-1])
        generation = [each for each in dict.fromkeys(found) if isinstance(each, Managed) and each not in known]
        known.update(dict.fromkeys(generation))
    reads.wait()
    return list(known)


def start_reading(reads: Reads, ties: Iterable[tuple[Object, Related]], members: Selector | None = None) -> None:
    """Subjects that want the same kind share a request. `members` narrows the pods and revisions of a sole one."""
    wanted: dict[tuple[type[Object], str | None], list[Query]] = {}
    for subject, related in ties:
        if (query := related.of(subject)) and not reads.covers(query.view, query.namespace):
            wanted.setdefault((query.view, reads.namespace and query.namespace), []).append(query)
    for (view, _), queries in wanted.items():
        namespace = _common(each.namespace for each in queries)
        names = {(each.namespace or "", name) for each in queries for name in each.names}
        can_be_got = all(each.names and (each.namespace or not view.resource.namespaced) for each in queries)
        if can_be_got and len(names) <= MOST_LOOKUPS:
            for place in (each for each in names if not reads.snapshot.get(view, *each)):
                reads.start(view, partial(_named, reads.reader, view, *place))
        elif all(each.is_narrowed for each in queries):
            selector = str(_common(each.selector for each in queries) or "")
            reads.start(view, partial(_matching, reads, queries, namespace, selector))
        elif members and view in (Pod, Revision):
            reads.every(view, namespace, str(members))
        else:
            reads.whole.add((view, namespace))
            reads.start(view, partial(_listed, reads, view, namespace))


def _start_actors(reads: Reads, subjects: Sequence[Managed]) -> list[Managed]:
    """The list fills with all that might act on these. They stay out of the snapshot until it is known which do."""
    candidates: list[Managed] = []
    namespaces = {each.namespace for each in subjects} - {""}

    def read(view: type[Managed]) -> list[Object]:
        candidates.extend(reads.quick.every(view, _common(namespaces)))
        return []

    for view in (kind.view for kind in reads.reader.kinds if kind.acts_on and namespaces):
        if reads.covers(view, _common(namespaces)):
            candidates.extend(reads.snapshot.all(view))
        else:
            reads.start(view, partial(read, view))
    return candidates


def _common(values: Iterable[_Value]) -> _Value | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def _named(reader: Reader, view: type[Object], namespace: str, name: str) -> list[Object | None]:
    try:
        return [reader.get(view, namespace, name)]
    except NotInstalled:
        return []


def _matching(reads: Reads, queries: Sequence[Query], namespace: str | None, selector: str) -> list[Object]:
    view = queries[0].view
    unread = (item for item in _listed(reads, view, namespace, selector) if not reads.covers(view, item.namespace))
    return [item for item in unread if any(query.matches(item) for query in queries)]


def _listed(reads: Reads, view: type[Object], namespace: str | None, selector: str = "") -> list[Object]:
    """A user with rights in one namespace loses nothing there because a kind also looks beyond it."""
    try:
        return reads.reader.every(view, namespace, selector=selector)
    except KubeError as error:
        if not view.resource.namespaced or reads.namespace in (None, namespace):
            raise
        reads.snapshot.unknown_elsewhere[view] = error.why_unknown
    return [] if namespace else reads.reader.every(view, reads.namespace, selector=selector)


def _is_large(workload: Managed) -> bool:
    """Each list makes the server scan the whole namespace. With this many pods, one list of them all is cheaper."""
    counts = (workload.status.get(key) for key in ("replicas", "currentNumberScheduled"))
    return any(isinstance(count, int) and count > PAGE_SIZE for count in counts)


def _selector_of(workload: Managed | None) -> Selector | None:
    try:
        return workload.selector if isinstance(workload, Workload) else None
    except InvalidField:
        return None


def start_strays(reads: Reads, workload: Workload, selector: Selector) -> None:
    """The pods that the selector misses, though they run one of the workload's revisions or mount one of its PVCs."""
    snapshot, namespace = reads.snapshot, workload.namespace
    revisions = snapshot.controlled_by(Revision, workload)
    labels = {label for each in revisions for label in (each.name, workload.revision_key(each)) if len(label) < 64}
    unmounted = {pvc.name for pvc in workload.pvcs(snapshot) if not snapshot.pods_mounting(pvc)}
    if unmounted or len(labels) > 4 * MOST_LOOKUPS:

        def is_related(pod: Pod) -> bool:
            return pod.revision_label in labels or not unmounted.isdisjoint(pod.pvc_names)

        reads.start(Pod, lambda: filter(is_related, reads.reader.every(Pod, namespace)))
    elif labels:
        runs_one = Requirement(REVISION_LABEL, "in", tuple(sorted(labels)))
        for each in selector.requirements:
            reads.every(Pod, namespace, str(Selector((runs_one, each._replace(operator=_OPPOSITES[each.operator])))))
