"""Reading and changing a field by its keys. A Kruise workload's lists are replaced whole, so no place is inside one."""

from collections.abc import Iterator, Sequence
from typing import Any

from kubectl_kruise.common.patches import patched
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.resources import Json

Place = tuple[str, ...]


def value_at(value: Any, place: Place | str) -> Any:
    """None where there is none. A string is a dotted path."""
    for key in _keys(place):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def section_at(raw: Json, place: Place) -> Fields:
    """Unlike `value_at`, it refuses what is not a map."""
    fields = Fields(raw.get(place[0]), place[0])
    for key in place[1:]:
        fields = fields.section(key)
    return fields


def with_value(raw: Any, place: Place | str, value: Any) -> Json:
    """A copy that has this value there, less its nulls, which the API server drops too. None removes the field."""
    key, *rest = _keys(place)
    copy = dict(raw) if isinstance(raw, dict) else {}
    if rest and (value is not None or isinstance(copy.get(key), dict)):
        copy[key] = with_value(copy.get(key), tuple(rest), value)
    elif value is not None:
        copy[key] = patched(None, value)
    elif not rest:
        copy.pop(key, None)
    return copy


def leaves(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Everything in `value` that is not a map, with its place."""
    if isinstance(value, dict):
        for key, child in value.items():
            yield from leaves(child, (*place, key))
    else:
        yield place, value


def is_within(place: Place, outer: Place) -> bool:
    return place[: len(outer)] == outer


def _keys(place: Place | str) -> Sequence[str]:
    return place.split(".") if isinstance(place, str) else place
