"""Reading and changing a field by its keys. A Kruise workload's lists are replaced whole, so no place is inside one."""

from collections.abc import Iterator
from typing import Any

from kubectl_kruise.common.patches import patched
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.resources import Json

Place = tuple[str, ...]


def value_at(value: Any, place: Place) -> Any:
    """None where there is none."""
    for key in place:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def section_at(raw: Json, place: Place) -> Fields:
    """Unlike `value_at`, it refuses what is not a map."""
    fields = Fields(raw.get(place[0]), place[0])
    for key in place[1:]:
        fields = fields.section(key)
    return fields


def with_value(raw: Json, place: Place, value: Any) -> Json:
    """A copy that has exactly this value there. None removes the field."""
    if value_at(raw, place) is not None:
        raw = patched(raw, _nested(place, None))
    return raw if value is None else patched(raw, _nested(place, value))


def leaves(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Everything in `value` that is not a map, with its place."""
    if isinstance(value, dict):
        for key, child in value.items():
            yield from leaves(child, (*place, key))
    else:
        yield place, value


def is_within(place: Place, outer: Place) -> bool:
    return place[: len(outer)] == outer


def _nested(place: Place, value: Any) -> Any:
    return {place[0]: _nested(place[1:], value)} if place else value
