"""JSON written byte for byte as kruise-manager spells it, since revisions are compared and named by their bytes."""

import math
import re
from json.encoder import encode_basestring

_ESCAPED = re.compile("[<>&\u2028\u2029]")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPE = re.compile(r"\\.")
# Go 1.22, which built version 1.8, was the first to write these two in their short form.
_SHORT_ESCAPES_SINCE = (1, 8)
_LONG_ESCAPES = {r"\b": r"\u0008", r"\f": r"\u000c"}


def go_json(value: object, *, sort_keys: bool = True, version: tuple[int, int] = _SHORT_ESCAPES_SINCE) -> bytes:
    """Encode compactly, with Go's escapes.

    Sorted keys stand for a value that the manager held untyped, so its numbers pass through a double too. Unsorted
    keys stand for a typed value: order and integers stay as given.
    """
    text = _LONE_SURROGATE.sub("\ufffd", _encode(value, sort_keys))
    if version < _SHORT_ESCAPES_SINCE:
        text = _ESCAPE.sub(lambda match: _LONG_ESCAPES.get(match.group(), match.group()), text)
    return _ESCAPED.sub(lambda match: f"\\u{ord(match.group()):04x}", text).encode()


def float_text(number: float) -> str:
    """The shortest digits that give the number back, with an exponent only when it is tiny or vast."""
    if not math.isfinite(number):
        raise ValueError("JSON has no infinity or NaN")
    if number and not 1e-6 <= abs(number) < 1e21:
        return repr(number).replace("e-0", "e-")
    from decimal import Decimal

    return format(Decimal(repr(number)), "f").removesuffix(".0")


def _encode(value: object, untyped: bool) -> str:
    if isinstance(value, str):
        return encode_basestring(value)
    if isinstance(value, dict):
        keys = sorted(value) if untyped else value
        return "{" + ",".join([f"{encode_basestring(key)}:{_encode(value[key], untyped)}" for key in keys]) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join([_encode(item, untyped) for item in value]) + "]"
    if value is None:
        return "null"
    if isinstance(value, int) and not (untyped and abs(value) > 2**53):
        return str(value).lower()
    if isinstance(value, int | float):
        return float_text(float(value))
    raise TypeError(f"{type(value).__name__} is not a JSON value")
