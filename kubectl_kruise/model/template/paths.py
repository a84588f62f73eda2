"""Places in a template: where two differ, and how to name one."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import zip_longest
from operator import getitem
from typing import Any

from kubectl_kruise.common.text import printable
from kubectl_kruise.model.resources import Json

FieldPath = tuple[str | int, ...]

_PLAIN_KEY = re.compile(r"[\w-]+", re.ASCII)
_ABSENT = object()


class Misfit(Exception):
    """A value of the wrong shape. It gathers its path on the way up, so that a sound object pays nothing for paths."""

    def __init__(self, problem: str, remedy: str = "", path: FieldPath = ()) -> None:
        self.problem, self.remedy, self.path = problem, remedy, path


def format_path(path: Sequence[str | int]) -> str:
    """Such as `spec.containers[0].image` or `metadata.labels[app.kubernetes.io/name]`."""
    steps = (f".{step}" if isinstance(step, str) and _PLAIN_KEY.fullmatch(step) else f"[{step}]" for step in path)
    return printable("".join(steps).removeprefix("."))


def value_in(node: Any, path: FieldPath) -> Any:
    """None where there is none."""
    try:
        return reduce(getitem, path, node)
    except (LookupError, TypeError):
        return None


def differences(old: Json, new: Json) -> list[FieldPath]:
    """Where two canonical templates differ, in key order.

    Lists are compared by position. A key or an item that only one side has is one difference, whatever it holds.
    """
    return list(_differences(old, new, ()))


def _differences(old: object, new: object, path: FieldPath) -> Iterator[FieldPath]:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old.keys() | new.keys()):
            yield from _differences(old.get(key, _ABSENT), new.get(key, _ABSENT), (*path, key))
    elif isinstance(old, list) and isinstance(new, list):
        for index, (before, after) in enumerate(zip_longest(old, new, fillvalue=_ABSENT)):
            yield from _differences(before, after, (*path, index))
    else:
        yield path
