"""How a kind takes part in a timeline, and the entries that it adds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum, auto
from typing import Any, NamedTuple

from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot

# What Kubernetes and Kruise draw the random end of a name from.
RANDOM_LETTER = "[bcdfghjklmnpqrstvwxz2456789]"
WITH_RANDOM_END = rf"(.+)-{RANDOM_LETTER}{{5}}"


class EntryStage(IntEnum):
    """Times have whole seconds. Within one, causes come before their effects."""

    BIRTH = auto()
    EDIT = auto()
    REVISION = auto()
    NODE = auto()
    MARK = auto()
    REMOVAL = auto()
    PVC = auto()
    CREATION = auto()
    UPDATE = auto()
    OTHER = auto()
    END = auto()


class Entry(NamedTuple):
    # None if nothing records it.
    time: float | None
    # Such as `pod/web-1`. All are of one kind.
    objects: tuple[str, ...]
    # Entries that agree in this may become one.
    what: str
    # Where it was found, such as `Event`.
    evidence: str
    stage: EntryStage = EntryStage.OTHER
    # A field manager, or the reporter of an Event. Empty if nothing records one.
    by: str = ""
    is_inferred: bool = False
    # What may differ from one object to the next.
    detail: str = ""
    until: float | None = None
    # How many further objects it stands for.
    unnamed: int = 0


class Reuse(NamedTuple):
    """How a workload gets pods back that mount PVCs which somebody has made again."""

    # What those PVCs need in their metadata, by the name of the pod.
    metadata: Mapping[str, Json]
    # None if scaling out is not enough, or not needed.
    replicas: int | None


class Traces(NamedTuple):
    # A pattern for the names of its pods, whose one group is its own name. It finds those that are gone.
    pod_name: str = ""
    # What only this kind records of one of its objects.
    entries: Callable[[Any, Snapshot], Iterable[Entry]] = lambda item, snapshot: ()
    # What this kind records on a pod, whoever owns that.
    pod_entries: Callable[[Pod], Iterable[Entry]] = lambda pod: ()
    # For a kind that has PVC templates. Given an object and the names of pods that it has lost; None if it takes none.
    reuse: Callable[[Any, Sequence[str]], Reuse | None] | None = None


NO_TRACES = Traces()
