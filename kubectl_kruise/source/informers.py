"""Keeps a cache supplied: one watch per kind of object, started when it is first needed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from kubectl_kruise.kube.errors import Forbidden, KubeError
from kubectl_kruise.kube.watch import Broken, Changed, Deleted, Listed, Resumed, Watch, WatchEvent
from kubectl_kruise.model.objects import Object
from kubectl_kruise.source.cache import Cache
from kubectl_kruise.source.reader import Reader


@dataclass
class Informer:
    watch: Watch | None
    is_listed: bool = False
    error: KubeError | None = None
    # The newest that its watch has told of. A later list can be older only if the storage was restored.
    version: int = 0

    @property
    def is_current(self) -> bool:
        return self.is_listed and self.error is None


class Informers:
    """Used from the thread that `post` leads to. `on_turn` is called when one starts or stops being current."""

    def __init__(
        self,
        reader: Reader,
        namespace: str | None,
        cache: Cache,
        post: Callable[[Callable[[], None]], None],
        warn: Callable[[str], None],
        on_turn: Callable[[], None],
    ) -> None:
        self._reader = reader
        self._namespace = namespace
        self._cache = cache
        self._post = post
        self._warn = warn
        self._on_turn = on_turn
        self._informers: dict[type[Object], Informer] = {}

    def of(self, view: type[Object]) -> Informer:
        if view not in self._informers:
            self._informers[view] = self._start(view)
        return self._informers[view]

    def is_followed(self, view: type[Object]) -> bool:
        informer = self._informers.get(view)
        return informer is not None and informer.watch is not None and informer.is_listed

    def stop(self) -> None:
        for informer in self._informers.values():
            if informer.watch:
                informer.watch.stop()

    def _start(self, view: type[Object]) -> Informer:
        if not self._reader.may_serve(view):
            return Informer(None, is_listed=True)

        def sink(event: WatchEvent) -> None:
            self._post(partial(self._apply, view, event))

        watch = self._reader.watch(view, self._namespace, sink)
        watch.start()
        return Informer(watch)

    def _apply(self, view: type[Object], event: WatchEvent) -> None:
        informer = self._informers[view]
        match event:
            case Changed(item):
                informer.version = int(item["metadata"]["resourceVersion"])
                self._cache.observe(view(item))
                return
            case Deleted(item):
                informer.version = int(item["metadata"]["resourceVersion"])
                self._cache.forget(view(item))
                return
            case Listed(items, resource_version):
                if int(resource_version) < informer.version:
                    self._cache.reset(view)
                self._cache.replace(view, self._namespace, map(view, items), resource_version)
                self._cache.snapshot.unknown.pop(view, None)
                informer.is_listed, informer.version = True, int(resource_version)
            case Broken(error):
                if informer.is_current and not isinstance(error, Forbidden):
                    self._warn(f"{error}; trying again")
                if not informer.is_listed:
                    self._cache.snapshot.unknown[view] = error.why_unknown
                informer.error = error
            case Resumed():
                informer.error = None
        self._on_turn()
