"""A namespace, whose labels decide which webhooks apply in it, and whose deletion takes everything along."""

from collections.abc import Mapping

from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import NAMESPACES
from kubectl_kruise.model.snapshot import Snapshot

NAME_LABEL = "kubernetes.io/metadata.name"


class Namespace(Object):
    resource = NAMESPACES


def terminating_namespace(name: str, snapshot: Snapshot) -> Namespace | None:
    namespace = snapshot.get(Namespace, "", name)
    return namespace if namespace and namespace.is_deleting else None


def namespace_labels(name: str, snapshot: Snapshot) -> Mapping[str, str]:
    """If the namespace was not read, the one label that it is sure to have."""
    namespace = snapshot.get(Namespace, "", name)
    return {NAME_LABEL: name, **(namespace.labels if namespace else {})}
