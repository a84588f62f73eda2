"""Small helpers for the sentences that we print."""

import re
from collections.abc import Sequence
from typing import Protocol

# C0 and C1 controls, line separators, bidirectional overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Escape what a terminal would obey, so that text from the cluster stays one line of text."""
    return _UNPRINTABLE.sub(lambda match: match.group().encode("unicode_escape").decode(), text)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def some_of(names: Sequence[str], limit: int = 3) -> str:
    """The first few names, and how many are left out."""
    shown = ", ".join(names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit} more"


class _Named(Protocol):
    @property
    def name(self) -> str: ...


def name_all(noun: str, items: Sequence[_Named]) -> str:
    """Such as `PVC a` or `5 PVCs (a, b, c and 2 more)`."""
    names = some_of([item.name for item in items])
    return f"{noun} {names}" if len(items) == 1 else f"{counted(len(items), noun)} ({names})"
