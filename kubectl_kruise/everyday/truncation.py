"""Carries out `history truncate`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Protocol

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.kube.errors import Conflict, NotFound, UnknownOutcome
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.actions import Action
from kubectl_kruise.planner.truncation import excess_revisions
from kubectl_kruise.source.cluster import ClusterSource
from kubectl_kruise.source.history import with_history
from kubectl_kruise.source.interface import Source
from kubectl_kruise.source.reader import Reader
from kubectl_kruise.source.reads import Reads

_AGAIN = "run the command again"


class Log(Protocol):
    def is_intact(self) -> bool: ...
    def deleted(self, workload: Workload, action: Action) -> None: ...
    def untouched(self, workload: Workload) -> None: ...
    def failed(self, workload: Workload, error: UserError) -> None: ...
    def fail(self, message: str) -> None: ...


def preview_selected(source: Source, keep: int | None, log: Log) -> bool:
    """False if no workload is selected."""
    snapshot, found, _ = source.observe()
    workloads = _workloads_among(found, source, snapshot, log)
    Truncation(source.acting_managers(workloads), keep, log).preview(workloads, snapshot)
    return bool(workloads)


def truncate_selected(source: ClusterSource, keep: int | None, log: Log) -> bool:
    """False if no workload is selected."""
    snapshot, found = source.select()
    workloads = _workloads_among(found, source, snapshot, log)
    Truncation(source.acting_managers(workloads), keep, log).run(workloads, source.reader)
    return bool(workloads)


def _workloads_among(found: Sequence[Managed], source: Source, snapshot: Snapshot, log: Log) -> list[Workload]:
    for kind in source.selection.kinds:
        if kind in snapshot.unknown:
            log.fail(snapshot.unknown[kind])
    return [each for each in with_history(source, found) if isinstance(each, Workload)]


@dataclass(frozen=True, slots=True)
class Truncation:
    """Tells of each deletion as it happens, and goes on after a workload that fails. It stops when it cannot tell."""

    # By namespace.
    managers: Mapping[str, Manager]
    # None means each workload's own limit.
    keep: int | None
    log: Log

    def preview(self, workloads: Sequence[Workload], snapshot: Snapshot) -> None:
        for workload in workloads:
            try:
                for action in self._announced(workload, snapshot):
                    self.log.deleted(workload, action)
            except UserError as error:
                self.log.failed(workload, error)

    def run(self, workloads: Sequence[Workload], reader: Reader) -> None:
        for namespace, neighbours in groupby(workloads, key=lambda each: each.namespace):
            # Revisions, then pods, then each workload: whatever needs a revision is read after that revision.
            snapshot = Snapshot()
            with Reads(reader, snapshot) as reads:
                reads.every(Revision, namespace)
                reads.wait()
                reads.every(Pod, namespace)
            for listed in neighbours:
                if not self.log.is_intact():
                    return
                try:
                    self._truncate(_read_again(reader, listed), snapshot, reader)
                except UserError as error:
                    self.log.failed(listed, error)

    def _truncate(self, workload: Workload, snapshot: Snapshot, reader: Reader) -> None:
        for position, action in enumerate(self._announced(workload, snapshot)):
            # A long history takes a while, and meanwhile someone may roll back to a revision that is still to go.
            fresh = _read_again(reader, workload) if position else workload
            has_changed = fresh.resource_version != workload.resource_version
            if has_changed and action.target not in (each.target for each in self._excess(fresh, snapshot)):
                raise UserError(f"it changed meanwhile, so {action.target} is kept", remedy=_AGAIN)
            if not self.log.is_intact():
                return
            if _delete(reader, action):
                self.log.deleted(workload, action)

    def _announced(self, workload: Workload, snapshot: Snapshot) -> list[Action]:
        actions = self._excess(workload, snapshot)
        if not actions:
            self.log.untouched(workload)
        return actions

    def _excess(self, workload: Workload, snapshot: Snapshot) -> list[Action]:
        for view in (Revision, Pod):
            if view in snapshot.unknown:
                raise UserError(f"its {view.resource.plural} are unknown: {snapshot.unknown[view]}")
        if workload.is_deleting:
            # The garbage collector may be orphaning its revisions, for a successor to adopt.
            raise UserError("it is being deleted", remedy="leave its revisions to the garbage collector")
        if workload.is_native and not workload.is_observed:
            raise UserError("its controller has not seen the latest change", remedy=f"wait, and {_AGAIN}")
        keep = workload.history_limit if self.keep is None else self.keep
        return excess_revisions(workload, snapshot, self.managers[workload.namespace].version, keep)


def _read_again(reader: Reader, workload: Workload) -> Workload:
    fresh = reader.get(type(workload), workload.namespace, workload.name)
    if fresh is None or fresh.uid != workload.uid:
        raise UserError("it was deleted meanwhile", remedy=_AGAIN)
    return fresh


def _delete(reader: Reader, action: Action) -> bool:
    """False if it was gone already."""
    target = action.target
    try:
        reader.client.delete(
            action.resource, target.namespace, target.name, uid=target.uid, resource_version=target.resource_version
        )
    except NotFound:
        return False
    except Conflict as conflict:
        raise UserError(f"{target} changed meanwhile, so it is kept", remedy=_AGAIN) from conflict
    except UnknownOutcome:
        found = reader.get(Revision, target.namespace, target.name)
        if found and found.uid == target.uid and not found.is_deleting:
            raise
    return True
