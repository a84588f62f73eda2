"""Lets a kind name its planner and its checks without importing them, which `get` and `set` would pay for."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any


class LazyModule:
    """A function or a class taken from it imports the module when it is called."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, function: str) -> Callable[..., Any]:
        return partial(_call, self._name, function)


def _call(module: str, function: str, /, *args: Any) -> Any:
    return getattr(import_module(module), function)(*args)
