"""Opens a saved dump in place of the cluster. It needs no kubeconfig, and imports nothing that talks to a server."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.text import some_of
from kubectl_kruise.diagnose.evidence import EVIDENCE_VIEWS
from kubectl_kruise.formats.dump.header import ELSEWHERE, Coverage
from kubectl_kruise.formats.dump.loading import load_dump
from kubectl_kruise.formats.manifests import read_documents, source_name
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.kind import Influence
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import NEWEST_RELEASE, Release
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.official import ControllerDeployment
from kubectl_kruise.model.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class Opened:
    snapshot: Snapshot
    # The selected ones, sorted. Without -n, a name may be found in several namespaces.
    workloads: list[Managed]
    context: Context
    coverage: Coverage | None = None
    # The kinds and names of those whose namespace the file does not give.
    unplaced: frozenset[tuple[type[Object], str]] = frozenset()


def open_dump(
    kinds: Registry,
    path: str,
    selection: Selection,
    kruise_version: Release | None = None,
    feature_gates: Mapping[str, bool] | None = None,
) -> Opened:
    views = stored_views(kinds)
    dump = load_dump(read_documents(path), source_name(path), kinds, views, selection)
    workloads = _selected(dump.snapshot, selection, source_name(path), may_be_empty=dump.header is not None)
    manager = dump.manager
    if not (manager.is_inspected or manager.are_gates_guessed) and dump.unknown([ControllerDeployment], manager):
        # Any release but the default was told to `dump` by its flag.
        manager = manager.unread([] if manager.release == NEWEST_RELEASE else manager.possible_releases)
    manager = manager.overridden(kruise_version, feature_gates or {})
    dump.snapshot.unknown.update(dump.unknown(views, manager))
    workloads = dump.restore(workloads, manager)
    context = Context(now=dump.now, manager=manager, kinds=kinds)
    if header := dump.header:
        reasons = {view: header.unknown.get(view.resource.full_name + ELSEWHERE) for view in views}
        dump.snapshot.unknown_elsewhere.update((view, reason) for view, reason in reasons.items() if reason)
        versions = {view: header.unconverted_versions.get(view.resource.full_name, ()) for view in views}
        stored = {view: version for view in views if (version := header.storage_versions.get(view.resource.full_name))}
        context = replace(
            context, server_version=header.server_version, unconverted_versions=versions, storage_versions=stored
        )
    return Opened(dump.snapshot, workloads, context, header.coverage if header else None, dump.unplaced)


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
