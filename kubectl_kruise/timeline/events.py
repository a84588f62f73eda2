"""An Event as an entry, in its own words."""

from kubectl_kruise.kind_api.traces import Entry, EntryStage
from kubectl_kruise.model.event import Event

# kruise-manager puts a whole pod, env values and all, into the message of a refused creation.
_QUOTED_OBJECTS = (", pod: {", ", pvc: {")
_LONGEST_MESSAGE = 300


def event_entry(event: Event, label: str, stage: EntryStage = EntryStage.OTHER) -> Entry:
    message = " ".join(event.message.split())
    for opening in _QUOTED_OBJECTS:
        message = message.partition(opening)[0]
    message = message if len(message) <= _LONGEST_MESSAGE else f"{message[:_LONGEST_MESSAGE]}..."
    first, last = event.first_seen_at or None, event.last_seen_at or None
    until = last if last != first else None
    return Entry(first, (label,), event.reason or "Event", "Event", stage, event.reporter, detail=message, until=until)
