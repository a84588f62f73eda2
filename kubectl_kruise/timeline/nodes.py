"""What happened to the nodes that the pods are or were on."""

from collections.abc import Iterator

from kubectl_kruise.common.times import parse_time
from kubectl_kruise.kind_api.traces import Entry, EntryStage
from kubectl_kruise.model.node import Node
from kubectl_kruise.timeline.trail import Trail

_EVENTS = {
    "NodeNotReady": "became not ready",
    "NodeReady": "became ready",
    "NodeNotSchedulable": "cordoned",
    "NodeSchedulable": "uncordoned",
    "Rebooted": "rebooted",
    "RemovingNode": "deleted",
}
# The Event follows the condition by no more than this.
_EVENT_LAG_SECONDS = 30


def node_entries(trail: Trail) -> Iterator[Entry]:
    began_at = (trail.live and trail.live.created_at) or 0
    down = {node.name: node.ready_condition for node in trail.nodes if node.ready_condition and not node.is_ready}
    since = {name: parse_time(condition.get("lastTransitionTime")) for name, condition in down.items()}
    for name, condition in down.items():
        what = "lost: it stopped reporting" if condition.get("status") == "Unknown" else _EVENTS["NodeNotReady"]
        yield Entry(since[name], (f"node/{name}",), what, "condition", EntryStage.NODE)
    for event in trail.node_events:
        name, time = event.about["name"], event.last_seen_at
        is_told = event.reason == "NodeNotReady" and abs(time - (since.get(name) or 0)) <= _EVENT_LAG_SECONDS
        if event.reason in _EVENTS and time > began_at and not is_told:
            # The reporter only noticed it.
            yield Entry(time, (f"node/{name}",), _EVENTS[event.reason], "Event", EntryStage.NODE)
    removed = {event.about["name"] for event in trail.node_events if event.reason == "RemovingNode"}
    missing = trail.node_names - removed - {node.name for node in trail.nodes}
    for name in sorted(missing) if trail.records.knows(Node) else ():
        yield Entry(None, (f"node/{name}",), "gone", "absence", EntryStage.NODE, is_inferred=True)
