"""How other threads reach the loop's: they post calls, and it makes them."""

import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

# Hands a call to the loop's thread, from any other.
Post = Callable[[Callable[[], None]], None]


_LONGEST_WAIT_SECONDS = 3600


class Inbox:
    def __init__(self) -> None:
        self._calls: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def post(self, call: Callable[[], None]) -> None:
        """Safe from any thread, and from a signal handler."""
        self._calls.put(call)

    def receive(self, *, until: float | None) -> None:
        """Make the calls that are here. If there is none, wait for one, at most until this monotonic time."""
        patience = None if until is None else min(max(until - time.monotonic(), 0), _LONGEST_WAIT_SECONDS)
        with suppress(Empty):
            self._calls.get(timeout=patience)()
            # Only what is here already, so that a storm of events cannot starve the planning.
            for _ in range(self._calls.qsize()):
                self._calls.get_nowait()()
