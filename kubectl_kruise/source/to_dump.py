"""Reads all that explains some workloads, and makes a dump of it."""

from typing import NamedTuple

from kubectl_kruise.formats.dump.header import ELSEWHERE, Coverage, Header
from kubectl_kruise.formats.dump.masked_objects import masked
from kubectl_kruise.formats.dump.scope import in_scope
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.kube.background import start
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.outlived import outlived_pods
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.source.ahead import read_ahead
from kubectl_kruise.source.context import context_of
from kubectl_kruise.source.drains import WHOLE_CLUSTER, read_whole_cluster
from kubectl_kruise.source.from_dump import stored_views
from kubectl_kruise.source.own_leases import acting_in
from kubectl_kruise.source.reader import Reader
from kubectl_kruise.source.report import gather
from kubectl_kruise.source.timeline.from_cluster import traces_for_dump


class Taken(NamedTuple):
    document: Json
    header: Header
    has_workloads: bool


def take_dump(reader: Reader, selection: Selection, manager: Manager, *, show_env: bool) -> Taken:
    read_ahead(reader, selection)
    is_of_everything = selection.is_overview and selection.namespace is None
    reading_rest = start(read_whole_cluster, reader) if is_of_everything else None
    manager = acting_in(reader, manager, [selection.namespace])
    snapshot, workloads = gather(reader, selection, lambda: manager, complete=True)
    context = context_of(reader, manager)
    traces, unread = traces_for_dump(reader, selection, workloads, snapshot)
    rest = reading_rest.result() if reading_rest else Snapshot()
    snapshot.unknown = rest.unknown | snapshot.unknown
    whole_kinds = [
        *(() if selection.name or selection.selector else selection.kinds),
        *(WHOLE_CLUSTER if is_of_everything else ()),
    ]
    header = Header(
        context.now,
        manager,
        context.server_version,
        is_masked=not show_env,
        coverage=Coverage(selection.namespace or "", tuple(kind.resource.full_name for kind in whole_kinds)),
        read=tuple({view.resource.full_name for view in stored_views(reader.kinds) if view not in snapshot.unknown}),
        unknown={view.resource.full_name: str(reason) for view, reason in snapshot.unknown.items()}
        | {view.resource.full_name + ELSEWHERE: str(reason) for view, reason in snapshot.unknown_elsewhere.items()},
        unread_for_timeline=unread,
        unconverted_versions={view.resource.full_name: each for view, each in context.unconverted_versions.items()},
        storage_versions={view.resource.full_name: each for view, each in context.storage_versions.items()},
    )
    objects = in_scope(snapshot, workloads, reader.kinds)
    if selection.is_overview:
        listed = {kind.resource for kind in selection.kinds if kind not in snapshot.unknown}
        objects = [*dict.fromkeys([*objects, *outlived_pods(snapshot, selection.namespace, listed)])]
    held = set(map(Identity.of, objects))
    further = {Identity.of(each): each for each in (*traces, *rest)}
    objects += (further[identity] for identity in sorted(further.keys() - held))
    bodies = [each.raw for each in objects] if show_env else masked(objects, manager.version, reader.kinds)
    # The server leaves the type out of the items of a list.
    types = ({"apiVersion": each.served.api_version, "kind": each.resource.kind} for each in objects)
    items = [typed | body for typed, body in zip(types, bodies, strict=True)]
    return Taken(header.around(items), header, bool(workloads))
