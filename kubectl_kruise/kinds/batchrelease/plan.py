"""A release's plan: its batches, how far they are open, and the hash by which a change to it is noticed."""

from collections.abc import Sequence
from enum import Enum
from hashlib import sha256
from itertools import combinations
from typing import NamedTuple

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.go_json import go_json
from kubectl_kruise.common.names import LABEL_VALUE_RULE, is_label_value
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.int_or_percent import IntOrPercent
from kubectl_kruise.model.resources import Json

PLAN_PATH = "spec.releasePlan"


class RollingStyle(Enum):
    PARTITION = "Partition"
    CANARY = "Canary"
    BLUE_GREEN = "BlueGreen"

    def __str__(self) -> str:
        return self.name.lower().replace("_", "-")


class ReleasePlan(NamedTuple):
    # Cumulative: how many pods are updated once each batch is done.
    batches: tuple[IntOrPercent, ...]
    # The index of the last batch that may run. None asks for the release to finish.
    last_open: int | None
    rollout_id: str
    failure_threshold: IntOrPercent

    @classmethod
    def read(cls, fields: Fields) -> "ReleasePlan":
        batches = tuple(_whole_amount(batch, "canaryReplicas") for batch in fields.sections("batches"))
        if not batches:
            raise InvalidField(fields.path_of("batches"), "is empty", remedy="list at least one batch")
        refuse_decrease(batches, fields.path_of("batches"))
        last_open = fields.count("batchPartition", maximum=len(batches) - 1) if fields.has("batchPartition") else None
        if not is_label_value(fields.text("rolloutID")):
            raise InvalidField(fields.path_of("rolloutID"), "cannot label a pod", remedy=f"use {LABEL_VALUE_RULE}")
        threshold = _whole_amount(fields, "failureThreshold") if fields.has("failureThreshold") else IntOrPercent(0)
        return cls(batches, last_open, fields.text("rolloutID"), threshold)

    def size(self, index: int, replicas: int) -> int:
        return batch_size(self.batches[index], replicas)


def batch_size(batch: IntOrPercent, replicas: int) -> int:
    return max(0, min(batch.rounded_up(replicas), replicas))


def read_batch(value: object, path: str) -> IntOrPercent:
    amount = IntOrPercent.read(value, path)
    if "." in str(amount):
        raise InvalidField(path, f"{amount} is not a whole percentage")
    return amount


def _whole_amount(fields: Fields, key: str) -> IntOrPercent:
    return read_batch(fields.raw.get(key), fields.path_of(key))


def refuse_decrease(batches: Sequence[IntOrPercent], path: str, replicas: int | None = None) -> None:
    """A count and a percentage can be compared only when `replicas` is given."""
    for earlier, later in combinations(batches, 2):
        if earlier.is_percentage == later.is_percentage:
            is_decrease, scale = later.number < earlier.number, ""
        else:
            is_decrease = replicas is not None and batch_size(later, replicas) < batch_size(earlier, replicas)
            scale = f" with {replicas} replicas"
        if is_decrease:
            remedy = "each batch counts all the pods that are updated by then, so none may be smaller than the last"
            raise InvalidField(path, f"decreases from {earlier} to {later}{scale}", remedy=remedy)


def plan_hash(fields: Fields) -> str:
    """Exactly what Kruise Rollouts computes, since a Rollout compares the two."""
    batches = [{"canaryReplicas": batch.raw.get("canaryReplicas") or 0} for batch in fields.sections("batches")]
    ordered: Json = {"batches": batches if fields.has("batches") else None}
    for key in ("batchPartition", "rolloutID", "failureThreshold", "finalizingPolicy"):
        if fields.raw.get(key) not in (None, ""):
            ordered[key] = fields.raw[key]
    if fields.has("patchPodTemplateMetadata"):
        maps = {key: fields.section("patchPodTemplateMetadata").text_map(key) for key in ("annotations", "labels")}
        ordered["patchPodTemplateMetadata"] = {key: dict(sorted(each.items())) for key, each in maps.items() if each}
    if fields.text("rollingStyle"):
        ordered["rollingStyle"] = fields.text("rollingStyle")
    ordered["enableExtraWorkloadForCanary"] = fields.flag("enableExtraWorkloadForCanary")
    # Kruise Rollouts is built with a Go that still writes the long escapes.
    return sha256(go_json(ordered, sort_keys=False, version=(1, 6))).hexdigest()
