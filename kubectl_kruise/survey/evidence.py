"""Reads what findings rest on. A healthy workload costs a few requests; only trouble is looked into further."""

import time
from collections.abc import Iterable, Sequence
from functools import partial

from kubectl_kruise.insight.case import DEFAULT_STUCK_AFTER
from kubectl_kruise.insight.evidence import is_well, lease_of
from kubectl_kruise.insight.report import Doubts, Report, examine
from kubectl_kruise.kube.client import PAGE_SIZE
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.kube.official import find_deployment
from kubectl_kruise.kube.reading import Reader
from kubectl_kruise.model.budget import UnavailableBudget
from kubectl_kruise.model.claim import Claim
from kubectl_kruise.model.definition import Definition
from kubectl_kruise.model.errors import InvalidField
from kubectl_kruise.model.event import Event
from kubectl_kruise.model.lease import OWN_LEASE, Lease
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.namespace import Namespace
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.official import ControllerDeployment, Official
from kubectl_kruise.model.pod import REVISION_LABEL, Pod
from kubectl_kruise.model.release.references import claimant_of
from kubectl_kruise.model.resources import CRDS, EVENTS, PODS
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.selection import Selection
from kubectl_kruise.model.selectors import Requirement, Selector
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.model.webhooks import CONFIGURATIONS, SERVICE_LABEL, EndpointSlice, kruise_webhooks
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.context import Context
from kubectl_kruise.planner.kinds import plan
from kubectl_kruise.planner.plan import Plan
from kubectl_kruise.survey.context import context_of
from kubectl_kruise.survey.probe import next_creation, probe
from kubectl_kruise.survey.reads import MOST_LOOKUPS, Reads
from kubectl_kruise.survey.releases import read_released, read_releases

_METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
_OPPOSITES = {"=": "!=", "!=": "=", "in": "notin", "notin": "in", "exists": "!", "!": "exists"}
# Pods with one cause have the same events, so a few of them tell the story.
_PODS_WITH_EVENTS = 6
_BETWEEN_READS = 1.0


def report_on(
    reader: Reader, selection: Selection, manager: Manager, stuck_after: float = DEFAULT_STUCK_AFTER
) -> Report:
    """Read and examine. A finding that may only be a controller's lag of a moment must show in two reads."""

    def look(confirmed: Doubts) -> Report:
        snapshot, workloads = gather(reader, selection, manager)
        return examine(workloads, snapshot, context_of(reader, manager), stuck_after, confirmed=confirmed)

    report = look(frozenset())
    if not report.doubts:
        return report
    time.sleep(_BETWEEN_READS)
    return look(report.doubts)


def gather(
    reader: Reader, selection: Selection, manager: Manager, *, complete: bool = False
) -> tuple[Snapshot, list[Managed]]:
    """The selected workloads and their evidence. `complete` reads all of it even for those that look healthy."""
    snapshot = Snapshot()
    workloads = reader.workloads(selection, snapshot)
    if workloads:
        with Reads(reader, snapshot) as reads:
            start_install(reads, workloads)
            _read_members(reads, selection, workloads, manager)
            look_closer(reads, workloads, manager, complete=complete)
    return snapshot, workloads


def start_install(reads: Reads, workloads: Sequence[Managed]) -> None:
    for view in CONFIGURATIONS:
        reads.one(view, "", view.kruise_name)
    for resource in {workload.resource for workload in workloads if not workload.is_read_only}:
        reads.start(Definition, partial(_definition, reads, resource.full_name))


def look_closer(reads: Reads, workloads: Sequence[Managed], manager: Manager, *, complete: bool = False) -> None:
    """Given the workloads' pods, claims and revisions, read whatever could explain those that are not at rest."""
    snapshot, client = reads.snapshot, reads.quick.client
    workloads = [*workloads, *read_released(reads, workloads, manager)]
    _start_webhook_backends(reads, workloads)
    context = Context(client.now(), manager, unconverted_versions=reads.reader.unconverted_versions)
    plans = [plan(workload, snapshot, context) for workload in workloads]
    restless = [each for each in plans if complete or not _is_at_rest(each, snapshot)]
    troubled = [each.workload for each in restless]
    read_releases(reads, troubled)
    ailing = {each: ailing_pods(each, snapshot) for each in troubled}
    pods = [pod for group in ailing.values() for pod in group]

    if Pod not in snapshot.unknown:
        for lacking in [each for each in restless if next_creation(each)][:MOST_LOOKUPS]:
            reads.start(Event, partial(_probed, reads, lacking, context.now))
    hosted = [pod for each in troubled for pod in snapshot.owned_by(Pod, each)] if complete else pods
    reads.named(Node, {pod.node_name for pod in hosted} - {""})
    claims = (claim for each in troubled if isinstance(each, Workload) for claim in each.claims(snapshot))
    reads.named(Volume, {claim.volume_name for claim in claims} - {""})
    _start_events(reads, [*troubled, *(pod for group in ailing.values() for pod in group[:_PODS_WITH_EVENTS])])
    for pod in [pod for pod in pods if pod.is_deleting and pod.finalizers][:_PODS_WITH_EVENTS]:
        reads.start(Pod, partial(_with_field_managers, reads, pod))
    for namespace in _scopes(troubled):
        reads.every(UnavailableBudget, namespace, optional=True)
    _read_controllers(reads, troubled)


