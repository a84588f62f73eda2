"""Finds an official controller's Deployment, in whichever namespace it was installed."""

from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import Forbidden
from kubectl_kruise.model.official import ControllerDeployment, Official
from kubectl_kruise.model.resources import DEPLOYMENTS


def find_deployment(client: Client, official: Official) -> ControllerDeployment | None:
    """Raises Forbidden if not even its default namespace may be read."""
    try:
        found = client.list(DEPLOYMENTS, None, field_selector=f"metadata.name={official.deployment}").items
    except Forbidden:
        found = list(filter(None, [client.get(DEPLOYMENTS, official.namespace, official.deployment)]))
    deployments = map(ControllerDeployment, found)
    return min(deployments, key=lambda each: each.namespace != official.namespace, default=None)
