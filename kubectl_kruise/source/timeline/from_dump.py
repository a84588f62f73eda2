"""Finds a target's trail in a dump."""

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.formats.dump.header import ELSEWHERE
from kubectl_kruise.formats.manifests import source_name
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.model.event import Event
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.source.from_dump import open_dump
from kubectl_kruise.timeline.records import Records
from kubectl_kruise.timeline.target import TimelineTarget, find_trail
from kubectl_kruise.timeline.trail import Trail

_OLDER = "this dump was made without what a timeline needs, and holds only some"


def trail_in_dump(kinds: Registry, path: str, target: TimelineTarget) -> tuple[Trail, float]:
    """With the time of the dump."""
    views = tuple(kind.view for kind in kinds.explained)
    opened = open_dump(kinds, path, Selection(views, target.namespace or None))
    snapshot, unread = opened.snapshot, opened.unread_for_timeline
    if unread is None:
        snapshot.unknown = {Event: _OLDER, Volume: _OLDER, **snapshot.unknown}
    else:
        for table, suffix in ((snapshot.unknown, ""), (snapshot.unknown_elsewhere, ELSEWHERE)):
            names = {view: view.resource.full_name + suffix for view in (Event, Volume, Node, Pod, PVC)}
            table.update((view, unread[name]) for view, name in names.items() if name in unread)
    covered = opened.coverage.kinds if opened.coverage else ()
    looked_for: tuple[type[Object], ...] = (*views, Node)
    partial = {view for view in looked_for if view.resource.full_name not in covered}
    try:
        return find_trail(Records(snapshot, kinds, partial), target), opened.context.now
    except UserError as error:
        raise UserError(f"{source_name(path)}: {error.message}", remedy=error.remedy) from None
