"""A mask is a keyed hash under a key that is never stored: equal values get equal masks, and no guess can be tried."""

import hmac
import re
import secrets

import orjson

_MASK = re.compile(r"masked-[0-9a-f]{24}")


def is_masked(value: object) -> bool:
    """Whether the value is a mask, or text with a mask in it."""
    return isinstance(value, str) and _MASK.search(value) is not None


def holds_masks(value: object) -> bool:
    return is_masked(orjson.dumps(value).decode())


class Masks:
    """Those of one dump."""

    def __init__(self) -> None:
        self._key = secrets.token_bytes(32)

    def of(self, value: str) -> str:
        return f"masked-{hmac.digest(self._key, value.encode(), 'sha256')[:12].hex()}"

    def of_number(self, number: object) -> int:
        return int(self.of(str(number))[-7:], 16)
