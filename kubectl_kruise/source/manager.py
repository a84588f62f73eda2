"""Finds an upstream controller's Deployment, in whichever namespace it was installed, and the manager's version."""

from contextlib import suppress
from dataclasses import replace

from kubectl_kruise.formats.manager_deployment import manager_run_by, tagged_version
from kubectl_kruise.kind_api import crds
from kubectl_kruise.kube.background import start
from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import ApiError, Forbidden, KubeError
from kubectl_kruise.model.lease import Lease
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import NEWEST_VERSION, KruiseVersion, Manager
from kubectl_kruise.model.resources import (
    ADVANCED_DAEMONSETS,
    ADVANCED_STATEFULSETS,
    CLONESETS,
    CRDS,
    DEPLOYMENTS,
    NATIVE_DAEMONSETS,
)
from kubectl_kruise.model.upstream import KRUISE_DAEMON, KRUISE_MANAGER, ControllerDeployment, UpstreamController
from kubectl_kruise.source.reader import Reader


def find_deployment(client: Client, upstream: UpstreamController) -> ControllerDeployment | None:
    """Raises Forbidden if not even its default namespace may be read."""
    try:
        found = client.list(DEPLOYMENTS, None, field_selector=f"metadata.name={upstream.deployment}").items
    except Forbidden:
        found = list(filter(None, [client.get(DEPLOYMENTS, upstream.namespace, upstream.deployment)]))
    deployments = map(ControllerDeployment, found)
    return min(deployments, key=lambda each: each.namespace != upstream.namespace, default=None)


def deployment_of(reader: Reader, upstream: UpstreamController) -> ControllerDeployment | None:
    return reader.once(upstream, lambda: find_deployment(reader.client, upstream))


def find_daemons(reader: Reader) -> list[Managed]:
    """kruise-daemon's DaemonSet, in whichever namespace."""
    view = reader.kinds[NATIVE_DAEMONSETS].view
    return reader.impatient().every(view, None, field_selector=f"metadata.name={KRUISE_DAEMON}")


def find_manager(reader: Reader, *, needs_release: bool = True, tolerant: bool = False) -> Manager:
    """If `tolerant`, a server that fails to give the Deployment is no error. That is for commands that only read."""
    is_absent = start(_is_daemon_absent, reader)
    return replace(_installed_manager(reader, needs_release, tolerant), is_daemon_absent=is_absent.result())


def _is_daemon_absent(reader: Reader) -> bool:
    """A list that is refused or fails proves nothing."""
    with suppress(KubeError):
        return not find_daemons(reader)
    return False


def _installed_manager(reader: Reader, needs_release: bool, tolerant: bool) -> Manager:
    try:
        deployment = deployment_of(reader, KRUISE_MANAGER)
        is_hidden = deployment is None and _has_leader(reader)
    except ApiError as error:
        if not (isinstance(error, Forbidden) or (tolerant and error.status >= 500)):
            raise
        deployment, is_hidden = None, True
    by_crds: tuple[KruiseVersion, ...] = ()
    if needs_release and not (deployment and tagged_version(deployment)):
        with suppress(KubeError):
            by_crds = _versions_by_crds(reader)
    if deployment:
        return manager_run_by(deployment, by_crds)
    if is_hidden:
        return Manager().unread(by_crds)
    return Manager().one_of(by_crds or [NEWEST_VERSION], "it is not installed, and the CRDs fit each of these")


def _has_leader(reader: Reader) -> bool:
    """A manager may run from a Deployment of another name, or from outside the cluster."""
    with suppress(KubeError):
        lease = reader.impatient().get(Lease, *KRUISE_MANAGER.lease_under(None))
        return bool(lease and lease.is_live(reader.client.now()))
    return False


def _versions_by_crds(reader: Reader) -> tuple[KruiseVersion, ...]:
    """Empty if the CRDs tell nothing. Anyone may see which versions are served, but not the CRDs themselves."""
    daemonsets = reader.versions(ADVANCED_DAEMONSETS)
    if "v1alpha1" not in daemonsets:
        return ()
    if "v1beta1" in daemonsets:
        is_newer = "v1beta1" in reader.versions(CLONESETS)
        return (crds.FIRST_VERSION_WITH_BETA_CLONESET if is_newer else crds.FIRST_VERSION_WITH_BETA_DAEMONSET,)
    statefulsets = reader.locate(ADVANCED_STATEFULSETS)
    if statefulsets and statefulsets.crd:
        return crds.versions_with_statefulset(statefulsets.crd)
    with suppress(Forbidden):
        crd = reader.client.get(CRDS, None, ADVANCED_DAEMONSETS.full_name)
        if version := crd and crds.version_installed_for(crd):
            return (version,)
    return crds.versions_with_statefulset(None)
