"""Reads a list in pages, asking for each while the one before is being decoded."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import Future

from kubectl_kruise.kube.background import start
from kubectl_kruise.kube.errors import Expired
from kubectl_kruise.model.resources import Json

# The last walk is unpaged, so it has no token that could expire.
_PAGED_WALKS = 2
# Built-in kinds put the list's metadata ahead of its items. For others this finds nothing, and no page is read ahead.
_EARLY_TOKEN = re.compile(rb'\{[^{]*"metadata":\{[^{}]*"continue":"([\w=+/-]+)"')


def walk(fetch: Callable[[str, bool], bytes], decode: Callable[[bytes], Json]) -> Iterator[tuple[Json, bool]]:
    """Each page, and whether it starts a snapshot. `fetch` takes a continue token, and whether to ask for a page."""
    token, expiries = "", 0
    ahead: dict[str, Future[bytes]] = {}
    while True:
        try:
            data = ahead[token].result() if token in ahead else fetch(token, expiries < _PAGED_WALKS)
        except Expired:
            if not token:
                raise
            token, expiries, ahead = "", expiries + 1, {}
            continue
        early = _EARLY_TOKEN.match(data)
        ahead = {early[1].decode(): start(fetch, early[1].decode(), True)} if early else {}
        page = decode(data)
        yield page, not token
        if not (token := page["metadata"].get("continue", "")):
            return
