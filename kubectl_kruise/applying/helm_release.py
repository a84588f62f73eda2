"""What Helm writes on the objects of a release."""

from collections.abc import Iterable
from typing import NamedTuple

from kubectl_kruise.applying.applier import HELM_RELEASE_ANNOTATION
from kubectl_kruise.applying.gitops import is_argo_cds, is_never_pruned
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import Json

_POLICY = "helm.sh/resource-policy"


class HelmRelease(NamedTuple):
    name: str
    namespace: str

    @classmethod
    def of(cls, item: Object) -> "HelmRelease | None":
        """The release that a live object belongs to."""
        name = item.annotations.get(HELM_RELEASE_ANNOTATION)
        if name:
            return cls(name, item.annotations.get("meta.helm.sh/release-namespace") or item.namespace)
        # Argo CD only renders a chart, and applies the result itself.
        return cls.labelled_in(item.raw, item.namespace) if is_argo_cds(item) else None

    @classmethod
    def labelled_in(cls, manifest: Json, namespace: str) -> "HelmRelease | None":
        """Helm adds its annotations only on the way to the cluster, but most charts render these labels."""
        labels = manifest["metadata"].get("labels")
        if not isinstance(labels, dict) or labels.get("app.kubernetes.io/managed-by") != "Helm":
            return None
        name = labels.get("app.kubernetes.io/instance")
        return cls(name, namespace) if name and isinstance(name, str) else None

    def members(self, live: Iterable[Object]) -> list[Object]:
        # A controller may copy its own object's annotations to what it makes.
        return [each for each in live if each.controller_uid is None and HelmRelease.of(each) == self]

    def __str__(self) -> str:
        return f"{self.name} in {self.namespace}"


def kept_by(item: Object) -> str:
    """The setting that keeps it when its release drops it. Empty if there is none."""
    if HELM_RELEASE_ANNOTATION not in item.annotations:
        return "Argo CD's sync option Prune=false" if is_never_pruned(item) else ""
    # An upgrade goes by the live object's annotation, written exactly so.
    return f"{_POLICY}: keep" if item.annotations.get(_POLICY) == "keep" else ""


class Rendered:
    """The objects that a release is to hold."""

    def __init__(self, objects: Iterable[Json], namespace: str) -> None:
        self.manifests = {Identity.in_manifest(raw, namespace): raw for raw in objects if not _is_hook(raw)}
        self.namespaces = sorted({namespace, *(each.namespace for each in self.manifests)})
        # A manifest does not tell whether its kind has a namespace.
        self._held = {*self.manifests, *(each._replace(namespace="") for each in self.manifests)}

    def holds(self, subject: Identity) -> bool:
        return subject in self._held

    def lacks(self, live: Iterable[Object]) -> list[Object]:
        return [each for each in live if not (each.is_deleting or self.holds(Identity.of(each)))]


def hook_events(manifest: Json) -> set[str]:
    """When Helm runs it, such as `pre-upgrade`. Empty if it is no hook."""
    events = manifest["metadata"]["annotations"]["helm.sh/hook"] if _is_hook(manifest) else ""
    return {each.strip().lower() for each in str(events).split(",")} - {""}


def _is_hook(manifest: Json) -> bool:
    """`helm template` prints hooks too, but they are no part of the release."""
    annotations = manifest["metadata"].get("annotations")
    return isinstance(annotations, dict) and "helm.sh/hook" in annotations
