"""Reads what a timeline is told from: for one target, or for all that goes into a dump."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

from kubectl_kruise.formats.dump.header import ELSEWHERE
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.model.event import Event
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.volume import Volume, volumes_claimed_in
from kubectl_kruise.source.reader import NotInstalled, Reader
from kubectl_kruise.source.reads import MOST_LOOKUPS, Reads
from kubectl_kruise.source.related import read_related, start_reading
from kubectl_kruise.timeline.records import Records, workload_name
from kubectl_kruise.timeline.target import TimelineTarget, find_trail, likeliest_trail
from kubectl_kruise.timeline.trail import Trail

# Events about what has no namespace are kept here.
_CLUSTER_EVENTS = "default"


def read_trail(reader: Reader, target: TimelineTarget) -> Trail:
    snapshot, namespace, kinds = Snapshot(), target.namespace or "default", reader.kinds
    is_namespaced = not target.views or target.views[0].resource.namespaced
    with Reads(reader, snapshot, namespace if is_namespaced else None) as reads:
        names = {(view, target.name) for view in target.views}
        if target.may_be_pod:
            names.update((kind.view, name) for kind in kinds if (name := workload_name(kind, target.name)))
        for view, name in names:
            reads.start(view, partial(_whole, reads.reader, view, namespace, name))
        # All pods, since one that has lost its labels must not pass for deleted.
        for member in (Event, Pod, PVC) if is_namespaced else ():
            _start_all(reads, member, namespace)
        _start_cluster_events(reads, [Node, *target.views[:1]])
        reads.wait()

        # With no answer at all, the server's own error says more than a list of gaps.
        if is_namespaced and not any(snapshot) and {Event, Pod, PVC} <= snapshot.unknown.keys():
            _whole(reads.reader, next(iter(target.views), Pod), namespace, target.name)

        first = likeliest_trail(Records(snapshot, kinds), target, namespace)
        if first is None or first.may_have_pvcs:
            _start_volumes(reads, {namespace})
        subjects = [each.live for each in first.subjects if each.live] if first else []
        related = read_related(reads, subjects, Manager()) if subjects else []
        ties = [each for kind in kinds if kind.influence for each in kind.influence.evidence]
        start_reading(reads, ((item, tie) for item in subjects for tie in ties))
        _start_cluster_events(reads, {*map(type, related)} - {*target.views[:1]})
        reads.wait()
        _read_rest(reads, [find_trail(Records(snapshot, kinds), target)])
    return find_trail(Records(snapshot, kinds), target)


def traces_for_dump(
    reader: Reader, selection: Selection, items: Sequence[Managed], gathered: Snapshot
) -> tuple[list[Object], dict[str, str]]:
    """What a dump of these objects needs for their timelines, and why some kinds could not be read.

    `gathered` is left as it is, so that what is unknown here does not become unknown to `status`.
    """
    snapshot = Snapshot(gathered)
    is_whole = not (selection.name or selection.selector)
    with Reads(reader, snapshot, selection.namespace) as reads:
        namespaces = {selection.namespace} if is_whole else {each.namespace for each in items} - {""}
        for namespace in namespaces if len(namespaces) <= MOST_LOOKUPS else [None]:
            _start_all(reads, Event, namespace)
            _start_all(reads, PVC, namespace)
        _start_cluster_events(reads, {Node, *(view for view in gathered.views if issubclass(view, Managed))})
        reads.wait()
        trails = _trails(Records(snapshot, reader.kinds), items, selection)
        if selection.is_overview:
            _start_volumes(reads, namespaces)
        for namespace in {each.namespace for each in trails if each.lacks_pods} - {""}:
            _start_all(reads, Pod, namespace)
        _read_rest(reads, trails)
    trails = _trails(Records(snapshot, reader.kinds), items, selection)
    found = [each for trail in trails for each in (*trail.evidence, *trail.namesakes)]
    if selection.is_overview:
        # They may be all that is left of a workload.
        claimed = volumes_claimed_in(selection.namespace, snapshot) if selection.namespace else snapshot.all(Volume)
        found += [each for each in claimed if each.is_released]
    unknown = {view.resource.full_name: str(why) for view, why in snapshot.unknown.items()}
    return found, unknown | {
        view.resource.full_name + ELSEWHERE: str(why) for view, why in snapshot.unknown_elsewhere.items()
    }


def _trails(records: Records, items: Sequence[Managed], selection: Selection) -> list[Trail]:
    """Those of these objects, and of the deleted ones that the selection would have had."""
    subjects = [*map(records.subject_of, items)]
    if not (selection.name or selection.selector):
        named = (records.referred_to(each.about, each.namespace) for each in records.snapshot.all(Event))
        subjects += {x for x in named if x and not x.live and x.kind.view in selection.kinds}
    return [Trail.of(records, each) for each in subjects]


def _whole(reader: Reader, view: type[Object], namespace: str, name: str) -> list[Object | None]:
    """With all its managedFields. If its CRD is gone, so is it."""
    with suppress(NotInstalled):
        return [reader.get(view, namespace, name, trims=False)]
    return []


def _start_all(reads: Reads, view: type[Object], namespace: str | None) -> None:
    if not reads.covers(view, namespace):
        reads.whole.add((view, namespace))
        reads.every(view, namespace)


def _start_cluster_events(reads: Reads, views: Iterable[type[Object]]) -> None:
    def listed(kind: str) -> list[Event]:
        try:
            return reads.quick.every(Event, _CLUSTER_EVENTS, field_selector=f"involvedObject.kind={kind}")
        except KubeError as error:
            reads.snapshot.unknown_elsewhere[Event] = error.why_unknown
            return []

    for view in views if not reads.covers(Event, _CLUSTER_EVENTS) else ():
        if not view.resource.namespaced:
            reads.start(Event, partial(listed, view.resource.kind))


def _start_volumes(reads: Reads, namespaces: Iterable[str | None]) -> None:
    """The server cannot select them by their PVC."""
    wanted = set(namespaces)

    def listed() -> list[Volume]:
        volumes = reads.reader.every(Volume, None)
        return [each for each in volumes if None in wanted or each.pvc_reference.get("namespace") in wanted]

    if wanted and not reads.covers(Volume, None):
        reads.whole.add((Volume, None))
        reads.start(Volume, listed)


def _read_rest(reads: Reads, trails: Sequence[Trail]) -> None:
    """What only the pods and Events lead to."""
    snapshot = reads.snapshot
    namespaces = {pod.namespace for trail in trails for pod in trail.pods}
    for namespace in namespaces if len(namespaces) <= MOST_LOOKUPS else [None]:
        _start_all(reads, Event, namespace)
    _start_volumes(reads, {each.namespace for each in trails if each.may_have_pvcs})
    reads.wait()
    records = Records(snapshot, reads.reader.kinds)
    fresh = [Trail(records, each.namespace, each.subjects, each.only_pod) for each in trails]
    reads.named(Node, {name for each in fresh for name in each.node_names if not snapshot.get(Node, "", name)})
    # A volume may have been given to another namespace, and a user who may not list them may yet get one.
    reads.named(Volume, {name for each in fresh for name in each.volume_names if not snapshot.get(Volume, "", name)})
    reads.wait()
