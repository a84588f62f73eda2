"""The grammar of targets, for every command: NAME, TYPE, TYPE NAME... or TYPE/NAME..."""

from collections.abc import Callable, Sequence
from typing import NamedTuple


class Operand(NamedTuple):
    # Empty for a bare name.
    spelling: str
    # Empty for all of the type.
    name: str = ""


def operands_in(words: Sequence[str], is_type: Callable[[str], bool] = lambda word: False) -> list[Operand]:
    """Empty if the words fit no form. `is_type` tells whether a word on its own is a type or a name."""
    if not words or not all(words) or any("/" in word for word in words):
        parts = [word.split("/") for word in words]
        return [Operand(*each) for each in parts] if all(len(each) == 2 and all(each) for each in parts) else []
    if len(words) == 1 and not is_type(words[0]):
        return [Operand("", words[0])]
    spellings = words[0].split(",")
    return [Operand(each, name) for each in spellings for name in words[1:] or [""]] if all(spellings) else []
