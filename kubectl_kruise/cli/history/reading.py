"""Reads the revisions that a `history` command line names, from the cluster or a dump."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import click

from kubectl_kruise.cli.output import warn
from kubectl_kruise.cli.session import Session
from kubectl_kruise.cli.sources import Wanted, open_source
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.text import some_of
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.manager import NEWEST_VERSION

if TYPE_CHECKING:
    from kubectl_kruise.diagnose.history import Timeline
    from kubectl_kruise.kind_api.selection import Selection
    from kubectl_kruise.model.managed import Managed
    from kubectl_kruise.model.snapshot import Snapshot
    from kubectl_kruise.model.workload import Workload
    from kubectl_kruise.source.interface import Source


class Found(NamedTuple):
    timelines: list["Timeline"]
    now: float
    where: str


def read_timelines(
    session: Session, filename: str | None, target: Sequence[str], all_namespaces: bool = False, selector: str = ""
) -> Found:
    from kubectl_kruise.diagnose.history import Timeline, workload_history
    from kubectl_kruise.model.pod import Pod
    from kubectl_kruise.model.revision import Revision

    has_own = bool(target) and _has_own_history(target[0].partition("/")[0])
    source = open_source(session, filename, Wanted(target, all_namespaces, selector, explains=has_own))
    (snapshot, found), selection = source.select(), source.selection
    workloads = [] if has_own else with_history(found, selection)
    if has_own:
        _add_related(source, snapshot, found)
        if why := snapshot.unknown.get(Revision) or snapshot.unknown_elsewhere.get(Revision):
            raise UserError(f"the revisions are unknown: {why}")
    elif workloads:
        source.add(snapshot, Revision, is_needed=True)
        source.add(snapshot, Pod)
    for view in (*selection.kinds, Pod):
        if view in snapshot.unknown:
            warn(f"{view.resource.plural} are unknown: {snapshot.unknown[view]}")
    for workload in found if has_own else workloads:
        if not workload.is_observed:
            warn(f"no controller has seen the latest change to {workload}, so a revision may be yet to come")
    timelines = [Timeline(each, workload_history(each, snapshot, NEWEST_VERSION)) for each in workloads]
    timelines += [Timeline(each, history(each, snapshot)) for each in found if (history := KINDS.of(each).history)]
    return Found(timelines, source.now(), selection.where)


def read_one_timeline(
    session: Session, filename: str | None, operands: Sequence[str], flagged: Sequence[str], *, most: int
) -> tuple["Timeline", float, list[str]]:
    """The one workload that the operands start with, the time, and the words that name revisions."""
    if not operands:
        raise click.UsageError("name a workload", click.get_current_context())
    length = 2 if len(operands) > 1 and _is_kind(operands[0]) else 1
    words = [*operands[length:], *flagged]
    if len(words) > most:
        raise click.UsageError(f"too many revisions: {' '.join(words)}", click.get_current_context())
    timelines, now, _ = read_timelines(session, filename, operands[:length])
    if len({each.workload.name for each in timelines}) != 1:
        raise UserError(f'"{operands[0]}" is not one workload', remedy=f"write {operands[0]}/NAME")
    if len(timelines) > 1:
        namespaces = some_of([each.workload.namespace for each in timelines])
        raise UserError(f"{timelines[0].workload} is in the namespaces {namespaces}", remedy="choose one with -n")
    return timelines[0], now, words


def _add_related(source: "Source", snapshot: "Snapshot", items: Sequence["Managed"]) -> None:
    """They may be in any namespace. The snapshot of a dump holds them already."""
    from kubectl_kruise.source.cluster import ClusterSource
    from kubectl_kruise.source.reads import Reads
    from kubectl_kruise.source.related import start_reading

    if isinstance(source, ClusterSource):
        with Reads(source.reader, snapshot, source.selection.namespace) as reads:
            start_reading(reads, [(item, each) for item in items for each in KINDS.of(item).related])
            reads.wait()


def _has_own_history(spelling: str) -> bool:
    """Whether it names a kind that has revisions, though it is no workload."""
    resource = KINDS.written(spelling)
    return bool(resource and KINDS[resource].history)


def _is_kind(word: str) -> bool:
    from kubectl_kruise.kind_api.selection import kind_named

    with suppress(UserError):
        return bool(kind_named(word, KINDS.planned, KINDS))
    return _has_own_history(word)


def with_history(found: Sequence["Managed"], selection: "Selection") -> list["Workload"]:
    from kubectl_kruise.model.workload import Workload

    workloads = [each for each in found if isinstance(each, Workload)]
    if selection.name and found and not workloads:
        raise UserError(f"{found[0]} has no revisions of its own", remedy="name a workload that runs pods")
    return workloads
