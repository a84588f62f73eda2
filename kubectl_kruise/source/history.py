"""Reads the revisions of the selected objects, from the cluster or a dump."""

from collections.abc import Callable, Sequence

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.diagnose.history import Timeline, workload_history
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import NEWEST_VERSION
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.source.interface import Source


def timelines_of(source: Source, warn: Callable[[str], None]) -> list[Timeline]:
    snapshot, found = source.select()
    subjects = with_history(source, found)
    if subjects:
        source.add_history(snapshot, subjects)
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
