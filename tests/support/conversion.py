"""An upgrade of the official CRDs that leaves their conversion webhook with nobody behind it."""

import socket

import yaml

from kubectl_kruise.kube.discovery import locate
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.model.resources import CRDS


def closed_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def official_crd(reference, release, resource):
    """As the chart installs it: with a conversion webhook if it has several versions."""
    path = reference / "crds" / release / f"{resource.group}_{resource.plural}.yaml"
    crd = yaml.load(path.read_text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    if len(crd["spec"]["versions"]) > 1:
        address = {"url": f"https://127.0.0.1:{closed_port()}/convert"}
        webhook = {"conversionReviewVersions": ["v1"], "clientConfig": address}
        crd["spec"]["conversion"] = {"strategy": "Webhook", "webhook": webhook}
    return crd


def upgrade_crd(cluster, reference, release, resource):
    """The cluster must hold an object of the older version."""
    spec = official_crd(reference, release, resource)["spec"]
    cluster.patch(CRDS, resource.full_name, {"spec": spec})
    # Its objects cannot be deleted by a CRD that cannot convert them.
    cluster.afterwards(_stop_converting, cluster, resource)
    cluster.eventually(lambda: locate(cluster.client, resource).resource.version == "v1beta1")
    cluster.eventually(lambda: _fails(cluster, resource.at("v1beta1")))


def _stop_converting(cluster, resource):
    cluster.patch(CRDS, resource.full_name, {"spec": {"conversion": None}})
    cluster.eventually(lambda: not _fails(cluster, resource.at("v1beta1")))


def _fails(cluster, resource):
    try:
        cluster.client.request("GET", resource.path(cluster.namespace))
    except KubeError as error:
        return "conversion webhook" in str(error)
    return False
