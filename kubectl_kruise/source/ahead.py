"""Starts the reads for a report that depend on no workload, beside the read of the workloads themselves.

Nothing here takes an answer. The reader remembers each one until the code that needs it asks.
"""

from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.kube.background import start
from kubectl_kruise.model.lease import Lease
from kubectl_kruise.model.namespace import Namespace
from kubectl_kruise.model.resources import PODS
from kubectl_kruise.model.upstream import UpstreamController
from kubectl_kruise.model.webhooks import CONFIGURATIONS, SERVICE_LABEL, EndpointSlice, WebhookConfiguration
from kubectl_kruise.source.manager import deployment_of
from kubectl_kruise.source.own_leases import own_leases
from kubectl_kruise.source.reader import Reader


def read_ahead(reader: Reader, selection: Selection) -> None:
    quick, namespace = reader.impatient(), selection.namespace
    start(reader.server_version)
    for view in CONFIGURATIONS:
        start(_webhook_backends, quick, view)
    for upstream in {kind.controller for kind in map(reader.kinds.of, selection.kinds) if kind.controller}:
        start(_leader, quick, upstream)
    if namespace and any(view.resource.namespaced for view in selection.kinds):
        start(quick.get, Namespace, "", namespace)
        start(own_leases, quick, namespace)
        for kind in reader.kinds:
            if kind.acts_on and kind.view not in selection.kinds:
                start(quick.every, kind.view, namespace)


def _webhook_backends(reader: Reader, view: type[WebhookConfiguration]) -> None:
    configuration = reader.get(view, "", view.kruise_name)
    webhooks = configuration.webhooks if configuration else ()
    for namespace, name in {each.service for each in webhooks if each.service and each.operations_on(PODS)}:
        reader.every(EndpointSlice, namespace, selector=f"{SERVICE_LABEL}={name}")


def _leader(reader: Reader, upstream: UpstreamController) -> None:
    if deployment := deployment_of(reader, upstream):
        reader.get(Lease, *upstream.lease_under(deployment))
