"""Refuses a rescue while kruise-manager shows any sign of life."""

import threading
import time
from contextlib import suppress

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.controller.election.upstream_watch import ONE_WRITER, UpstreamWatch
from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.model.resources import PODS
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.upstream import KRUISE_MANAGER
from kubectl_kruise.model.webhooks import EndpointSlice, Webhook, is_served, kruise_webhooks
from kubectl_kruise.planner.rescue.patches import RescueScope
from kubectl_kruise.source.reader import IMPATIENT_SECONDS

# Long enough to see a Lease that has only just expired stay unchanged.
_PATIENCE = 40.0
_REMEDY = "a rescue is for a manager that is down, and one that runs would undo it; see 'kubectl kruise status'"
_PROBE = {"metadata": {"generateName": "rescue-probe-"}, "spec": {"containers": [{"name": "probe", "image": "none"}]}}


def refuse_if_serving(client: Client, scope: RescueScope, snapshot: Snapshot, *, assumes_no_manager: bool) -> None:
    _refuse_if_running(client, assumes_no_manager=assumes_no_manager)
    # A manager can serve with no Lease, and from a Deployment of another name.
    quick = client.with_timeout(IMPATIENT_SECONDS)
    blocking = [each for each in kruise_webhooks(snapshot) if scope.is_blocked_by(each)]
    if proof := _ready_service(quick, blocking) or _answering_webhook(quick, blocking, scope):
        raise UserError(f"{KRUISE_MANAGER.name} is serving ({proof})", remedy=_REMEDY)


def _refuse_if_running(client: Client, *, assumes_no_manager: bool) -> None:
    turned, deadline = threading.Event(), time.monotonic() + _PATIENCE
    watch = UpstreamWatch(client, KRUISE_MANAGER, turned.set, assumes_no_manager=assumes_no_manager)
    try:
        while blocker := watch.blocker():
            if blocker.is_final or time.monotonic() > deadline:
                raise UserError(blocker.message, remedy=_REMEDY if blocker.remedy == ONE_WRITER else blocker.remedy)
            turned.wait(1)
            turned.clear()
    finally:
        watch.stop()


def _ready_service(client: Client, webhooks: list[Webhook]) -> str:
    for namespace, name in {each.service for each in webhooks if each.service}:
        with suppress(KubeError):
            slices = Snapshot(map(EndpointSlice, client.list(EndpointSlice.resource, namespace).items))
            if is_served((namespace, name), slices):
                return f"Service {namespace}/{name} has a ready endpoint"
    return ""


def _answering_webhook(client: Client, webhooks: list[Webhook], scope: RescueScope) -> str:
    sure_to_be_called = [
        each.name
        for each in webhooks
        if "CREATE" in each.operations_on(PODS)
        and not each.raw.get("matchConditions")
        and scope.labels is not None
        and each.covers(scope.labels, {})
    ]
    if not sure_to_be_called:
        return ""
    try:
        client.create(PODS, scope.namespace, _PROBE, dry_run=True)
    except KubeError:
        return ""
    return f"webhook {sure_to_be_called[0]} admitted a dry run of a pod"
