"""Reads what could explain a workload. A healthy one costs a few requests; only trouble is looked into further."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import product

from kubectl_kruise.diagnose.evidence import ailing_pods, worth_a_closer_look
from kubectl_kruise.diagnose.leaders import lease_of
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.model.budget import UnavailableBudget
from kubectl_kruise.model.crd import CRD
from kubectl_kruise.model.event import Event
from kubectl_kruise.model.lease import Lease
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.namespace import Namespace
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import CRDS, PODS, Resource
from kubectl_kruise.model.upstream import KRUISE_MANAGER, ControllerDeployment, UpstreamController
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.model.webhooks import CONFIGURATIONS, SERVICE_LABEL, EndpointSlice, kruise_webhooks
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.plan import Plan
from kubectl_kruise.source.deletions import start_reading_deletions
from kubectl_kruise.source.drains import ask_for_cordons, start_reading_budgets
from kubectl_kruise.source.installation import (
    namespace_if_down,
    start_reading_daemon,
    start_reading_idle_controller,
    start_reading_strays,
)
from kubectl_kruise.source.logs import start_reading_logs
from kubectl_kruise.source.manager import deployment_of
from kubectl_kruise.source.namespaces import namespaces_named, terminating_namespaces
from kubectl_kruise.source.own_leases import own_leases
from kubectl_kruise.source.probe import next_creation, probe
from kubectl_kruise.source.reads import MOST_LOOKUPS, Reads
from kubectl_kruise.source.related import start_reading

# Pods that one finalizer holds tell the same story.
_PODS_WITH_MANAGERS = 6


def start_reading_installation(reads: Reads, workloads: Sequence[Managed]) -> None:
    ask_for_cordons(reads)
    for view in CONFIGURATIONS:
        reads.one(view, "", view.kruise_name)
    start_reading_deletions(reads, workloads)
    reads.start(Namespace, partial(terminating_namespaces, reads.quick, workloads))
    for resource in {workload.resource for workload in workloads if not workload.is_native}:
        reads.start(CRD, partial(_definition, reads, resource))


def look_closer(
    reads: Reads, workloads: Sequence[Managed], manager: Manager, *, complete: bool = False, is_overview: bool = False
) -> None:
    """Given the workloads' pods, PVCs and revisions, read whatever could explain those that are not at rest."""
    snapshot, client = reads.snapshot, reads.quick.client
    _start_webhook_backends(reads, workloads)
    context = Context(
        client.now(), manager, kinds=reads.reader.kinds, unconverted_versions=reads.reader.unconverted_versions
    )
    planned = [each for each in workloads if context.kinds.of(each).planner]
    restless = worth_a_closer_look(planned, snapshot, context, complete=complete)
    # Only a plan shows beforehand that there is nothing to explain.
    troubled = [*(each.workload for each in restless), *(x for x in workloads if not context.kinds.of(x).planner)]
    evidence = [related for kind in context.kinds if kind.influence for related in kind.influence.evidence]
    start_reading(reads, product(troubled, evidence))
    ailing = {each: ailing_pods(each, snapshot, context.now) for each in troubled}
    pods = [pod for group in ailing.values() for pod in group]

    if Pod not in snapshot.unknown:
        for lacking in [each for each in restless if next_creation(each)][:MOST_LOOKUPS]:
            reads.start(Event, partial(_probed, reads, lacking, context.now))
    hosted = [pod for each in troubled for pod in each.own_pods(snapshot)] if complete else pods
    reads.named(Node, {pod.node_name for pod in hosted} - {""})
    pvcs = (pvc for each in troubled if isinstance(each, Workload) for pvc in each.pvcs(snapshot))
    reads.named(Volume, {pvc.volume_name for pvc in pvcs} - {""})
    _start_events(reads, [*troubled, *pods])
    # A log can hold anything, so a dump, which reads completely, gets none.
    if not complete:
        start_reading_logs(reads, pods, context.now)
    for pod in [pod for pod in pods if pod.is_deleting and pod.finalizers][:_PODS_WITH_MANAGERS]:
        reads.start(Pod, partial(_with_field_managers, reads, pod))
    for namespace in _scopes(troubled):
        if not reads.covers(UnavailableBudget, namespace):
            reads.every(UnavailableBudget, namespace, optional=True)
    _start_installation(reads, workloads, troubled, is_overview=is_overview)
    start_reading_budgets(reads, workloads)
    _read_controllers(reads, troubled)


