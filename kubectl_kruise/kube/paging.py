"""Reads a list in pages, asking for each as soon as the one before begins to arrive."""

import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future

from kubectl_kruise.kube.background import start
from kubectl_kruise.kube.errors import Expired
from kubectl_kruise.model.resources import Json

# The last walk is unpaged, so it has no token that could expire.
_PAGED_WALKS = 2
# These wait in memory for as long as decoding lags behind.
_PAGES_AHEAD = 2
# Built-in kinds put the list's metadata ahead of its items. For others this finds nothing, and no page is read ahead.
_EARLY_TOKEN = re.compile(rb'\{[^{]*"metadata":\{[^{}]*"continue":"([\w=+/-]+)"')

# Takes a continue token, whether to ask for a page, and a function to call with the first bytes of the reply.
_Fetch = Callable[[str, bool, Callable[[bytes], None]], bytes]


def walk(fetch: _Fetch, decode: Callable[[bytes], Json]) -> Iterator[tuple[Json, bool]]:
    """Each page, and whether it starts a snapshot."""
    token, expiries, pages = "", 0, _Pages(fetch)
    while True:
        try:
            page = decode(pages.take(token, expiries < _PAGED_WALKS))
        except Expired:
            if not token:
                raise
            token, expiries, pages = "", expiries + 1, _Pages(fetch)
            continue
        yield page, not token
        if not (token := page["metadata"].get("continue", "")):
            return


class _Pages:
    """The server spends longer on encoding a page than we do on decoding it, so it is given several at a time."""

    def __init__(self, fetch: _Fetch) -> None:
        self._fetch = fetch
        self._lock = threading.Lock()
        self._started: dict[str, Future[bytes]] = {}
        self._seen: set[bytes] = set()
        # Known, but not started for lack of room.
        self._next = ""

    def take(self, token: str, is_paged: bool) -> bytes:
        with self._lock:
            started = self._started.pop(token, None)
            self._start("" if self._next == token else self._next)
        return started.result() if started else self._fetch(token, is_paged, self._on_first_bytes)

    def _on_first_bytes(self, data: bytes) -> None:
        with self._lock:
            # A page that is sent again after a fault begins again.
            if (early := _EARLY_TOKEN.match(data)) and early[1] not in self._seen:
                self._seen.add(early[1])
                self._start(early[1].decode())

    def _start(self, token: str) -> None:
        self._next = token
        if token and len(self._started) < _PAGES_AHEAD:
            self._started[token], self._next = start(self._fetch, token, True, self._on_first_bytes), ""
