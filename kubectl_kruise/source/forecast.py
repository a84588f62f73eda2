"""Reads what a forecast needs from the cluster."""

from collections.abc import Iterable, Sequence

from kubectl_kruise.formats.spelling import type_key
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.namespace import Namespace
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.quota import ResourceQuota
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.model.webhooks import SERVICE_LABEL, EndpointSlice, MutatingConfiguration, kruise_webhooks
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.simulate.forecast import Change
from kubectl_kruise.simulate.forecast.forecaster import forecaster_of
from kubectl_kruise.source.reader import Reader
from kubectl_kruise.source.reads import Reads


def workload_view(raw: Json, kinds: Registry) -> type[Workload] | None:
    """The view for an object of a kind whose rollout we can forecast."""
    key = type_key(raw["apiVersion"], raw["kind"])
    views = (kind.view for kind in kinds.planned if issubclass(kind.view, Workload) and kind.controller)
    return next((view for view in views if type_key(view.resource.api_version, view.resource.kind) == key), None)


def read_surroundings(
    reader: Reader, snapshot: Snapshot, changes: Sequence[Change], manager: Manager, *, tolerant: bool = False
) -> None:
    """Add these workloads and all that their planners read. If `tolerant`, even their pods may stay unknown."""
    scopes: dict[str | None, list[Workload]] = {}
    for change in changes:
        scopes.setdefault(change.edited.namespace, []).append(change.edited)
        if change.live:
            snapshot.put(change.live)
    for namespace, workloads in scopes.items():
        reader.fill(
            snapshot,
            (view for each in workloads for view in reader.kinds.of(each).needs(manager)),
            namespace,
            tolerant=tolerant,
        )
        reader.fill(
            snapshot,
            (view for each in workloads for view in reader.kinds.of(each).consults(manager)),
            namespace,
            tolerant=True,
        )
    with Reads(reader, snapshot) as reads:
        for namespace in scopes:
            reads.every(ResourceQuota, namespace, optional=True)
            for view in (view for kind in reader.kinds for view in forecaster_of(kind).consults):
                reads.every(view, namespace, optional=True)
        if unasked := [change.edited for change in changes if not change.is_admitted]:
            _read_webhook_reach(reads, unasked)
        reads.wait()


def _read_webhook_reach(reads: Reads, workloads: Sequence[Workload]) -> None:
    """What tells whether Kruise's mutating webhook would see a write to these."""
    reads.one(MutatingConfiguration, "", MutatingConfiguration.kruise_name)
    reads.wait()
    resources = {workload.resource for workload in workloads}
    webhooks = [each for each in kruise_webhooks(reads.snapshot) if any(map(each.operations_on, resources))]
    if webhooks:
        reads.named(Namespace, {workload.namespace for workload in workloads})
    for namespace, name in {each.service for each in webhooks if each.service and not each.fails_closed}:
        reads.every(EndpointSlice, namespace, f"{SERVICE_LABEL}={name}", optional=True)


def read_volumes(reader: Reader, snapshot: Snapshot, pvcs: Iterable[PVC]) -> None:
    with Reads(reader, snapshot) as reads:
        reads.named(Volume, {pvc.volume_name for pvc in pvcs} - {""})
        reads.wait()
