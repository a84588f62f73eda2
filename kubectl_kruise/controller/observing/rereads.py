"""Fresh reads of a namespace, for decisions that must not rest on a cache. Workloads that ask together share one."""

import math
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

from kubectl_kruise.controller.inbox import Post
from kubectl_kruise.controller.workers import Workers
from kubectl_kruise.kube.client import PAGE_SIZE, Listing
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import Json
from kubectl_kruise.source.cache import Cache
from kubectl_kruise.source.reader import Reader

# Called on the loop's thread, once the cache holds the result or the read has failed.
Callback = Callable[[KubeError | None], None]
# They are read in this order.
Views = tuple[type[Object], ...]

READS_AT_ONCE = 4


class _Scope(NamedTuple):
    # None for all.
    namespace: str | None
    views: Views


def is_quicker_across_namespaces(namespaces: int, kinds: int, objects: int) -> bool:
    """Whether lists of the whole cluster, which holds this many `objects`, take fewer round trips than one each."""
    return kinds + objects // PAGE_SIZE < kinds * math.ceil(namespaces / READS_AT_ONCE)


class Rereads:
    def __init__(self, reader: Reader, cache: Cache, post: Post) -> None:
        self._reader = reader
        self._cache = cache
        self._workers = Workers("read", READS_AT_ONCE)
        self._post = post
        self._waiting: dict[Views, dict[str, list[Callback]]] = defaultdict(dict)
        self._running: set[_Scope] = set()
        self._has_news = False

    def request(self, namespace: str, views: Views, callback: Callback) -> None:
        self._waiting[views].setdefault(namespace, []).append(callback)
        self._has_news = True

    def start(self) -> None:
        """A read that is under way began too early for those who asked since, so they wait for the next."""
        has_news, self._has_news = self._has_news, False
        if not has_news or len(self._running) == READS_AT_ONCE:
            return
        for views, waiting in list(self._waiting.items()):
            if self._is_worth_reading_all(views, len(waiting)):
                self._start(_Scope(None, views), [*waiting])
            else:
                for namespace in [*waiting]:
                    self._start(_Scope(namespace, views), [namespace])

    def _is_worth_reading_all(self, views: Views, namespaces: int) -> bool:
        objects = (len(self._cache.snapshot.all(view)) for view in views)
        return namespaces > READS_AT_ONCE and is_quicker_across_namespaces(namespaces, len(views), sum(objects))

    def _start(self, scope: _Scope, namespaces: list[str]) -> None:
        if scope in self._running or len(self._running) == READS_AT_ONCE:
            return
        # To the back of the queue, so that one busy kind of workload cannot keep the others waiting.
        waiting = self._waiting[scope.views] = self._waiting.pop(scope.views)
        callbacks = [callback for namespace in namespaces for callback in waiting.pop(namespace)]
        self._running.add(scope)
        future = self._workers.submit(partial(self._read, scope))
        future.add_done_callback(lambda done: self._post(partial(self._finish, scope, callbacks, done)))

    def _read(self, scope: _Scope) -> list[Listing]:
        client, resource = self._reader.client, self._reader.resource
        return [client.list(resource(view), scope.namespace, trim=partial(self._trim, view)) for view in scope.views]

    def _trim(self, view: type[Object], raw: Json) -> Json:
        """Most objects have not changed, and a second copy of each would double the memory."""
        metadata = raw["metadata"]
        known = self._cache.snapshot.get(view, metadata.get("namespace", ""), metadata["name"])
        is_same = known and (known.uid, known.resource_version) == (metadata["uid"], metadata["resourceVersion"])
        return known.raw if known and is_same else view.trim(raw)

    def _finish(self, scope: _Scope, callbacks: list[Callback], future: "Future[list[Listing]]") -> None:
        self._running.discard(scope)
        self._has_news = True
        failure = None
        try:
            for view, listing in zip(scope.views, future.result(), strict=True):
                self._cache.replace(view, scope.namespace, map(view, listing.items), listing.resource_version)
        except KubeError as error:
            failure = error
        for callback in callbacks:
            callback(failure)
