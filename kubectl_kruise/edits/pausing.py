"""`rollout pause` and `resume`, given the dotted path of the kind's own field."""

from kubectl_kruise.edits.refusal import EditRefused
from kubectl_kruise.model.places import value_at, with_value
from kubectl_kruise.model.resources import Json


def paused(item: Json, path: str) -> Json:
    if value_at(item, path):
        raise EditRefused("is already paused")
    return with_value(item, path, True)


def resumed(item: Json, path: str) -> Json:
    if not value_at(item, path):
        raise EditRefused("is not paused")
    return with_value(item, path, None)
