"""Finds a kind by an object or by a name. A kind's code is imported only when it is first needed."""

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import Resource

if TYPE_CHECKING:
    from kubectl_kruise.kind_api.kind import Kind


class Entry(NamedTuple):
    """What is known of a kind without importing its code."""

    resource: Resource
    # How a target may name it, besides its plural or kind with the group. The first is the one that we print.
    names: tuple[str, ...]
    # Where its `Kind` is, as `module:attribute`.
    path: str


class Registry:
    def __init__(self, *entries: Entry) -> None:
        self.entries = entries
        self._by_type = {(each.resource.group, each.resource.kind): each for each in entries}
        self._loaded: dict[Entry, Kind] = {}

    def __iter__(self) -> "Iterator[Kind]":
        return map(self.load, self.entries)

    @property
    def planned(self) -> "list[Kind]":
        return [kind for kind in self if kind.planner]

    def entry_of(self, view: type[Object]) -> Entry:
        return self._by_type[view.resource.group, view.resource.kind]

    def of(self, item: Object | type[Object]) -> "Kind":
        return self.load(self._by_type[item.resource.group, item.resource.kind])

    def load(self, entry: Entry) -> "Kind":
        if entry not in self._loaded:
            module, _, attribute = entry.path.partition(":")
            self._loaded[entry] = getattr(import_module(module), attribute)
        return self._loaded[entry]
