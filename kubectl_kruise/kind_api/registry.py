"""Finds a kind by an object or by a name. A kind's code is imported only when it is first needed."""

import re
from collections.abc import Collection, Iterator
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import Json, Resource

if TYPE_CHECKING:
    from kubectl_kruise.kind_api.kind import Kind
    from kubectl_kruise.model.managed import Managed


class KindEntry(NamedTuple):
    """What is known of a kind without importing its code."""

    resource: Resource
    # How a target may name it, besides its plural or kind with the group. The first is the one that we print.
    names: tuple[str, ...]
    # Where its `Kind` is, as `module:attribute`.
    path: str
    has_planner: bool = False
    # `spec.template` is a pod template, for `set`, `rollout restart` and `rollout undo`.
    has_template: bool = False

    def is_spelt(self, spelling: str) -> bool:
        """By one of its names, with or without `.group` or `.version.group`, in any letter case."""
        word, _, qualifier = spelling.lower().partition(".")
        group = re.sub(r"^v\d+((alpha|beta)\d+)?\.", "", qualifier)
        full_words = (self.resource.plural, self.resource.kind.lower()) if group else ()
        return word in (*self.names, *full_words) and group in ("", self.resource.group)


class Registry:
    def __init__(self, *entries: KindEntry) -> None:
        self.entries = entries
        self._by_type = {(each.resource.group, each.resource.kind): each for each in entries}
        self._loaded: dict[KindEntry, Kind] = {}

    def __iter__(self) -> "Iterator[Kind]":
        return map(self.load, self.entries)

    def __getitem__(self, resource: Resource) -> "Kind":
        return self.load(self._by_type[resource.group, resource.kind])

    @property
    def custom(self) -> list[Resource]:
        """Those of OpenKruise, as opposed to those of Kubernetes itself."""
        return [each.resource for each in self.entries if not each.resource.is_built_in]

    @property
    def explained(self) -> "list[Kind]":
        return [kind for kind in self if kind.is_explained]

    @property
    def planned(self) -> "list[Kind]":
        return [self.load(each) for each in self.entries if each.has_planner]

    def entry_of(self, view: type[Object]) -> KindEntry:
        return self._by_type[view.resource.group, view.resource.kind]

    def has_template(self, resource: Resource) -> bool:
        return self._by_type[resource.group, resource.kind].has_template

    def of(self, item: Object | type[Object]) -> "Kind":
        return self[item.resource]

    def wrapped(self, raw: Json) -> "Managed":
        """An object of a registered kind, in its view."""
        return self.load(self._by_type[raw["apiVersion"].rpartition("/")[0], raw["kind"]]).view(raw)

    def written(self, spelling: str, among: Collection[Resource] | None = None) -> Resource | None:
        found = next((each.resource for each in self.entries if each.is_spelt(spelling)), None)
        return found if among is None or found in among else None

    def resource(self, name: str) -> Resource:
        """For code that is about one kind."""
        return next(each.resource for each in self.entries if name in each.names)

    def resource_of(self, raw: Json, among: Collection[Resource] | None = None) -> Resource | None:
        """That of an object, or of a reference to one, whatever its version."""
        entry = self._by_type.get((str(raw.get("apiVersion")).rpartition("/")[0], str(raw.get("kind"))))
        return entry.resource if entry and (among is None or entry.resource in among) else None

    def load(self, entry: KindEntry) -> "Kind":
        if entry not in self._loaded:
            module, _, attribute = entry.path.partition(":")
            self._loaded[entry] = getattr(import_module(module), attribute)
        return self._loaded[entry]
