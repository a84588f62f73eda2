"""The way in: from a trail to its timeline."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from kubectl_kruise.common.errors import MALFORMED, InvalidField
from kubectl_kruise.common.text import counted
from kubectl_kruise.kind_api.finding import Command
from kubectl_kruise.kind_api.traces import Entry, EntryStage
from kubectl_kruise.model.event import Event
from kubectl_kruise.model.objects import MADE_UP_UID
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.timeline.causes import Causes, loss_entry
from kubectl_kruise.timeline.edits import own_entries
from kubectl_kruise.timeline.events import event_entry
from kubectl_kruise.timeline.gaps import gaps_in
from kubectl_kruise.timeline.grouping import grouped
from kubectl_kruise.timeline.nodes import node_entries
from kubectl_kruise.timeline.pods import pod_entries
from kubectl_kruise.timeline.pvcs import Loss, losses_of
from kubectl_kruise.timeline.rebinding import can_be_helped, commands_for
from kubectl_kruise.timeline.records import Subject
from kubectl_kruise.timeline.revisions import Switch, revisions_of, rollout_end, switch_entry, switches_of
from kubectl_kruise.timeline.trail import Trail


@dataclass(frozen=True, slots=True)
class Story:
    trail: Trail
    entries: list[Entry]
    # The latest first.
    losses: list[Loss]
    gaps: list[str]

    def commands(self, losses: Iterable[Loss]) -> list[Command]:
        """Those that save or bind the volumes of these losses. Pods come back only once all have their PVCs."""
        helped = [*filter(can_be_helped, losses)]
        return [*commands_for(self.trail, helped, scales_out=len(helped) == sum(map(can_be_helped, self.losses)))]


def story_of(trail: Trail, since: float = 0) -> Story:
    """A part of the record that cannot be made sense of becomes a gap, and the rest is told."""
    entries: list[Entry] = []
    switches: list[Switch] = []
    losses: list[Loss] = []
    gaps: list[str] = []

    @contextmanager
    def part(name: object) -> Iterator[None]:
        try:
            yield
        except (InvalidField, *MALFORMED) as error:
            gaps.append(f"Some of the record of {name} is left out, since a field is malformed ({error}).")

    # What acts on it may have a long past without it.
    born_at = (trail.live and trail.live.created_at) or 0
    numbers: dict[str, int] = {}
    for subject in (*trail.subjects, *trail.actors):
        with part(subject):
            own = (
                switches_of(subject.live, revisions_of(subject.kind, subject.live, trail.snapshot))
                if subject.live
                else []
            )
            if isinstance(subject.live, Workload):
                switches += own
                numbers |= {
                    name: each.revision.number
                    for each in own
                    for name in (each.revision.name, subject.live.name_for(each.revision))
                }
            told = () if trail.only_pod else _subject_entries(trail, subject, own)
            entries += (each for each in told if subject in trail.subjects or (each.time or born_at) >= born_at)
    entries += (event_entry(each, _label(trail, each)) for each in trail.events)
    with part("its pods"):
        entries += pod_entries(trail, numbers)
    with part("its nodes"):
        entries += node_entries(trail)
    with part("its PVCs"):
        losses += map(Causes(trail, switches).explained, losses_of(trail, switches))
    entries += map(loss_entry, losses)
    with part(trail):
        gaps += gaps_in(trail, losses)

    recent = [each for each in entries if (each.until or each.time or since) >= since]
    if earlier := len(entries) - len(recent):
        lost = sum((each.time or since) < since for each in losses)
        among = f", among them {counted(lost, 'deleted PVC')}" if lost else ""
        gaps.append(f"--since leaves out {counted(earlier, 'earlier record')}{among}.")
    losses = sorted((x for x in losses if (x.time or since) >= since), key=lambda x: (-(x.time or 0), x.name))
    return Story(trail, grouped(recent, is_of_one_pod=bool(trail.only_pod)), losses, gaps)


def _label(trail: Trail, event: Event) -> str:
    subject = trail.records.referred_to(event.about, event.namespace)
    return repr(subject) if subject else f"{str(event.about.get('kind')).lower()}/{event.about['name']}"


def _subject_entries(trail: Trail, subject: Subject, switches: list[Switch]) -> Iterator[Entry]:
    item, label = subject.live, (repr(subject),)
    uids = {each.about.get("uid") for each in trail.records.events_of(subject)}
    if item is None:
        if trail.records.knows(subject.kind.view):
            what = (
                "gone; nothing records when, or who deleted it" if uids else "not found; names alone tie the rest to it"
            )
            yield Entry(None, label, what, "absence", EntryStage.EDIT, is_inferred=True)
        return
    if uids - {item.uid, None} and not item.uid.startswith(MADE_UP_UID):
        what = "an earlier one of this name was deleted; some Events are its own"
        yield Entry(None, label, what, "Event", EntryStage.EDIT, is_inferred=True)
    yield from own_entries(item)
    yield from (switch_entry(item, each) for each in switches)
    if isinstance(item, Workload) and switches:
        yield from rollout_end(item, switches[-1], trail.snapshot)
    yield from subject.kind.traces.entries(item, trail.snapshot)
