"""Reads the revisions of the selected objects, from the cluster or a dump."""

from collections.abc import Callable, Sequence

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.diagnose.history import Timeline, workload_history
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import NEWEST_VERSION
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.source.cluster import ClusterSource
from kubectl_kruise.source.interface import Source
from kubectl_kruise.source.reads import Reads
from kubectl_kruise.source.related import start_reading


def timelines_of(source: Source, warn: Callable[[str], None]) -> list[Timeline]:
    snapshot, found = source.select()
    subjects = with_history(source, found)
    if subjects:
        _add_history(source, snapshot, subjects)
    for view in (*source.selection.kinds, Pod):
        if view in snapshot.unknown:
            warn(f"{view.resource.plural} are unknown: {snapshot.unknown[view]}")
    timelines = []
    for each in subjects:
        if not each.is_observed:
            warn(f"no controller has seen the latest change to {each}, so a revision may be yet to come")
        if isinstance(each, Workload):
            timelines.append(Timeline(each, workload_history(each, snapshot, NEWEST_VERSION)))
        elif history := source.kinds.of(each).history:
            timelines.append(Timeline(each, history(each, snapshot)))
    return timelines


def with_history(source: Source, found: Sequence[Managed]) -> list[Managed]:
    kept = [each for each in found if isinstance(each, Workload) or source.kinds.of(each).history]
    if source.selection.name and found and not kept:
        raise UserError(f"{found[0]} has no revisions of its own", remedy="name a workload that runs pods")
    return kept


def _add_history(source: Source, snapshot: Snapshot, items: Sequence[Managed]) -> None:
    if isinstance(items[0], Workload):
        source.add(snapshot, Revision, is_needed=True)
        source.add(snapshot, Pod)
        return
    if isinstance(source, ClusterSource):
        with Reads(source.reader, snapshot, source.selection.namespace) as reads:
            start_reading(reads, [(item, each) for item in items for each in source.kinds.of(item).related])
            reads.wait()
    if why := snapshot.unknown.get(Revision) or snapshot.unknown_elsewhere.get(Revision):
        raise UserError(f"the revisions are unknown: {why}")