def _read_members(reads: Reads, selection: Selection, workloads: Sequence[Managed], manager: Manager) -> None:
    only = workloads[0] if len(workloads) == 1 else None
    namespace = only.namespace if only else selection.namespace
    selector = None if only and _is_large(only) else _selector_of(only)
    for view in dict.fromkeys(view for kind in {type(each) for each in workloads} for view in kind.needs(manager)):
        reads.every(view, namespace, str(selector) if selector and view in (Pod, Revision) else "")
    reads.wait()
    if selector and isinstance(only, Workload) and Pod not in reads.snapshot.unknown:
        _read_strays(reads, only, selector)


def _is_large(workload: Managed) -> bool:
    """Each list makes the server scan the whole namespace. With this many pods, one list of them all is cheaper."""
    counts = (workload.status.get(key) for key in ("replicas", "currentNumberScheduled"))
    return any(isinstance(count, int) and count > PAGE_SIZE for count in counts)


def _selector_of(workload: Managed | None) -> Selector | None:
    try:
        return workload.selector if isinstance(workload, Workload) else None
    except InvalidField:
        return None


def _read_strays(reads: Reads, workload: Workload, selector: Selector) -> None:
    """The pods that the selector misses, though they run one of the workload's revisions or mount one of its claims."""
    snapshot, namespace = reads.snapshot, workload.namespace
    revisions = snapshot.controlled_by(Revision, workload)
    labels = {label for each in revisions for label in (each.name, workload.revision_key(each)) if len(label) < 64}
    unmounted = {claim.name for claim in workload.claims(snapshot) if not snapshot.pods_mounting(claim)}
    if unmounted or len(labels) > 4 * MOST_LOOKUPS:

        def is_related(pod: Pod) -> bool:
            return pod.revision_label in labels or not unmounted.isdisjoint(pod.claim_names)

        reads.start(Pod, lambda: filter(is_related, reads.reader.every(Pod, namespace)))
    elif labels:
        runs_one = Requirement(REVISION_LABEL, "in", tuple(sorted(labels)))
        for each in selector.requirements:
            reads.every(Pod, namespace, str(Selector((runs_one, each._replace(operator=_OPPOSITES[each.operator])))))
    reads.wait()


def ailing_pods(workload: Managed, snapshot: Snapshot) -> list[Pod]:
    return [pod for pod in snapshot.owned_by(Pod, workload) if not is_well(pod)]


def _is_at_rest(planned: Plan, snapshot: Snapshot) -> bool:
    workload = planned.workload
    if planned.waits or not planned.is_settled or not isinstance(workload, Workload) or claimant_of(workload):
        return False
    claims: list[Claim] = workload.claims(snapshot)
    are_in_use = all(snapshot.pods_mounting(claim) and not claim.is_deleting for claim in claims)
    return are_in_use and not (workload.gives_up_claims or ailing_pods(workload, snapshot))


def _scopes(items: Iterable[Object]) -> Sequence[str | None]:
    """Their namespaces, or all namespaces at once if they are many."""
    namespaces = sorted({item.namespace for item in items})
    return namespaces if len(namespaces) <= MOST_LOOKUPS else [None]


def _start_webhook_backends(reads: Reads, workloads: Sequence[Managed]) -> None:
    webhooks = [webhook for webhook in kruise_webhooks(reads.snapshot) if webhook.operations_on(PODS)]
    if webhooks:
        reads.named(Namespace, {workload.namespace for workload in workloads})
    for namespace, name in {webhook.service for webhook in webhooks if webhook.service}:
        reads.every(EndpointSlice, namespace, f"{SERVICE_LABEL}={name}", optional=True)


def _start_events(reads: Reads, subjects: Sequence[Object]) -> None:
    def listed(namespace: str | None, field_selector: str) -> list[Event]:
        listing = reads.quick.client.list(EVENTS, namespace, field_selector=field_selector, trim=Event.trim)
        return [Event(raw) for raw in listing.items]

    if len(subjects) > MOST_LOOKUPS:
        for namespace in _scopes(subjects):
            reads.start(Event, partial(listed, namespace, "type=Warning"))
        return
    for subject in subjects:
        # A workload has an event for every pod that it ever made, and only its failures matter here.
        failures = "" if isinstance(subject, Pod) else ",type=Warning"
        reads.start(Event, partial(listed, subject.namespace, f"involvedObject.uid={subject.uid}{failures}"))


def _read_controllers(reads: Reads, workloads: Sequence[Managed]) -> None:
    controlled = [workload for workload in workloads if not workload.is_read_only]
    officials = {workload.official_controller for workload in controlled}
    for official in officials:
        reads.start(ControllerDeployment, partial(_deployment, reads, official))
    for namespace in {workload.namespace for workload in controlled}:
        reads.one(Lease, namespace, OWN_LEASE)
    reads.wait()
    for official in officials:
        reads.one(Lease, *lease_of(official, reads.snapshot))
    reads.wait()


def _deployment(reads: Reads, official: Official) -> list[Object | None]:
    return [find_deployment(reads.quick.client, official)]


def _probed(reads: Reads, lacking: Plan, now: float) -> list[Object | None]:
    return [probe(reads.quick.client, lacking, now)]


def _definition(reads: Reads, name: str) -> list[Definition]:
    # The schema is by far the most of a CRD.
    path, action = CRDS.path(None, name), f"get customresourcedefinition/{name}"
    metadata = reads.quick.client.request("GET", path, accept=_METADATA_ONLY, action=action)["metadata"]
    kept = {key: metadata[key] for key in ("name", "uid", "creationTimestamp", "deletionTimestamp") if key in metadata}
    return [Definition({"apiVersion": CRDS.api_version, "kind": CRDS.kind, "metadata": kept})]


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
