"""Moves our own DaemonSet CRD from `v1beta1` to `v1alpha1`, so that a chart before 1.9 can take it over.

`v1beta1` is served until the last step, and every step can be repeated, so a run that was cut short is run again.
"""

import time
from collections.abc import Iterator
from contextlib import suppress

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.kind_api.crds import is_ours
from kubectl_kruise.kinds.daemonset.crd import definition
from kubectl_kruise.kinds.daemonset.downgraded import (
    ALPHA,
    BETA,
    check_downgrade,
    downgraded,
    owner_patch,
    status_patch,
)
from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import NotFound
from kubectl_kruise.model.lease import OWN_LEASE, Lease
from kubectl_kruise.model.manager import KruiseVersion
from kubectl_kruise.model.resources import CRDS, LEASES, PODS, REVISIONS, Json

_SERVE_SECONDS = 60


def needs_downgrade(crd: Json | None) -> bool:
    return bool(crd and is_ours(crd) and any(each["name"] == BETA.version for each in crd["spec"]["versions"]))


def downgrade_daemonsets(client: Client, kruise_version: KruiseVersion, *, dry_run: bool) -> Iterator[Json]:
    """Yield each DaemonSet once it is rewritten."""
    daemonsets = client.list(BETA, None).items
    for daemonset in daemonsets:
        check_downgrade(daemonset)
    _refuse_beside_reconcile(client)
    if dry_run:
        yield from daemonsets
        return
    wanted = definition(kruise_version)
    [version] = wanted["spec"]["versions"]
    both = [version, version | {"name": BETA.version, "storage": False}]
    client.patch(CRDS, None, ALPHA.full_name, {"spec": {"versions": both}})
    daemonsets = _once_served(client)
    for daemonset in daemonsets:
        place = ALPHA, daemonset["metadata"]["namespace"], daemonset["metadata"]["name"]
        client.update(*place, downgraded(daemonset))
        if patch := status_patch(daemonset):
            client.patch(*place, patch, subresource="status")
        yield daemonset
    for namespace in {each["metadata"]["namespace"] for each in daemonsets}:
        _rewrite_owners(client, namespace)
    _refuse_beside_reconcile(client)
    client.patch(CRDS, None, ALPHA.full_name, {"status": {"storedVersions": [ALPHA.version]}}, subresource="status")
    client.patch(CRDS, None, ALPHA.full_name, {"metadata": wanted["metadata"], "spec": {"versions": [version]}})


def _refuse_beside_reconcile(client: Client) -> None:
    """It would go on making pods that name their owner as `v1beta1`."""
    leases = {
        each.namespace: each
        for each in map(Lease, client.list(LEASES, None, field_selector=f"metadata.name={OWN_LEASE}").items)
    }
    for namespace, lease in sorted(leases.items()):
        if lease.holder and client.now() < lease.held_until(leases.get(lease.heartbeat_namespace)):
            raise UserError(
                f"'kubectl kruise reconcile' is running in namespace {namespace}", remedy="stop it, and run this again"
            )


def _once_served(client: Client) -> list[Json]:
    deadline = time.monotonic() + _SERVE_SECONDS
    while True:
        try:
            return client.list(ALPHA, None).items
        except NotFound:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def _rewrite_owners(client: Client, namespace: str) -> None:
    for resource in (PODS, REVISIONS):
        for item in client.list(resource, namespace).items:
            if patch := owner_patch(item):
                with suppress(NotFound):
                    client.patch(resource, namespace, item["metadata"]["name"], patch, patch_type="json")
