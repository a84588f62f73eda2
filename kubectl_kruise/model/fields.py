"""Reads typed values out of JSON that nobody has validated, and names the field path when one is wrong."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import Any, TypeVar

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.model.int_or_percent import IntOrPercent
from kubectl_kruise.model.resources import Json

_Value = TypeVar("_Value")
_TYPE_NAMES = {bool: "true or false", int: "a whole number", str: "a string", list: "a list", dict: "a map"}


class Fields:
    """One JSON object. `null` counts as absent, as it does for the API server."""

    def __init__(self, value: object, path: str, *, known: Collection[str] | None = None) -> None:
        self.path = path
        self.raw: Json = {} if value is None else _checked(value, dict, path)
        if known is not None:
            self.refuse_other_than(known)

    def refuse_other_than(self, known: Collection[str]) -> None:
        for key in self.raw:
            if key not in known and self.has(key):
                guess = get_close_matches(key, known, n=1, cutoff=0.8)
                problem = "this field is not supported" + (f" (is it {guess[0]}?)" if guess else "")
                raise InvalidField(self.path_of(key), problem)

    def path_of(self, key: str) -> str:
        return f"{self.path}.{key}"

    def has(self, key: str) -> bool:
        return self.raw.get(key) is not None

    def section(self, key: str, *, known: Collection[str] | None = None) -> "Fields":
        return Fields(self.raw.get(key), self.path_of(key), known=known)

    def sections(self, key: str, *, known: Collection[str] | None = None) -> Iterator["Fields"]:
        for position, item in enumerate(self.items(key)):
            yield Fields(item, f"{self.path_of(key)}[{position}]", known=known)

    def items(self, key: str) -> list[Any]:
        return self._typed(key, list, [])

    def flag(self, key: str) -> bool:
        return self._typed(key, bool, False)

    def text(self, key: str, default: str = "") -> str:
        return self._typed(key, str, default) or default

    def texts(self, key: str) -> tuple[str, ...]:
        path = self.path_of(key)
        return tuple(_checked(item, str, f"{path}[{position}]") for position, item in enumerate(self.items(key)))

    def text_map(self, key: str) -> dict[str, str]:
        section = self.section(key)
        return {name: section.text(name) for name in section.raw}

    def choice(self, key: str, *choices: str) -> str:
        """The first choice is the default."""
        value = self.text(key, choices[0])
        if value not in choices:
            raise InvalidField(self.path_of(key), f"{value!r} is not one of {', '.join(choices)}")
        return value

    def count(self, key: str, default: int = 0, *, maximum: int = 2**31 - 1) -> int:
        value = self._typed(key, int, default)
        if not 0 <= value <= maximum:
            raise InvalidField(self.path_of(key), f"{value} is not between 0 and {maximum}")
        return value

    def amount(self, key: str, default: int | str = 0) -> IntOrPercent:
        return IntOrPercent.read(self.raw[key] if self.has(key) else default, self.path_of(key))

    def _typed(self, key: str, expected: type[_Value], default: _Value) -> _Value:
        return _checked(self.raw[key], expected, self.path_of(key)) if self.has(key) else default


def _checked(value: object, expected: type[_Value], path: str) -> _Value:
    if not isinstance(value, expected) or (expected is int and isinstance(value, bool)):
        raise InvalidField(path, f"must be {_TYPE_NAMES[expected]}")
    return value
