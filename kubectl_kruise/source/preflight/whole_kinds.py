"""Reads whole kinds from a cluster or a dump, and notes what it could not."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.source.interface import Source, Unread

_AT_ONCE = 16


def add_kinds(source: Source, snapshot: Snapshot, views: Iterable[type[Object]]) -> None:
    """Add all objects of these kinds, side by side. A kind of which some may be missing is put in `unknown`."""
    wanted = list(dict.fromkeys(views))
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        answers = list(pool.map(lambda view: _all_of(source, view), wanted))
    for view, (items, why) in zip(wanted, answers, strict=True):
        for item in items:
            snapshot.put(item)
        if why:
            snapshot.unknown[view] = why


def _all_of(source: Source, view: type[Object]) -> tuple[Sequence[Object], str]:
    try:
        return source.every(view, None), source.why_partial(view, None)
    except Unread as refusal:
        # What harms the user's own namespace is worth knowing, whatever happens in the others.
        with suppress(Unread):
            if view.resource.namespaced:
                return source.every(view, source.namespace), f"could be read only in namespace {source.namespace}"
        return (), str(refusal)


def add_volumes(source: Source, snapshot: Snapshot, pvcs: Iterable[PVC]) -> None:
    if bound := [pvc for pvc in pvcs if pvc.volume_name]:
        found = source.volumes(bound)
        for volume in found.all(Volume):
            snapshot.put(volume)
        if Volume in found.unknown:
            snapshot.unknown[Volume] = found.unknown[Volume]
