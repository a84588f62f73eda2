"""Reads what a forecast needs from the cluster.

Pods are read by the workloads' selectors. Any other pod matters only if it holds a name that they want or mounts one of
their PVCs, and is looked for only where that could change the forecast.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.formats.spelling import type_key
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.kube.background import start
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.namespace import Namespace
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.quota import ResourceQuota
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.model.webhooks import SERVICE_LABEL, EndpointSlice, MutatingConfiguration, kruise_webhooks
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.simulate.forecast import Change
from kubectl_kruise.simulate.forecast.forecaster import forecaster_of
from kubectl_kruise.source.context import manager_of
from kubectl_kruise.source.members import covering, lacks_revision
from kubectl_kruise.source.own_leases import own_leases
from kubectl_kruise.source.reader import Reader
from kubectl_kruise.source.reads import MOST_LOOKUPS, Reads

# Each makes some eight requests at a time.
FORECASTS_AT_ONCE = 8


def workload_view(raw: Json, kinds: Registry) -> type[Workload] | None:
    """The view for an object of a kind whose rollout we can forecast."""
    key = type_key(raw["apiVersion"], raw["kind"])
    views = (kind.view for kind in kinds.planned if issubclass(kind.view, Workload) and kind.controller)
    return next((view for view in views if type_key(view.resource.api_version, view.resource.kind) == key), None)


def read_ahead_of_change(look: Reader, live: Workload) -> None:
    """Starts what the forecast of any change to it will ask of this remembering reader."""
    quick = look.impatient()
    start(look.server_version)
    start(manager_of, look, None, {})
    start(own_leases, quick, live.namespace)
    start(quick.get, MutatingConfiguration, "", MutatingConfiguration.kruise_name)
    for view, selector, is_optional in _lists(look.kinds, [live], Manager()):
        start((quick if is_optional else look).every, view, live.namespace, selector=selector)


def read_surroundings(reader: Reader, snapshot: Snapshot, changes: Sequence[Change], manager: Manager) -> None:
    """Add these workloads of one namespace, and all that their planners read. What cannot be read is unknown."""
    namespace, readings = changes[0].edited.namespace, _readings(changes)
    lives = [change.live for change in changes if change.live]
    unasked = [change.edited for change in changes if not change.is_admitted]
    for live in lives:
        snapshot.put(live)
    with Reads(reader, snapshot) as reads:
        for view, selector, is_optional in _lists(reader.kinds, readings, manager):
            reads.every(view, namespace, selector, optional=is_optional)
        if unasked:
            reads.one(MutatingConfiguration, "", MutatingConfiguration.kruise_name)
        reads.wait()
        _read_webhook_reach(reads, unasked)
        if Revision not in snapshot.unknown and any(lacks_revision(live, snapshot) for live in lives):
            reads.every(Revision, namespace)
        if Pod not in snapshot.unknown:
            _start_obstacles(reads, readings, manager)
        if Node not in snapshot.unknown:
            # A pod's node must not look gone just because it is newer than the list of nodes.
            pods = (pod for live in lives if live.follows_nodes for pod in live.own_pods(snapshot))
            _start_missing(reads, Node, "", filter(None, {pod.node_name for pod in pods}))
        reads.wait()


def add_sharers(reader: Reader, snapshot: Snapshot, changes: Sequence[Change]) -> bool:
    """Other pods that mount their PVCs, and so keep them. False if the snapshot lacked none.

    Such a pod never causes a loss, and does not stop kruise-manager. So only a forecast that may delete PVCs need ask,
    and only where no manager is installed.
    """
    namespace, sharers = changes[0].edited.namespace, []
    pvcs = {pvc.name for each in _readings(changes) for pvc in each.pvcs(snapshot)}
    if pvcs and Pod not in snapshot.unknown:
        # Without them, the forecast errs towards a loss.
        with suppress(KubeError):
            unseen = (pod for pod in reader.every(Pod, namespace) if not snapshot.get(Pod, namespace, pod.name))
            sharers = [pod for pod in unseen if not pvcs.isdisjoint(pod.pvc_names)]
    for pod in sharers:
        snapshot.put(pod)
    return bool(sharers)


def _readings(changes: Sequence[Change]) -> list[Workload]:
    """Each workload as it is, and in every form that it may take."""
    forms = ((each.live, each.edited, *(other.edited for other in each.alternatives)) for each in changes)
    return [workload for form in forms for workload in form if workload]


def _lists(
    kinds: Registry, workloads: Sequence[Workload], manager: Manager
) -> Iterator[tuple[type[Object], str, bool]]:
    """Each kind with its selector, and whether it is only good to have."""
    members = str(covering(workloads))
    related = (each.view for kind in map(kinds.of, workloads) for each in kind.related if each.applies(manager))
    for view in dict.fromkeys(related):
        # A PVC is tied to its workload by its name or its owner, whatever its labels.
        yield view, members if view in (Pod, Revision) else "", False
    yield ResourceQuota, "", True
    for view in (view for kind in kinds for view in forecaster_of(kind).consults):
        yield view, "", True


def _start_obstacles(reads: Reads, workloads: Sequence[Workload], manager: Manager) -> None:
    """The pods that the selectors miss, and that a rollout could have to wait for."""
    snapshot, namespace = reads.snapshot, workloads[0].namespace
    is_in_doubt = any(pvc.is_deleting for pvc in snapshot.all(PVC))
    for workload in workloads:
        # What is wrong with the workload is reported by its forecast.
        with suppress(InvalidField):
            own = (pod for pod in snapshot.controlled_by(Pod, workload) if pod.is_active)
            pvcs = {pvc.name for pvc in workload.pvcs(snapshot)}
            is_idle = bool(pvcs.difference(name for pod in own for name in pod.pvc_names))
            is_in_doubt |= is_idle or bool(pvcs and workload.gives_up_pvcs and not manager.may_be_installed)
    if is_in_doubt:
        reads.every(Pod, namespace)
        return
    for workload in workloads:
        with suppress(InvalidField):
            _start_missing(reads, Pod, namespace, workload.wanted_pod_names())


def _start_missing(reads: Reads, view: type[Object], namespace: str, names: Iterable[str]) -> None:
    """By lists, since the user has been seen to have that right."""
    missing = list(islice((name for name in names if not reads.snapshot.get(view, namespace, name)), MOST_LOOKUPS + 1))
    for only in [""] if len(missing) > MOST_LOOKUPS else [f"metadata.name={name}" for name in missing]:
        reads.start(view, partial(reads.reader.every, view, namespace, field_selector=only))


def _read_webhook_reach(reads: Reads, workloads: Sequence[Workload]) -> None:
    """What tells whether Kruise's mutating webhook would see a write to these."""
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
