"""Masks for env values."""

import re

import orjson

_MASK = re.compile(r"masked-[0-9a-f]{24}")


def is_masked(value: object) -> bool:
    """Whether the value is a mask, or text with a mask in it."""
    return isinstance(value, str) and _MASK.search(value) is not None


def holds_masks(value: object) -> bool:
    return is_masked(orjson.dumps(value).decode())
