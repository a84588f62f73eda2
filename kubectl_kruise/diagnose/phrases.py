"""Phrases that several findings share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from kubectl_kruise.common.text import name_all
from kubectl_kruise.model.event import events_about
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot, View

Key = TypeVar("Key")

_MOST_LINES = 5
_LONGEST_QUOTE = 300


def verb(items: Sequence[object], singular: str, plural: str) -> str:
    return singular if len(items) == 1 else plural


def grouped(items: Iterable[View], key: Callable[[View], Key]) -> dict[Key, list[View]]:
    groups: dict[Key, list[View]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def few(lines: Sequence[str]) -> list[str]:
    return [*lines[:_MOST_LINES], f"and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else [*lines]


def by_reason(
    noun: str, items: Sequence[View], reason: Callable[[View], str], *, always_named: bool = False
) -> list[str]:
    """One line for each distinct reason, the commonest first."""
    groups = sorted(grouped(items, reason).items(), key=lambda entry: -len(entry[1]))
    is_bare = len(groups) == 1 and not always_named
    return few([text if is_bare else f"{name_all(noun, group)}: {text}" for text, group in groups if text])


def quoted(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."


def last_warning(pods: Sequence[Pod], snapshot: Snapshot) -> str:
    events = ((pod, event) for pod in pods for event in events_about(pod, snapshot) if event.is_warning)
    return next((f"last warning on {pod.name}: {event.reason}: {quoted(event.message)}" for pod, event in events), "")
