"""What an object records of itself: its creation, its field managers, its conditions and its deletion."""

import json
import re
from collections.abc import Iterator

from kubectl_kruise.applying.ownership import LAST_APPLIED, ManagedFieldsEntry, entries_of
from kubectl_kruise.common.text import some_of
from kubectl_kruise.common.times import parse_time
from kubectl_kruise.kind_api.traces import Entry, EntryStage
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.places import Place, value_at
from kubectl_kruise.model.template import format_path

_MOST_FIELDS = 4


def own_entries(item: Managed) -> Iterator[Entry]:
    label, writers = (repr(item),), _writers(item)
    # Only its creator can have set these, since they cannot be changed.
    creators = [
        each
        for each in writers
        if parse_time(each.time) == item.created_at
        and (("spec",) in each.places or each.owns_within(("spec", "selector")))
    ]
    if item.created_at is not None:
        yield Entry(item.created_at, label, "created", "metadata", EntryStage.BIRTH, _sole(creators))
    for writer in writers:
        if writer not in creators and (places := _leaves(item, writer)):
            yield _edit(item, writer, places)
    for condition in item.status.get("conditions") or ():
        # The reason may have changed since, without a new time.
        reason = f" (now {condition['reason']})" if condition.get("reason") else ""
        what = f"condition {condition.get('type')} became {condition.get('status')}{reason}"
        if since := parse_time(condition.get("lastTransitionTime")):
            yield Entry(since, label, what, "condition")
    if item.deleted_at:
        held = f"held by {some_of(item.finalizers)}" if item.finalizers else ""
        yield Entry(item.deleted_at, label, "deletion began", "metadata", EntryStage.EDIT, detail=held)


def sole_manager(item: Managed, places: list[Place]) -> str:
    """The field manager of all these fields. Empty if one has none, or if there are several."""
    writers = _writers(item)
    owners = [[each for each in writers if each.owns_within(place)] for place in places]
    return _sole([each for group in owners for each in group]) if all(owners) else ""


def _writers(item: Managed) -> list[ManagedFieldsEntry]:
    return [each for each in entries_of(item, item.served.api_version) if each.subresource != "status"]


def _sole(writers: list[ManagedFieldsEntry]) -> str:
    names = {each.manager for each in writers}
    return names.pop() if len(names) == 1 else ""


def _leaves(item: Managed, writer: ManagedFieldsEntry) -> list[Place]:
    parents = {place[:length] for place in writer.places for length in range(len(place))}
    leaves = [each for each in writer.places - parents if each != LAST_APPLIED and each[0] != "status"]
    # Whoever made a map keeps it, though others have taken all its fields.
    return [each for each in leaves if len(each) == 1 or not isinstance(value_at(item.raw, each), dict)]


def _edit(item: Managed, writer: ManagedFieldsEntry, places: list[Place]) -> Entry:
    """The time is that of the manager's last write. It does not say which fields that write changed."""
    values = {place: _plain_value(item, place) for place in places}
    places = sorted(places, key=lambda place: (place[0] != "spec", not values[place], len(place), place))
    fields = [format_path(place) + (f" (now {values[place]})" if values[place] else "") for place in places]
    verb = "scaled" if writer.subresource == "scale" else "edited"
    if len(places) == 1 and places[0][-1] == "paused":
        verb = "paused" if values[places[0]] == "true" else "edited"
    return Entry(
        parse_time(writer.time),
        (repr(item),),
        f"{verb}; this field manager owns {some_of(fields, _MOST_FIELDS)}",
        "managedFields",
        EntryStage.EDIT if places[0][0] == "spec" else EntryStage.OTHER,
        writer.manager,
    )


def _plain_value(item: Managed, place: Place) -> str:
    """Only numbers, switches and percentages are shown. Other text may be a secret."""
    value = value_at(item.raw, place)
    if isinstance(value, str):
        return value if place[0] == "spec" and re.fullmatch(r"\d{1,3}%", value) else ""
    return json.dumps(value) if isinstance(value, int) else ""
