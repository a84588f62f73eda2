"""What Argo CD and Flux write on the objects that they apply."""

from kubectl_kruise.applying.applier import ARGO_CD
from kubectl_kruise.model.objects import Object

_TRACKING_ID = "argocd.argoproj.io/tracking-id"
_FLUX = "kustomize.toolkit.fluxcd.io"


def is_argo_cds(item: Object) -> bool:
    managers = (each.get("manager") for each in item.metadata.get("managedFields") or ())
    return _TRACKING_ID in item.annotations or ARGO_CD in managers


def application_of(item: Object) -> str:
    """Such as `Argo CD application shop`. Empty if neither tool has marked it."""
    if name := item.labels.get(f"{_FLUX}/name"):
        return f"Flux Kustomization {item.labels.get(f'{_FLUX}/namespace', '')}/{name}"
    name = item.annotations.get(_TRACKING_ID, "").partition(":")[0] or item.labels.get("app.kubernetes.io/instance")
    return f"Argo CD application {name}" if name and is_argo_cds(item) else ""


def is_never_pruned(item: Object) -> bool:
    options = (each.strip() for each in item.annotations.get("argocd.argoproj.io/sync-options", "").split(","))
    return "Prune=false" in options or "disabled" in (
        each.get(f"{_FLUX}/prune") for each in (item.annotations, item.labels)
    )
