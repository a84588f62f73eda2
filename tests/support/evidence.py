"""Worlds that have evidence in them, and what status makes of them."""

from kubectl_kruise.common.times import format_time
from kubectl_kruise.diagnose.report import examine
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.crd import CRD
from kubectl_kruise.model.event import Event
from kubectl_kruise.model.lease import Lease
from kubectl_kruise.model.webhooks import SERVICE_LABEL, EndpointSlice, MutatingConfiguration
from tests.support.builders import NAMESPACE, node
from tests.support.manifests import cloneset
from tests.support.world import World

LONG = 600


def running(*, gates=(), **spec):
    """The CloneSet `web`, settled on three nodes."""
    return World.running(cloneset(**spec), *(node(f"node-{number}") for number in (1, 2, 3)), gates=gates)


def report_of(world, *, after=0, **options):
    context = Context(
        world.now + after, world.context.manager, storage_versions=world.context.storage_versions, kinds=KINDS
    )
    return examine([world.workload], world.snapshot, context, **options)


def codes(report):
    return [finding.code for finding in report.all_findings]


def lease(renewed_at, *, namespace="kruise-system", name="kruise-manager", duration=15):
    spec = {"holderIdentity": "leader", "renewTime": format_time(renewed_at), "leaseDurationSeconds": duration}
    return Lease({"metadata": {"name": name, "namespace": namespace}, "spec": spec})


def event(about, reason, message, at, kind="Warning"):
    metadata = {"name": f"{about.name}.{reason}", "namespace": about.namespace}
    fields = {"reason": reason, "message": message, "type": kind, "lastTimestamp": format_time(at)}
    return Event({"metadata": metadata, "involvedObject": {"uid": about.uid}, **fields})


def pod_webhook(client_config=None, **entry):
    """The manifest of Kruise's mutating configuration, with only its entry for pods."""
    webhook = {
        "name": "mpod.kb.io",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "failurePolicy": "Fail",
        "clientConfig": client_config or {"service": {"namespace": "kruise-system", "name": "kruise-webhook-service"}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
    }
    resource = MutatingConfiguration.resource
    header = {"apiVersion": resource.api_version, "kind": resource.kind}
    return header | {"metadata": {"name": MutatingConfiguration.kruise_name}, "webhooks": [webhook | entry]}


def webhook_endpoints(*, ready):
    metadata = {"name": "slice", "namespace": "kruise-system", "labels": {SERVICE_LABEL: "kruise-webhook-service"}}
    return EndpointSlice({"metadata": metadata, "endpoints": [{"conditions": {"ready": ready}}]})


def own_lease(renewed_at):
    return lease(renewed_at, namespace=NAMESPACE, name="kubectl-kruise")


def cloneset_crd(**metadata):
    return CRD({"metadata": {"name": "clonesets.apps.kruise.io", **metadata}})
