"""`-f DUMP`: a saved file in place of the cluster."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import click

from kubectl_kruise.cli.session import Session
from kubectl_kruise.cli.targets import Command
from kubectl_kruise.model.errors import UserError
from kubectl_kruise.model.manager import GATES, Manager, Release
from kubectl_kruise.model.text import some_of

if TYPE_CHECKING:
    from kubectl_kruise.model.managed import Managed
    from kubectl_kruise.model.objects import Object
    from kubectl_kruise.model.selection import Selection
    from kubectl_kruise.model.snapshot import Snapshot
    from kubectl_kruise.planner.context import Context


@dataclass(frozen=True, slots=True)
class Opened:
    snapshot: "Snapshot"
    # The selected ones, sorted. Without -n, a name may be found in several namespaces.
    workloads: list["Managed"]
    context: "Context"
    selection: "Selection"
    # Whether env values are masks, which `model.dump.masking.is_masked` recognises.
    is_masked: bool


def dump_option(command: Command) -> Command:
    """Adds `filename`, which is None when the cluster is meant."""
    help_text = "Read this dump instead of the cluster; - is standard input."
    return click.option("-f", "--filename", metavar="DUMP", help=help_text)(command)


def open_dump(
    session: Session,
    path: str,
    target: Sequence[str] = (),
    all_namespaces: bool = False,
    selector: str = "",
    kruise_version: Release | None = None,
    feature_gates: Mapping[str, bool] | None = None,
) -> Opened:
    """Needs no cluster and no kubeconfig. Without -n it takes every namespace in the file."""
    from kubectl_kruise.model.dump.loading import load_dump
    from kubectl_kruise.model.dump.masks import holds_masks
    from kubectl_kruise.model.manifests import read_documents, source_name
    from kubectl_kruise.planner.context import Context

    selection = _selection(session.flags.namespace, target, all_namespaces, selector)
    views = stored_views()
    dump = load_dump(read_documents(path), source_name(path), views)
    workloads = _selected(dump.snapshot, selection, source_name(path), may_be_empty=dump.header is not None)
    manager = dump.manager.overridden(kruise_version, feature_gates or {})
    dump.snapshot.unknown.update(dump.unknown(views, manager))
    context = Context(now=dump.now, manager=manager)
    if header := dump.header:
        versions = {view: header.unconverted_versions.get(view.resource.full_name, ()) for view in views}
        context = replace(context, server_version=header.server_version, unconverted_versions=versions)
    # A filter such as jq may have kept the items and lost the header.
    is_masked = header.is_masked if header else any(holds_masks(each.spec) for each in workloads)
    return Opened(dump.snapshot, workloads, context, selection, is_masked)


def stored_views() -> list[type["Object"]]:
    """Every kind that a dump may hold, whichever gates the manager has."""
    from kubectl_kruise.insight.evidence import EVIDENCE_VIEWS
    from kubectl_kruise.planner.kinds import PLANNERS

    manager = Manager(gates=dict.fromkeys(GATES, True))
    related = [view for kind in PLANNERS for view in (*kind.needs(manager), *kind.consults(manager))]
    return list(dict.fromkeys([*PLANNERS, *related, *EVIDENCE_VIEWS]))


def _selection(namespace: str | None, target: Sequence[str], all_namespaces: bool, selector: str) -> "Selection":
    from kubectl_kruise.model.selection import select
    from kubectl_kruise.planner.kinds import PLANNERS

    selection = select(target, list(PLANNERS), None if all_namespaces else namespace or "", selector)
    return replace(selection, namespace=selection.namespace or None)


def _selected(snapshot: "Snapshot", selection: "Selection", source: str, *, may_be_empty: bool) -> list["Managed"]:
    kinds = selection.kinds
    present = [each for kind in kinds for each in snapshot.all(kind)]
    present.sort(key=lambda each: (each.namespace, kinds.index(type(each)), each.name))
    found = [each for each in present if selection.includes(each)]
    if not present and (selection.name or not may_be_empty):
        remedy = f"save one with 'kubectl kruise dump', or add {kinds[0].resource.full_name} to your 'kubectl get'"
        raise UserError(f"{source} holds no {' or '.join(kind.spellings[0] for kind in kinds)}", remedy=remedy)
    if selection.name and not found:
        held = some_of([f"{each.name} in {each.namespace}" for each in present])
        raise UserError(f"{source}: {selection.not_found().message}", remedy=f"it holds {held}")
    return found
