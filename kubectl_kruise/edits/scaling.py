"""Reads and sets the number of pods."""

from kubectl_kruise.model.places import value_at, with_value
from kubectl_kruise.model.resources import Json


def replicas_of(item: Json) -> int:
    replicas = value_at(item, "spec.replicas")
    return 1 if replicas is None else int(replicas)


def with_replicas(item: Json, replicas: int) -> Json:
    return with_value(item, "spec.replicas", replicas)
