"""JSON that may be large."""

from typing import Any

import orjson

_LARGE = 4 * 1024**2
_ADDRESS_SPACE_FACTOR = 16


def decode_json(data: bytes) -> Any:
    """Raises MemoryError where orjson would report its lack of memory as a fault of the text."""
    if len(data) > _LARGE:
        # orjson crashes if memory runs out midway. Asking for it first touches no page, and so costs nothing.
        bytes(_ADDRESS_SPACE_FACTOR * len(data))
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError as error:
        if "memory" in error.msg:
            raise MemoryError from None
        raise
