"""Measures how long ago something was, in a way that a suspended laptop cannot shorten."""

import time


class Stopwatch:
    def __init__(self) -> None:
        self._started = time.monotonic(), time.time()

    @property
    def elapsed(self) -> float:
        # The monotonic clock stands still while the machine sleeps, and the wall clock can be set back.
        return max(time.monotonic() - self._started[0], time.time() - self._started[1])
