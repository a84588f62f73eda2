"""What a kind names without importing it must be there."""

from dataclasses import fields, is_dataclass
from functools import partial
from importlib import import_module

from kubectl_kruise.kind_api import lazy
from kubectl_kruise.kinds.registry import KINDS


def lazy_functions(value):
    if isinstance(value, partial) and value.func is lazy._call:
        yield value.args
    elif is_dataclass(value) and not isinstance(value, type):
        yield from lazy_functions(tuple(getattr(value, field.name) for field in fields(value)))
    elif isinstance(value, tuple):
        for each in value:
            yield from lazy_functions(each)


def test_every_function_that_a_kind_takes_from_a_lazy_module_exists():
    named = set(lazy_functions(tuple(KINDS)))
    assert ("kubectl_kruise.kinds.cloneset.planner.passes", "plan_cloneset") in named
    assert [(module, name) for module, name in named if not hasattr(import_module(module), name)] == []


def test_the_registry_knows_which_kinds_have_a_planner():
    assert KINDS.planned == [kind for kind in KINDS if kind.planner]
