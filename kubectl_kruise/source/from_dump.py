"""Opens a saved dump in place of the cluster. It needs no kubeconfig, and imports nothing that talks to a server."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.text import some_of
from kubectl_kruise.diagnose.evidence import EVIDENCE_VIEWS
from kubectl_kruise.diagnose.own_controller import acting_manager, common_manager
from kubectl_kruise.diagnose.report import Report, examine
from kubectl_kruise.formats.dump.header import ELSEWHERE, Coverage
from kubectl_kruise.formats.dump.loading import load_dump
from kubectl_kruise.formats.manifests import read_documents, source_name
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.kind import Influence
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.model.identity import AnyObject, Identity
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import NEWEST_VERSION, KruiseVersion, Manager
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.quota import ResourceQuota
from kubectl_kruise.model.resources import ADVANCED_DAEMONSETS, ADVANCED_STATEFULSETS, CLONESETS, PODS, Json
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.upstream import ControllerDeployment
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.source.interface import Unread

if TYPE_CHECKING:
    from kubectl_kruise.applying.applier import How
    from kubectl_kruise.simulate.forecast import Change


@dataclass(frozen=True, slots=True)
class Opened:
    snapshot: Snapshot
    # The selected ones, sorted. Without -n, a name may be found in several namespaces.
    workloads: list[Managed]
    context: Context
    # With a bare name settled.
    selection: Selection
    coverage: Coverage | None = None
    # The kinds and names of those whose namespace the file does not give.
    unplaced: frozenset[tuple[type[Object], str]] = frozenset()
    unread_for_timeline: Mapping[str, str] | None = None


def open_dump(
    kinds: Registry,
    path: str,
    selection: Selection,
    kruise_version: KruiseVersion | None = None,
    feature_gates: Mapping[str, bool] | None = None,
) -> Opened:
    views = stored_views(kinds)
    wanted = (*selection.kinds, *filter(None, [selection.whole_kind]))
    dump = load_dump(read_documents(path), source_name(path), kinds, views, replace(selection, kinds=wanted))
    selection = selection.settled(lambda kind: bool(replace(selection, kinds=(kind,)).found_in(dump.snapshot)))
    # When all kinds are asked for, whatever else the file holds may be the very reason that it has no workloads.
    is_overview = len(selection.kinds) > 1 and not all(kinds.of(kind).planner for kind in selection.kinds)
    may_be_empty = dump.header is not None or (is_overview and any(True for _ in dump.snapshot))
    workloads = _selected(dump.snapshot, selection, source_name(path), may_be_empty=may_be_empty)
    manager = dump.manager
    if not (manager.is_inspected or manager.are_gates_guessed) and dump.unknown([ControllerDeployment], manager):
        # Any version but the default was told to `dump` by its flag.
        manager = manager.unread([] if manager.version == NEWEST_VERSION else manager.possible_versions)
    manager = manager.overridden(kruise_version, feature_gates or {})
    dump.snapshot.unknown.update(dump.unknown(views, manager))
    workloads = dump.restore(workloads, manager)
    context = Context(now=dump.now, manager=manager, kinds=kinds, is_saved_by_hand=dump.header is None)
    if header := dump.header:
        reasons = {view: header.unknown.get(view.resource.full_name + ELSEWHERE) for view in views}
        dump.snapshot.unknown_elsewhere.update((view, reason) for view, reason in reasons.items() if reason)
        versions = {view: header.unconverted_versions.get(view.resource.full_name, ()) for view in views}
        stored = {view: version for view in views if (version := header.storage_versions.get(view.resource.full_name))}
        context = replace(
            context, server_version=header.server_version, unconverted_versions=versions, storage_versions=stored
        )
    coverage, unread = (header.coverage, header.unread_for_timeline) if header else (None, None)
    return Opened(dump.snapshot, workloads, context, selection, coverage, dump.unplaced, unread)


class DumpSource:
    is_live = False

    def __init__(
        self, opened: Opened, selection: Selection, name: str, chosen_namespace: str, how: "How | None"
    ) -> None:
        self.selection, self.manager, self._selected = selection, opened.context.manager, opened.workloads
        namespaces = {workload.namespace for workload in opened.workloads}
        self.namespace = chosen_namespace or (min(namespaces) if len(namespaces) == 1 else "default")
        self._snapshot, self._context, self._name = opened.snapshot, opened.context, name
        self.kinds = opened.context.kinds
        self._how = how
        self._coverage, self._unplaced = opened.coverage, opened.unplaced

    def now(self) -> float:
        return self._context.now

    def version_doubt(self) -> str:
        # Of a file that has no Deployments, the report says so itself.
        return "" if ControllerDeployment in self._snapshot.unknown else self.manager.version_doubt

    def acting_managers(self, items: Iterable[Object]) -> dict[str, Manager]:
        namespaces = sorted({item.namespace for item in items})
        return {each: acting_manager(self.manager, self._snapshot, each, self.now()) for each in namespaces}

    def select(self) -> tuple[Snapshot, list[Managed]]:
        return self._snapshot, self._selected

    def add_history(self, snapshot: Snapshot, items: Sequence[Managed]) -> None:
        elsewhere = "" if isinstance(items[0], Workload) else snapshot.unknown_elsewhere.get(Revision)
        if why := snapshot.unknown.get(Revision) or elsewhere:
            message = f"the revisions in {self._name} are unknown: {why}"
            raise UserError(message, remedy=f"save it again, with {Revision.resource.plural}")

    def observe(self) -> tuple[Snapshot, list[Managed], Context]:
        return self._snapshot, self._selected, self._context

    def report(self, stuck_after: float) -> Report:
        return examine(self._selected, self._snapshot, self._context, stuck_after, selection=self.selection)

    def change(self, view: type[Workload], manifest: Json) -> "Change":
        from kubectl_kruise.applying.conversion import not_converted
        from kubectl_kruise.simulate.forecast import applied

        namespace = manifest["metadata"]["namespace"]
        live = self._snapshot.get(view, namespace, manifest["metadata"]["name"])
        if live is None and (view, manifest["metadata"]["name"]) in self._unplaced:
            raise Unread(f"{self._name} does not say which namespace it is in", remedy="add its metadata.namespace")
        if live is None:
            self._check_coverage(view, namespace)
        if live and manifest["apiVersion"].rpartition("/")[2] in self._context.unconverted_versions.get(view, ()):
            raise not_converted(live.served, manifest["apiVersion"])
        change = applied(view, manifest, live, self._how)
        return change if live else change.assuming(f"it is new, since the dump lacks it in {namespace}")

    def surroundings(self, changes: Sequence["Change"]) -> tuple[Snapshot, Context]:
        self._snapshot.unknown[ResourceQuota] = "a dump holds none"
        acting = [*self.acting_managers(change.edited for change in changes).values()]
        return self._snapshot, replace(self._context, manager=common_manager(acting or [self.manager]))

    def add_sharers(self, snapshot: Snapshot, changes: Sequence["Change"]) -> bool:
        return False

    def every(self, view: type[Object], namespace: str | None) -> Sequence[Object]:
        # What it does hold is worth seeing, whatever it leaves out.
        if namespace:
            self._check_coverage(view, namespace)
        return self._snapshot.all(view, namespace)

    def _check_coverage(self, view: type[Object], namespace: str) -> None:
        plural, remedy = view.resource.plural, f"save a dump with 'kubectl kruise dump -n {shlex.quote(namespace)}'"
        if view in self._snapshot.unknown:
            raise Unread(f"{self._name} lacks {plural}: {self._snapshot.unknown[view]}", remedy=remedy)
        # PVCs come with their workloads.
        workloads = CLONESETS, ADVANCED_STATEFULSETS, ADVANCED_DAEMONSETS
        kinds = [each for each in workloads if view is PVC or each == view.resource]
        if self._coverage and not all(self._coverage.includes(kind, namespace) for kind in kinds):
            raise Unread(f"{self._name} was not made of all the {plural} in {namespace}", remedy=remedy)

    def find(self, wanted: Identity, api_version: str) -> Object | None:
        views = (view for view in self._snapshot.views if view is not AnyObject and wanted.is_of(view.resource))
        if found := next(filter(None, (self._snapshot.get(view, *wanted[2:]) for view in views)), None):
            return found
        for view in (view for view in stored_views(self.kinds) if wanted.is_of(view.resource)):
            is_covered = self._coverage and self._coverage.includes(view.resource, wanted.namespace)
            if is_covered and view.resource.namespaced and view not in self._snapshot.unknown:
                return None
        raise Unread(f"{self._name} does not hold it")

    def volumes(self, pvcs: Iterable[PVC]) -> Snapshot:
        return self._snapshot

    def why_partial(self, view: type[Object], namespace: str | None) -> str:
        if view in self._snapshot.unknown:
            return self._snapshot.unknown[view]
        # One that has every pod was made of the whole cluster, and has all of each other kind that bears on Kruise.
        if self._coverage and any(self._coverage.includes(each, namespace or "") for each in (view.resource, PODS)):
            return ""
        return f"{self._name} may hold only some; save one with 'kubectl kruise dump -A'"

    def limit_of_search(self, namespaces: Sequence[str]) -> str:
        return f"among the workloads in {self._name}, and their PVCs"

    def complaint(self, view: type[Object], reason: str) -> str:
        return (
            f"cannot forecast from {self._name} without its {view.resource.plural}: {reason}; "
            "save one that has them with 'kubectl kruise dump'"
        )


def stored_views(kinds: Registry) -> list[type[Object]]:
    """Every kind that a dump may hold, whichever gates the manager has."""
    related = [each.view for kind in kinds for each in (*kind.related, *(kind.influence or Influence()).evidence)]
    ruled = [each.view for kind in kinds for each in kind.dump]
    return list(dict.fromkeys([*(kind.view for kind in kinds), *related, *ruled, *EVIDENCE_VIEWS]))


def _selected(snapshot: Snapshot, selection: Selection, source: str, *, may_be_empty: bool) -> list[Managed]:
    kinds = selection.kinds
    present = selection.in_order(each for kind in kinds for each in snapshot.all(kind))
    found = [each for each in present if selection.includes(each)]
    if not present and (selection.name or not may_be_empty):
        remedy = f"save one with 'kubectl kruise dump', or add {kinds[0].resource.full_name} to your 'kubectl get'"
        raise UserError(f"{source} holds no {' or '.join(kind.kind_name() for kind in kinds)}", remedy=remedy)
    if selection.name and not found:
        held = some_of([f"{each.name} in {each.namespace}" for each in present])
        raise UserError(f"{source}: {selection.not_found().message}", remedy=f"it holds {held}")
    return found
