"""Fills a sandbox like a real cluster: every Kruise kind, the upstream controllers, workloads and other pods."""

import subprocess
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from benchmarks.workbench import PLUGIN, containers
from kubectl_kruise.common.times import format_time
from kubectl_kruise.kind_api import crds
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.crds import wait_until_established
from kubectl_kruise.kube.errors import AlreadyExists
from kubectl_kruise.model.resources import (
    CLONESETS,
    CRDS,
    DEPLOYMENTS,
    LEASES,
    NAMESPACES,
    NATIVE_DAEMONSETS,
    PODS,
    Json,
    Resource,
)
from kubectl_kruise.model.upstream import KRUISE_DAEMON, KRUISE_MANAGER, KRUISE_ROLLOUT
from kubectl_kruise.model.webhooks import CONFIGURATIONS

BAD_IMAGE = "shop:unpullable"
_THREADS = 8
_DAY = 86400


def workload(name: str, namespace: str, image: str = "shop:1", replicas: int = 3) -> Json:
    """A CloneSet with a PVC for each pod, and the default update policy."""
    volume = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    spec = _selecting(name, image) | {
        "replicas": replicas,
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": volume}],
    }
    return _object(CLONESETS, name, namespace, spec=spec)


def workloads(count: int, namespaces: int, image: str = "shop:1", replicas: int = 3) -> list[Json]:
    return [workload(f"web-{number}", f"team-{number % namespaces}", image, replicas) for number in range(count)]


def create_all(client: Client, resource: Resource, items: Iterable[Json]) -> None:
    items = list(items)
    for namespace in {item["metadata"]["namespace"] for item in items}:
        with suppress(AlreadyExists):
            client.create(NAMESPACES, None, {"metadata": {"name": namespace}})
    with ThreadPoolExecutor(_THREADS) as threads:
        list(threads.map(lambda item: client.create(resource, item["metadata"]["namespace"], item), items))


def break_image(client: Client, item: Json) -> None:
    patch = {"spec": {"template": _selecting(item["metadata"]["name"], BAD_IMAGE)["template"]}}
    client.patch(CLONESETS, item["metadata"]["namespace"], item["metadata"]["name"], patch)


def reconcile(env: dict[str, str], mode: str = "--until-settled") -> None:
    subprocess.run([PLUGIN, "reconcile", "-A", mode], env=env, check=True, stdout=subprocess.DEVNULL)


def add_other_pods(client: Client, namespace: str, count: int) -> None:
    """They name another scheduler, so the simulated nodes spend no time on them."""
    spec = {"containers": containers(1), "schedulerName": "other"}
    create_all(client, PODS, (_object(PODS, f"other-{number}", namespace, spec=spec) for number in range(count)))


def install_kruise(client: Client) -> None:
    """A CRD for each kind, and the objects of both upstream controllers, which are down and have no webhooks."""
    for resource in KINDS.custom:
        definition = crds.definition(resource, [], {}, [])
        definition["metadata"]["labels"] = {}
        definition["spec"]["scope"] = "Namespaced" if resource.namespaced else "Cluster"
        with suppress(AlreadyExists):
            client.create(CRDS, None, definition)
        wait_until_established(client, resource.full_name)
    for upstream, version in ((KRUISE_MANAGER, "v1.9.0"), (KRUISE_ROLLOUT, "v0.6.2")):
        spec = _selecting(upstream.name, f"openkruise/{upstream.name}:{version}")
        create_all(client, DEPLOYMENTS, [_object(DEPLOYMENTS, upstream.deployment, upstream.namespace, spec=spec)])
        create_all(client, LEASES, [_object(LEASES, upstream.lease, upstream.namespace)])
    spec = _selecting(KRUISE_DAEMON, "openkruise/kruise-manager:v1.9.0")
    client.create(NATIVE_DAEMONSETS, KRUISE_MANAGER.namespace, {"metadata": {"name": KRUISE_DAEMON}, "spec": spec})
    for view in CONFIGURATIONS:
        client.create(view.resource, None, {"metadata": {"name": view.kruise_name}})
    set_controllers_live(client, False)


def set_controllers_live(client: Client, is_live: bool) -> None:
    for upstream in (KRUISE_MANAGER, KRUISE_ROLLOUT):
        status = {"replicas": 1, "readyReplicas": int(is_live), "availableReplicas": int(is_live)}
        client.patch(DEPLOYMENTS, upstream.namespace, upstream.deployment, {"status": status}, subresource="status")
        lease = {
            "holderIdentity": f"{upstream.deployment}-0_1234",
            "leaseDurationSeconds": _DAY if is_live else 15,
            "renewTime": format_time(time.time() - (0 if is_live else _DAY), microseconds=True),
        }
        client.patch(LEASES, upstream.namespace, upstream.lease, {"spec": lease})


def _object(resource: Resource, name: str, namespace: str, **fields: Json) -> Json:
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": metadata, **fields}


def _selecting(name: str, image: str) -> Json:
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "app", "image": image}]}}
    return {"selector": {"matchLabels": {"app": name}}, "template": template}
