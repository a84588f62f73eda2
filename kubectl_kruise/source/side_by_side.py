"""Asks the same of many things at once, since far from the cluster the time goes into round trips."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Answer = TypeVar("_Answer")


def side_by_side(ask: Callable[[_Item], _Answer], items: Iterable[_Item], at_once: int = 32) -> Iterator[_Answer]:
    """Like `map`: the answers come in order, and a failure is raised in its turn and cancels what has not begun."""
    if len(listed := list(items)) < 2:
        return map(ask, listed)
    pool = ThreadPoolExecutor(at_once)
    try:
        return pool.map(ask, listed)
    finally:
        pool.shutdown(wait=False)
