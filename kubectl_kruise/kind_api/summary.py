"""How one object is doing, as data that every output can show."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from kubectl_kruise.model.resources import Json


class Verdict(Enum):
    HEALTHY = "Healthy"
    PROGRESSING = "Progressing"
    HELD = "Held"
    DEGRADED = "Degraded"
    STUCK = "Stuck"
    INVALID = "Invalid"
    DELETING = "Deleting"
    UNKNOWN = "Unknown"
    # These two are for objects that run to an end, such as jobs.
    COMPLETED = "Completed"
    FAILED = "Failed"


class Mood(Enum):
    GOOD = auto()
    BUSY = auto()
    DOUBTFUL = auto()
    BAD = auto()
    IDLE = auto()


class State(NamedTuple):
    word: str
    mood: Mood


# A list holds names, of which only `-o wide` shows more than a few.
Cell = str | State | list[str]


class Section(NamedTuple):
    """A table, such as a release's batches."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    # Lines below it, each as a label and a text.
    notes: Sequence[tuple[str, str]] = ()
    # The fields that it adds to a workload in `-o json`.
    json: Json | None = None


class Child(NamedTuple):
    """An object that it owns or selects, such as `pod/web-0`."""

    name: str
    state: State
    detail: str = ""


class Counts(NamedTuple):
    desired: int
    available: int
    updated: int
    # They come from the object's status, and were not counted from its pods.
    are_reported: bool = False


@dataclass(frozen=True, slots=True)
class Summary:
    verdict: Verdict
    # One line, printed beside the verdict.
    reason: str
    counts: Counts | None = None
    # What it waits for, where no finding says it better.
    waits: Sequence[str] = ()
    notices: Sequence[str] = ()
    children: Sequence[Child] = ()
    sections: Sequence[Section] = ()
