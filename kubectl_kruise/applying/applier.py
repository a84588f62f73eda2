"""Tells from a live object which tool applies its manifest, and in which way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

from kubectl_kruise.applying.ownership import LAST_APPLIED, ManagedFieldsEntry, entries_of
from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import LAST_APPLIED_ANNOTATION
from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.resources import Json

HELM_RELEASE_ANNOTATION = "meta.helm.sh/release-name"
ARGO_CD, FLUX, KUBECTL = "argocd-controller", "kustomize-controller", "kubectl"
_HELM, _FLUX_HELM = "helm", "helm-controller"
_CLIENT_SIDE_KUBECTL = "kubectl-client-side-apply"
_ARGO_CD_OPTIONS = ("metadata", "annotations", "argocd.argoproj.io/sync-options")
_TOOLS = {KUBECTL: "kubectl", ARGO_CD: "Argo CD", FLUX: "Flux"}


class Method(Enum):
    """But for the last, the values are those of `--applied-by`."""

    KUBECTL = "kubectl"
    SERVER_SIDE = "server-side"
    HELM = "helm"
    REPLACE = "replace"


@dataclass(frozen=True, slots=True)
class How:
    """What the user has said about how the manifests will be applied."""

    method: Method | None = None
    field_manager: str | None = None
    # The objects of the Helm release as it is installed now.
    helm_manifest: Sequence[Json] = ()


class Applier(NamedTuple):
    method: Method
    field_manager: str
    is_server_side: bool = False

    def __str__(self) -> str:
        side = "server-side" if self.is_server_side else "client-side"
        if self.method is Method.HELM:
            return f"Helm, {side}"
        if self.method is Method.REPLACE:
            return "Argo CD, which replaces it whole"
        if self.field_manager in _TOOLS:
            return f"{_TOOLS[self.field_manager]}, {side}"
        return f"field manager {self.field_manager}, {side}" if self.is_server_side else f"kubectl, {side}"

    @property
    def forces_conflicts(self) -> bool:
        return self.field_manager in (ARGO_CD, FLUX, _FLUX_HELM)


def appliers_of(live: Managed, manifest: Json, how: How) -> list[Applier]:
    """The likeliest, then any other that has applied it too and that the user has not ruled out."""
    entries = entries_of(live)
    seen = _seen_in(entries) if entries else _hinted_by(live)
    method, manager = how.method, how.field_manager
    if method is None and how.helm_manifest and HELM_RELEASE_ANNOTATION in live.annotations:
        method = Method.HELM
    if HELM_RELEASE_ANNOTATION not in live.annotations:
        # Whatever the flags say: a chart that Helm has not installed may be one that Argo CD renders.
        _refuse_recreation(manifest)
    if not (method or manager):
        found = seen or [Applier(Method.KUBECTL, _CLIENT_SIDE_KUBECTL)]
        return _by_argo_cd_options(manifest, found) or found
    if method is Method.SERVER_SIDE:
        # Without a name it is whoever applies it now, unless that is kubectl, which has another name on that side.
        names = (each.field_manager for each in seen if each.field_manager != _CLIENT_SIDE_KUBECTL)
        name = manager or next(names, KUBECTL)
        is_helm = any((each.method, each.field_manager) == (Method.HELM, name) for each in seen)
        return [Applier(Method.HELM if is_helm else method, name, is_server_side=True)]
    fitting = [each for each in seen if method in (None, each.method) and manager in (None, each.field_manager)]
    if fitting:
        return fitting[:1]
    if method is None:
        return appliers_of(live, manifest, replace(how, method=Method.SERVER_SIDE))
    return [Applier(method, manager or (_HELM if method is Method.HELM else _CLIENT_SIDE_KUBECTL))]


def _seen_in(entries: list[ManagedFieldsEntry]) -> list[Applier]:
    """The last to change something comes first. Times are in whole seconds, and tools tend to move to server-side."""
    writes = (entry for entry in entries if not entry.subresource)
    latest: dict[str, Applier] = {}
    for entry in sorted(writes, key=lambda entry: (entry.time, entry.is_server_side), reverse=True):
        if method := _method_of(entry):
            latest.setdefault(entry.manager, Applier(method, entry.manager, entry.is_server_side))
    return list(latest.values())


def _method_of(entry: ManagedFieldsEntry) -> Method | None:
    if entry.manager in (_HELM, _FLUX_HELM) or ("metadata", "annotations", HELM_RELEASE_ANNOTATION) in entry.places:
        return Method.HELM
    if entry.is_server_side:
        # One that applies a few fields, as an autoscaler may, does not hold the manifest.
        return Method.SERVER_SIDE if entry.owns_within(("spec", "selector")) else None
    return Method.KUBECTL if LAST_APPLIED in entry.places else None


def _hinted_by(live: Managed) -> list[Applier]:
    """For an object that was saved without its `managedFields`."""
    hints = {
        Applier(Method.HELM, _HELM): HELM_RELEASE_ANNOTATION in live.annotations,
        Applier(Method.SERVER_SIDE, FLUX, True): "kustomize.toolkit.fluxcd.io/name" in live.labels,
        Applier(Method.KUBECTL, _CLIENT_SIDE_KUBECTL): LAST_APPLIED_ANNOTATION in live.annotations,
    }
    if found := [applier for applier, is_hinted in hints.items() if is_hinted]:
        return found
    if "argocd.argoproj.io/tracking-id" in live.annotations:
        return [Applier(Method.SERVER_SIDE, ARGO_CD, True)]
    # Server-side apply leaves no other trace.
    return [Applier(Method.KUBECTL, _CLIENT_SIDE_KUBECTL), Applier(Method.SERVER_SIDE, KUBECTL, True)]


def _by_argo_cd_options(manifest: Json, seen: list[Applier]) -> list[Applier]:
    """A manifest can tell Argo CD to apply it in another way than last time."""
    options = _argo_cd_options(manifest)
    if seen[0].method is Method.HELM:
        return []
    _refuse_recreation(manifest)
    if "Replace=true" in options:
        return [Applier(Method.REPLACE, ARGO_CD), *seen]
    if "ServerSideApply=true" in options and not seen[0].is_server_side:
        return [Applier(Method.SERVER_SIDE, ARGO_CD, True), *seen]
    return []


def _argo_cd_options(manifest: Json) -> set[str]:
    return {option.strip() for option in (value_at(manifest, _ARGO_CD_OPTIONS) or "").split(",")}


def _refuse_recreation(manifest: Json) -> None:
    if {"Replace=true", "Force=true"} <= _argo_cd_options(manifest):
        problem = "Force=true with Replace=true makes Argo CD delete the workload, and its PVCs may go with it"
        raise InvalidField(f"metadata.annotations[{_ARGO_CD_OPTIONS[-1]}]", problem, remedy="remove Force=true")
