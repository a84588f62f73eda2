"""Reads and sets a field of raw JSON by its dotted path."""

from typing import Any

from kubectl_kruise.model.resources import Json


def value_at(item: Any, path: str) -> Any:
    """None if any step of the dotted path is missing."""
    for key in path.split("."):
        item = item.get(key) if isinstance(item, dict) else None
    return item


def with_value(item: Any, path: str, value: object) -> Json:
    """A copy with the dotted path set, or removed for None."""
    key, _, rest = path.partition(".")
    copy = dict(item) if isinstance(item, dict) else {}
    copy[key] = with_value(copy.get(key), rest, value) if rest else value
    if copy[key] is None:
        del copy[key]
    return copy
