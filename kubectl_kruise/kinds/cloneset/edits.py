"""Edits of a CloneSet: pausing it, taking named pods away, and moving replicas over from a Deployment."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from kubectl_kruise.common.text import counted
from kubectl_kruise.edits.refusal import EditRefused
from kubectl_kruise.edits.scaling import replicas_of, with_replicas
from kubectl_kruise.model.objects import LAST_APPLIED_ANNOTATION
from kubectl_kruise.model.places import value_at, with_value
from kubectl_kruise.model.resources import Json, Resource, is_alpha

_TO_DELETE = "spec.scaleStrategy.podsToDelete"


def pause_field(cloneset: Json) -> str:
    return "spec.updateStrategy.paused" if is_alpha(cloneset) else "spec.updateStrategy.rollingUpdate.paused"


def without_pods(cloneset: Json, names: Sequence[str], staying: Collection[str]) -> Json:
    """`staying` are its pods that are not on their way out. Counting any other name would cost a second pod."""
    listed = value_at(cloneset, _TO_DELETE) or []
    for name in names:
        if name in listed:
            raise EditRefused(f'already has pod "{name}" in podsToDelete')
        if name not in staying:
            raise EditRefused(f'has no pod "{name}", or it is already being removed')
    remaining = replicas_of(cloneset) - len(names)
    if remaining < 0:
        raise EditRefused(f"wants only {counted(replicas_of(cloneset), 'replica')}, so it cannot lose {len(names)}")
    return with_replicas(with_value(cloneset, _TO_DELETE, [*listed, *names]), remaining)


def cloneset_from(deployment: Json, resource: Resource, name: str, *, copy_replicas: bool) -> Json:
    source, spec = deployment["metadata"], deployment["spec"]
    annotations = dict(source.get("annotations") or {})
    # A later `kubectl apply` would take it for the CloneSet's own last manifest.
    annotations.pop(LAST_APPLIED_ANNOTATION, None)
    copied = {"labels": source.get("labels"), "annotations": annotations, "finalizers": source.get("finalizers")}
    rolling = {**(value_at(spec, "strategy.rollingUpdate") or {}), **({"paused": True} if spec.get("paused") else {})}
    cloneset: Json = {
        "apiVersion": resource.api_version,
        "kind": resource.kind,
        "metadata": {"name": name, "namespace": source["namespace"], **{k: v for k, v in copied.items() if v}},
        "spec": {
            key: spec[key] for key in ("selector", "template", "revisionHistoryLimit", "minReadySeconds") if key in spec
        },
    }
    cloneset["spec"]["replicas"] = replicas_of(deployment) if copy_replicas else 0
    cloneset["spec"]["updateStrategy"] = (
        {"type": "ReCreate", **rolling}
        if is_alpha(cloneset)
        else {"type": "RollingUpdate", "rollingUpdate": {"podUpdatePolicy": "ReCreate", **rolling}}
    )
    return cloneset


@dataclass
class Migration:
    """How far replicas have moved. The source gives up only as many as the destination has proved that it can run."""

    total: int
    max_surge: int
    added: int = 0
    removed: int = 0

    @property
    def is_done(self) -> bool:
        return self.removed == self.total

    @property
    def may_add(self) -> int:
        return min(self.total, self.removed + self.max_surge) - self.added

    def may_remove(self, destination: Json) -> int:
        is_observed = value_at(destination, "status.observedGeneration") == destination["metadata"]["generation"]
        available = value_at(destination, "status.availableReplicas") or 0
        return self.added - self.removed if is_observed and available >= replicas_of(destination) else 0
