"""A release gets nowhere unless its workload is run too, so to name either of them to `reconcile` is to name both."""

from contextlib import suppress
from dataclasses import replace

from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.kinds.batchrelease.hold import CONTROL_ANNOTATION
from kubectl_kruise.kinds.batchrelease.planner.admission import release_of
from kubectl_kruise.kinds.batchrelease.view import RELEASABLE, BatchRelease
from kubectl_kruise.kube.errors import ApiError, Forbidden
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.source.reader import Reader


def with_partner(reader: Reader, selection: Selection) -> Selection:
    partner = None
    with suppress(Forbidden):
        partner = _partner(reader, selection)
    if partner is None or partner.is_native or not partner.is_ours_to_run:
        return selection
    return replace(selection, kinds=(*selection.kinds, type(partner)), partner_name=partner.name)


def _partner(reader: Reader, selection: Selection) -> Managed | None:
    kind, namespace = selection.kinds[0], selection.namespace
    if not (selection.name and namespace and reader.served(kind)):
        return None
    if kind is BatchRelease:
        release = reader.get(BatchRelease, namespace, selection.name)
        if release and not release.rollout_name and release.target and (view := release.target_view):
            return reader.get(view, namespace, release.target.name) if reader.served(view) else None
    elif kind in RELEASABLE:
        return _release(reader, kind, namespace, selection.name)
    return None


def _release(reader: Reader, kind: type[Managed], namespace: str, name: str) -> Managed | None:
    try:
        releases = reader.every(BatchRelease, namespace)
    except ApiError:
        # Releases that cannot be read stop only a workload that one of them controls.
        workload = reader.get(kind, namespace, name)
        if workload and CONTROL_ANNOTATION in workload.annotations:
            raise
        return None
    workload = reader.get(kind, namespace, name) if releases else None
    return workload and release_of(workload, Snapshot(releases))
