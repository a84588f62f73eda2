"""The only list of kinds. A bare name means the first, and lists of mixed kinds come in this order."""

from kubectl_kruise.kind_api.registry import Entry, Registry
from kubectl_kruise.model import resources
from kubectl_kruise.model.resources import Resource


def _kind(resource: Resource, names: str, folder: str, attribute: str = "KIND") -> Entry:
    return Entry(resource, tuple(names.split()), f"{__package__}.{folder}.kind:{attribute}")


KINDS = Registry(
    _kind(resources.CLONESETS, "cloneset clonesets clone", "cloneset"),
    _kind(resources.ADVANCED_STATEFULSETS, "asts", "statefulset"),
    _kind(resources.NATIVE_STATEFULSETS, "statefulset statefulsets sts", "statefulset", "NATIVE"),
    _kind(resources.ADVANCED_DAEMONSETS, "ads daemon", "daemonset"),
    _kind(resources.NATIVE_DAEMONSETS, "daemonset daemonsets ds", "daemonset", "NATIVE"),
    _kind(resources.BATCH_RELEASES, "batchrelease batchreleases", "batchrelease"),
    _kind(resources.DEPLOYMENTS, "deployment deployments deploy", "deployment"),
)
