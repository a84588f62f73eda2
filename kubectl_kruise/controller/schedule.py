"""The work queue: each key once, at the earliest time that anyone asked for."""

import heapq
import itertools
from collections.abc import Hashable
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)


def on_the_beat(now: float, interval: float) -> float:
    """About `interval` from now, and a multiple of it, so that timers set at different times come due together."""
    return (now + 1.5 * interval) // interval * interval


class Schedule(Generic[Key]):
    def __init__(self) -> None:
        self._due: dict[Key, float] = {}
        self._heap: list[tuple[float, int, Key]] = []
        self._order = itertools.count()

    def add(self, key: Key, at: float) -> None:
        if key in self._due and self._due[key] <= at:
            return
        self._due[key] = at
        heapq.heappush(self._heap, (at, next(self._order), key))
        # A far timer is superseded by every event, and would otherwise stay in the heap until its time.
        if len(self._heap) > 4 * len(self._due) + 64:
            self._heap = sorted((due, next(self._order), each) for each, due in self._due.items())

    @property
    def next_at(self) -> float | None:
        while self._heap and self._due.get(self._heap[0][2]) != self._heap[0][0]:
            heapq.heappop(self._heap)
        return self._heap[0][0] if self._heap else None

    def take_due(self, now: float) -> list[Key]:
        keys = []
        while (at := self.next_at) is not None and at <= now:
            keys.append(heapq.heappop(self._heap)[2])
            del self._due[keys[-1]]
        return keys
