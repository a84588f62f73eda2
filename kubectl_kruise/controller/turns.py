"""Lets so many workloads write at a time.

It is the workload that waits, and not its plan: that would grow old in a queue, and the read that it rests on with it.
Those of one namespace go together, so that they share the renewals of its Lease and its fresh reads.
"""

from collections import deque
from collections.abc import Iterator

from kubectl_kruise.controller.work import Work


class Turns:
    """A turn lasts for as long as its workload is busy, or waits for a renewal."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._taken: set[Work] = set()
        self._waiting: set[Work] = set()
        # Nobody joins the group that is being served, or a busy namespace could keep the others out.
        self._next: deque[Work] = deque()
        self._later: dict[str, list[Work]] = {}

    def is_waiting(self, work: Work) -> bool:
        return work in self._waiting

    def take(self, work: Work) -> bool:
        """False if it has joined the line instead."""
        if work in self._taken or (not self._waiting and self._has_room()):
            self._taken.add(work)
            return True
        self._waiting.add(work)
        self._later.setdefault(work.workload.namespace, []).append(work)
        return False

    def give_out(self) -> Iterator[Work]:
        """Those whose turn has come. One that has not begun when the next is asked for has let its turn pass."""
        while self._has_room() and self._waiting:
            if not self._next:
                self._next.extend(self._later.pop(next(iter(self._later))))
            work = self._next.popleft()
            self._waiting.remove(work)
            self._taken.add(work)
            yield work

    def _has_room(self) -> bool:
        self._taken = {work for work in self._taken if work.is_busy or work.awaits_renewal}
        return len(self._taken) < self._size
