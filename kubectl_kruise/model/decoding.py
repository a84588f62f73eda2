"""JSON that may be large."""

from typing import Any

import orjson


def decode_json(data: bytes) -> Any:
    """Raises MemoryError where orjson would report its lack of memory as a fault of the text."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError as error:
        if "memory" in error.msg:
            raise MemoryError from None
        raise
