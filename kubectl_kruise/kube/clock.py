"""The API server's clock, followed from the `Date` header of its replies."""

import threading
import time
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from functools import lru_cache, partial

# A smaller step back is rounding, drift or a second API server, and is waited out. A larger one is a clock being set.
_LARGEST_ABSORBED_STEP = 2.0

# Linux stops its monotonic clock while a laptop sleeps; the server's clock does not stop.
elapsed: Callable[[], float] = (
    partial(time.clock_gettime, getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))
    if hasattr(time, "clock_gettime")
    else time.monotonic
)


class ServerClock:
    """Keeps the latest time that the server has provably reached, so that no wait is cut short.

    The header is rounded down to a second. Replies land at different points of that second, and each can only raise
    the bound, which so closes in on the true time.
    """

    def __init__(self, local: Callable[[], float] = elapsed) -> None:
        self._local = local
        self._lock = threading.Lock()
        self._offset: float | None = None
        self._latest = 0.0

    def observe(self, date: str, sent: float, received: float) -> None:
        """Learn from a header that was written between two readings of the local clock."""
        second = _parse_date(date)
        if second is None:
            return
        at_least, at_most = second - received, second + 1 - sent
        with self._lock:
            if self._offset is None or self._offset - at_most > _LARGEST_ABSORBED_STEP:
                self._offset, self._latest = at_least, 0.0
            else:
                self._offset = max(at_least, min(self._offset, at_most))

    def now(self) -> float | None:
        with self._lock:
            if self._offset is None:
                return None
            self._latest = max(self._latest, self._local() + self._offset)
            return self._latest


@lru_cache(maxsize=4)
def _parse_date(date: str) -> int | None:
    try:
        fields = parsedate_tz(date)
        return mktime_tz(fields) if fields else None
    except (ValueError, OverflowError):
        return None