def _start_installation(
    reads: Reads, workloads: Sequence[Managed], troubled: Sequence[Managed], *, is_overview: bool
) -> None:
    upstreams = _controllers_of(reads, workloads)
    if is_overview:
        kinds = reads.reader.kinds
        upstreams.update(kind.controller for kind in kinds if kind.controller and reads.reader.may_serve(kind.view))
        start_reading_strays(reads)
    for upstream in upstreams - _controllers_of(reads, troubled):
        start_reading_idle_controller(reads, upstream, {each.namespace for each in workloads} - {""})
    if KRUISE_MANAGER in upstreams:
        start_reading_daemon(reads)


def _scopes(items: Iterable[Object]) -> Sequence[str | None]:
    """Their namespaces, or all namespaces at once if they are many."""
    namespaces = sorted({item.namespace for item in items} - {""})
    return namespaces if len(namespaces) <= MOST_LOOKUPS else [None]


def _start_webhook_backends(reads: Reads, workloads: Sequence[Managed]) -> None:
    webhooks = [webhook for webhook in kruise_webhooks(reads.snapshot) if webhook.operations_on(PODS)]
    if webhooks:
        names = {workload.namespace for workload in workloads} - {""}
        reads.start(Namespace, partial(namespaces_named, reads.quick, names))
    for namespace, name in {webhook.service for webhook in webhooks if webhook.service}:
        reads.every(EndpointSlice, namespace, f"{SERVICE_LABEL}={name}", optional=True)


def _start_events(reads: Reads, subjects: Sequence[Object]) -> None:
    def listed(namespace: str | None, field_selector: str) -> list[Event]:
        return reads.quick.every(Event, namespace, field_selector=field_selector)

    if len(subjects) > MOST_LOOKUPS:
        for namespace in _scopes(subjects):
            reads.start(Event, partial(listed, namespace, "type=Warning"))
        # A pull, a stop and a kill by a probe are told in Normal events.
        for namespace in _scopes(each for each in subjects if isinstance(each, Pod)):
            reads.start(Event, partial(listed, namespace, "type=Normal,involvedObject.kind=Pod"))
        return
    for subject in subjects:
        # A workload has an event for every pod that it ever made, and only its failures matter here.
        failures = "" if isinstance(subject, Pod) else ",type=Warning"
        reads.start(
            Event, partial(listed, subject.namespace or "default", f"involvedObject.uid={subject.uid}{failures}")
        )


def _controllers_of(reads: Reads, workloads: Sequence[Managed]) -> set[UpstreamController]:
    return {controller for each in workloads if (controller := reads.reader.kinds.of(each).controller)}


def _read_controllers(reads: Reads, workloads: Sequence[Managed]) -> None:
    namespaces = {workload.namespace for workload in workloads if not workload.is_native} - {""}
    upstreams = _controllers_of(reads, workloads)
    for upstream in upstreams:
        reads.start(ControllerDeployment, partial(_deployment, reads, upstream))
    for namespace in namespaces:
        reads.start(Lease, partial(own_leases, reads.quick, namespace, is_one_of_many=len(namespaces) > 1))
    reads.wait()
    for upstream in upstreams:
        reads.one(Lease, *lease_of(upstream, reads.snapshot))
    reads.wait()


def _deployment(reads: Reads, upstream: UpstreamController) -> list[Object | None]:
    deployment = deployment_of(reads.quick, upstream)
    return [deployment, *namespace_if_down(reads, deployment)]


def _probed(reads: Reads, lacking: Plan, now: float) -> list[Object | None]:
    return [probe(reads.quick.client, lacking, now)]


def _definition(reads: Reads, resource: Resource) -> list[CRD]:
    served = reads.quick.locate(resource)
    crd = (served and served.crd) or reads.quick.client.get(CRDS, None, resource.full_name, metadata_only=True)
    if not crd:
        return []
    metadata = crd["metadata"]
    kept = {key: metadata[key] for key in ("name", "uid", "creationTimestamp", "deletionTimestamp") if key in metadata}
    return [CRD({"apiVersion": CRDS.api_version, "kind": CRDS.kind, "metadata": kept})]


def _with_field_managers(reads: Reads, pod: Pod) -> list[Pod]:
    """The pod again, with the record of who set its finalizers. Lists drop that record to save memory."""
    try:
        raw = reads.quick.client.get(PODS, pod.namespace, pod.name)
    except KubeError:
        return []
    if raw is None or raw["metadata"].get("resourceVersion") != pod.resource_version:
        return []
    entries = raw["metadata"].get("managedFields") or ()
    raw["metadata"]["managedFields"] = [
        entry | {"fieldsV1": {"f:metadata": {"f:finalizers": finalizers}}}
        for entry in entries
        if (finalizers := (entry.get("fieldsV1") or {}).get("f:metadata", {}).get("f:finalizers"))
    ]
    return [Pod(raw)]
