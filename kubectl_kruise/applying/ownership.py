"""Who set which field, from an object's `managedFields`."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import LAST_APPLIED_ANNOTATION
from kubectl_kruise.model.places import Place, is_within

LAST_APPLIED = ("metadata", "annotations", LAST_APPLIED_ANNOTATION)


class ManagedFieldsEntry(NamedTuple):
    """One entry of `managedFields`."""

    manager: str
    is_server_side: bool
    subresource: str
    time: str
    # A map is among them only if the entry owns the map itself, and not just fields in it.
    places: frozenset[Place]

    def owns_within(self, place: Place) -> bool:
        return any(is_within(each, place) for each in self.places)


def entries_of(live: Managed, api_version: str | None = None) -> list[ManagedFieldsEntry]:
    """With their places in `api_version`, if that is given. Empty for an object that was saved without them."""
    entries = []
    for fields in Fields(live.metadata, "metadata").sections("managedFields"):
        version = (
            live.resource.at(api_version).version if api_version and api_version != fields.text("apiVersion") else ""
        )
        places = frozenset(
            each
            for place in _places(fields.section("fieldsV1").raw, ())
            for each in (live.convert_place(place, version) if version else [place])
        )
        is_server_side = fields.text("operation") == "Apply"
        entries.append(
            ManagedFieldsEntry(
                fields.text("manager"), is_server_side, fields.text("subresource"), fields.text("time"), places
            )
        )
    return entries


def managers_of(entries: Iterable[ManagedFieldsEntry], place: Place) -> list[str]:
    return sorted({entry.manager for entry in entries if entry.owns_within(place)})


def _places(tree: object, place: Place) -> Iterator[Place]:
    keys = tree if isinstance(tree, dict) else {}
    named = [key for key in keys if key.startswith("f:")]
    # The other keys are "." for the map itself, and those of a list's items.
    if place and (not named or len(named) < len(keys)):
        yield place
    for key in named:
        yield from _places(keys[key], (*place, key.removeprefix("f:")))
