"""A snapshot that is kept up to date. Watches, lists and the replies to our own writes all update it.

They arrive in any order, so the newer resource version wins. A plan therefore always sees our earlier writes, however
far a watch lags, and never repeats them.
"""

import time
from collections.abc import Callable, Iterable

from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.snapshot import Snapshot

# Longer than any reply or watch event can still be on its way.
_REMEMBER_SECONDS = 300


class Cache:
    """Used from one thread. `on_change` gets the old and the new object, either of which may be None."""

    def __init__(self, on_change: Callable[[Object | None, Object | None], None]) -> None:
        self.snapshot = Snapshot()
        self._on_change = on_change
        # By view and namespace: the version of the newest list, and when a list last came.
        self._listed: dict[tuple[type[Object], str | None], tuple[int, float]] = {}
        self._gone: dict[str, float] = {}

    def observe(self, item: Object) -> None:
        if _version(item) > self._last_list(item):
            self._put(item)

    def forget(self, item: Object) -> None:
        """This very object is gone. A successor of the same name stays."""
        now = time.monotonic()
        self._gone.setdefault(item.uid, now)
        while (oldest := next(iter(self._gone))) != item.uid and self._gone[oldest] < now - _REMEMBER_SECONDS:
            del self._gone[oldest]
        known = self.snapshot.get(type(item), item.namespace, item.name)
        if known and known.uid == item.uid:
            self._remove(known)

    def replace(
        self, view: type[Object], namespace: str | None, items: Iterable[Object], resource_version: str
    ) -> None:
        """Take in a whole list, keeping only what is known to be newer than it."""
        version = int(resource_version)
        listed = set()
        for item in items:
            listed.add(item.uid)
            known = self.snapshot.get(view, item.namespace, item.name)
            if known or version > self._last_list(item):
                self._put(item)
        for known in self.snapshot.all(view, namespace):
            if known.uid not in listed and _version(known) <= version:
                self._remove(known)
        self._note_list((view, namespace), version)

    def reset(self, view: type[Object]) -> None:
        """Start over, because the server's versions went backwards: its storage was restored from a backup."""
        self._listed = {key: each for key, each in self._listed.items() if key[0] is not view}
        self._gone.clear()
        for known in self.snapshot.all(view):
            self._remove(known)

    def _last_list(self, item: Object) -> int:
        """The version of the newest list that would have shown it."""
        return max(self._listed.get((type(item), scope), (0,))[0] for scope in (None, item.namespace))

    def _note_list(self, key: tuple[type[Object], str | None], version: int) -> None:
        now = time.monotonic()
        self._listed[key] = max(version, self._listed.pop(key, (0,))[0]), now
        # Namespaces come and go, and must not each leave an entry behind.
        while self._listed[oldest := next(iter(self._listed))][1] < now - _REMEMBER_SECONDS:
            del self._listed[oldest]

    def _put(self, item: Object) -> None:
        known = self.snapshot.get(type(item), item.namespace, item.name)
        if item.uid not in self._gone and (known is None or _version(item) > _version(known)):
            self.snapshot.put(item)
            self._on_change(known, item)

    def _remove(self, known: Object) -> None:
        self.snapshot.remove(type(known), known.namespace, known.name)
        self._on_change(known, None)


def _version(item: Object) -> int:
    return int(item.resource_version)
