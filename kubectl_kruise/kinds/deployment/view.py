"""A Deployment, its ReplicaSets and a HorizontalPodAutoscaler, as far as a release looks at them."""

from collections.abc import Collection
from functools import cached_property
from hashlib import sha256

from kubectl_kruise.common.go_json import go_json
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import TEMPLATE_HASH_LABEL, Pod
from kubectl_kruise.model.resources import DEPLOYMENTS, REPLICASETS, Json, Resource
from kubectl_kruise.model.snapshot import Snapshot

# Kruise Rollouts' own hash of a template cannot be made from JSON. The prefix tells ours from theirs.
DIGEST_PREFIX = "sha256-"
STRATEGY_ANNOTATION = "rollouts.kruise.io/deployment-strategy"


def without_metadata(template: Json, labels: Collection[str] = (), annotations: Collection[str] = ()) -> Json:
    """The template without these keys, nor the label that tells ReplicaSets apart."""
    metadata = dict(template.get("metadata") or {})
    for section, dropped in (("labels", {TEMPLATE_HASH_LABEL, *labels}), ("annotations", annotations)):
        metadata[section] = {key: value for key, value in (metadata.get(section) or {}).items() if key not in dropped}
    return template | {"metadata": {key: value for key, value in metadata.items() if value}}


class _Replicated(Object):
    @property
    def replicas(self) -> int:
        return int(self.spec.get("replicas", 1))

    @cached_property
    def template(self) -> Json:
        return without_metadata(self.spec.get("template") or {})


class ReplicaSet(_Replicated):
    resource = REPLICASETS

    @property
    def number(self) -> int:
        written = self.annotations.get("deployment.kubernetes.io/revision", "")
        return int(written) if written.isascii() and written.isdigit() else 0


class Deployment(_Replicated, Managed):
    resource = DEPLOYMENTS

    @classmethod
    def trim(cls, raw: Json) -> Json:
        # Of its managedFields, only the times at which the spec was written are read.
        entries = raw["metadata"].pop("managedFields", None) or ()
        if times := [each.get("time") for each in entries if "f:spec" in (each.get("fieldsV1") or ())]:
            raw["metadata"]["managedFields"] = [{"time": time, "fieldsV1": {"f:spec": {}}} for time in times]
        return raw

    @property
    def is_paused(self) -> bool:
        return bool(self.spec.get("paused"))

    @property
    def hold_patch(self) -> Json:
        return {"spec": {"paused": True}}

    @property
    def is_recreated(self) -> bool:
        return (self.spec.get("strategy") or {}).get("type") == "Recreate"

    @property
    def rolling_update(self) -> Json:
        return (self.spec.get("strategy") or {}).get("rollingUpdate") or {}

    @property
    def release_strategy(self) -> Json:
        """What Kruise Rollouts follows in place of `spec.strategy`, during a partition release."""
        return self.json_annotation(STRATEGY_ANNOTATION)

    @cached_property
    def digest(self) -> str:
        return DIGEST_PREFIX + sha256(go_json(self.template)).hexdigest()[:12]

    def replica_sets(self, snapshot: Snapshot, *, updated: bool | None = None) -> list[ReplicaSet]:
        """All of them, or only those that do or do not hold its present template."""
        owned = snapshot.controlled_by(ReplicaSet, self)
        return [each for each in owned if updated in (None, each.template == self.template)]

    def own_pods(self, snapshot: Snapshot) -> list[Pod]:
        return self.pods(snapshot)

    def pods(self, snapshot: Snapshot, *, updated: bool | None = None) -> list[Pod]:
        owners = self.replica_sets(snapshot, updated=updated)
        return [pod for owner in owners for pod in snapshot.controlled_by(Pod, owner)]


class Autoscaler(Object):
    resource = Resource("autoscaling", "v2", "horizontalpodautoscalers", "HorizontalPodAutoscaler")
