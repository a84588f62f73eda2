"""Reads what concerns no workload in particular. A user who may not see it misses nothing that their own need."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.model.lease import Lease
from kubectl_kruise.model.lifecycle import STATE_LABEL
from kubectl_kruise.model.namespace import Namespace
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import NATIVE_DAEMONSETS
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.model.upstream import ControllerDeployment, UpstreamController, has_ready_pods
from kubectl_kruise.source.manager import deployment_of, find_daemons
from kubectl_kruise.source.own_leases import own_leases
from kubectl_kruise.source.reads import Reads


def start_reading_idle_controller(reads: Reads, upstream: UpstreamController, namespaces: Collection[str]) -> None:
    def read() -> Iterator[Object | None]:
        with suppress(KubeError):
            if deployment := deployment_of(reads.quick, upstream):
                yield deployment
                yield from namespace_if_down(reads, deployment)
                yield reads.quick.get(Lease, *upstream.lease_under(deployment))
                for namespace in () if has_ready_pods(deployment) else namespaces:
                    yield from own_leases(reads.quick, namespace, is_one_of_many=len(namespaces) > 1)

    reads.start(Lease, read)


def namespace_if_down(reads: Reads, deployment: ControllerDeployment | None) -> list[Object | None]:
    """Its labels tell whether the controller's own webhook keeps it from starting."""
    with suppress(KubeError):
        if deployment and not has_ready_pods(deployment):
            return [reads.quick.get(Namespace, "", deployment.namespace)]
    return []


def start_reading_daemon(reads: Reads) -> None:
    """kruise-daemon and its pods, only if some of them are not ready."""
    view = reads.reader.kinds[NATIVE_DAEMONSETS].view

    def read() -> list[Object]:
        found: list[Object] = []
        with suppress(KubeError):
            for daemon in find_daemons(reads.reader):
                if (daemon.status.get("numberReady") or 0) < (daemon.status.get("desiredNumberScheduled") or 0):
                    selector = str(Selector.from_json(daemon.spec.get("selector"), "spec.selector"))
                    is_read = reads.covers(Pod, daemon.namespace)
                    found += [daemon, *(() if is_read else reads.quick.every(Pod, daemon.namespace, selector=selector))]
        return found

    reads.start(view, read)


def start_reading_strays(reads: Reads) -> None:
    """Kruise's pods in the namespaces whose pods have not all been read, since their workload may be gone."""
    if reads.covers(Pod, reads.namespace):
        return
    elsewhere = ",".join(f"metadata.namespace!={namespace}" for view, namespace in reads.whole if view is Pod)
    known = {pod.uid for pod in reads.snapshot.all(Pod)}

    def read() -> list[Pod]:
        try:
            found = reads.quick.every(Pod, reads.namespace, selector=STATE_LABEL, field_selector=elsewhere)
        except KubeError:
            # That must not make the pods that were read count as unknown.
            if known or elsewhere:
                return []
            raise
        return [pod for pod in found if pod.uid not in known]

    reads.start(Pod, read)
