"""Keeps the cache supplied: one watch per kind of object, started when a workload first needs it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from kubectl_kruise.controller.inbox import Post
from kubectl_kruise.controller.journal import Journal
from kubectl_kruise.controller.observing.cache import Cache
from kubectl_kruise.kube.errors import Forbidden, KubeError
from kubectl_kruise.kube.reading import Reader
from kubectl_kruise.kube.watch import Broken, Changed, Deleted, Listed, Resumed, Watch, WatchEvent
from kubectl_kruise.model.objects import Object


@dataclass
class Feed:
    watch: Watch | None
    is_listed: bool = False
    error: KubeError | None = None
    # The newest that its watch has told of. A later list can be older only if the storage was restored.
    version: int = 0

    @property
    def is_current(self) -> bool:
        return self.is_listed and self.error is None


class Feeds:
    """Used from the loop's thread. `on_turn` is called when a feed starts or stops being current."""

    def __init__(
        self,
        reader: Reader,
        namespace: str | None,
        cache: Cache,
        post: Post,
        journal: Journal,
        on_turn: Callable[[], None],
    ) -> None:
        self._reader = reader
        self._namespace = namespace
        self._cache = cache
        self._post = post
        self._journal = journal
        self._on_turn = on_turn
        self._feeds: dict[type[Object], Feed] = {}

    def of(self, view: type[Object]) -> Feed:
        if view not in self._feeds:
            self._feeds[view] = self._start(view)
        return self._feeds[view]

    def is_followed(self, view: type[Object]) -> bool:
        feed = self._feeds.get(view)
        return feed is not None and feed.watch is not None and feed.is_listed

    def stop(self) -> None:
        for feed in self._feeds.values():
            if feed.watch:
                feed.watch.stop()

    def _start(self, view: type[Object]) -> Feed:
        if not self._reader.may_serve(view):
            return Feed(None, is_listed=True)

        def sink(event: WatchEvent) -> None:
            self._post(partial(self._apply, view, event))

        watch = self._reader.watch(view, self._namespace, sink)
        watch.start()
        return Feed(watch)

    def _apply(self, view: type[Object], event: WatchEvent) -> None:
        feed = self._feeds[view]
        match event:
            case Changed(item):
                feed.version = int(item["metadata"]["resourceVersion"])
                self._cache.observe(view(item))
                return
            case Deleted(item):
                feed.version = int(item["metadata"]["resourceVersion"])
                self._cache.forget(view(item))
                return
            case Listed(items, resource_version):
                if int(resource_version) < feed.version:
                    self._cache.reset(view)
                self._cache.replace(view, self._namespace, map(view, items), resource_version)
                self._cache.snapshot.unknown.pop(view, None)
                feed.is_listed, feed.version = True, int(resource_version)
            case Broken(error):
                if feed.is_current and not isinstance(error, Forbidden):
                    self._journal.warning(f"{error}; trying again")
                if not feed.is_listed:
                    self._cache.snapshot.unknown[view] = str(error)
                feed.error = error
            case Resumed():
                feed.error = None
        self._on_turn()
