"""Fresh reads of a namespace, for decisions that must not rest on a cache. Workloads that ask together share one."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

from kubectl_kruise.controller.inbox import Post
from kubectl_kruise.controller.workers import Workers
from kubectl_kruise.kube.client import Listing
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.model.objects import Object
from kubectl_kruise.source.cache import Cache
from kubectl_kruise.source.reader import Reader

# Called on the loop's thread, once the cache holds the result or the read has failed.
Callback = Callable[[KubeError | None], None]


class RereadScope(NamedTuple):
    namespace: str
    # They are read in this order.
    views: tuple[type[Object], ...]


class Rereads:
    def __init__(self, reader: Reader, cache: Cache, workers: Workers, post: Post) -> None:
        self._reader = reader
        self._cache = cache
        self._workers = workers
        self._post = post
        self._waiting: dict[RereadScope, list[Callback]] = {}
        self._running: set[RereadScope] = set()

    def request(self, scope: RereadScope, callback: Callback) -> None:
        self._waiting.setdefault(scope, []).append(callback)

    def start(self) -> None:
        """A read that is under way began too early for those who asked since, so they wait for the next."""
        for scope in self._waiting.keys() - self._running:
            self._running.add(scope)
            future = self._workers.submit(partial(self._read, scope))
            future.add_done_callback(partial(self._hand_over, scope, self._waiting.pop(scope)))

    def _read(self, scope: RereadScope) -> list[Listing]:
        client = self._reader.client
        return [client.list(self._reader.resource(view), scope.namespace, trim=view.trim) for view in scope.views]

    def _hand_over(self, scope: RereadScope, callbacks: list[Callback], future: "Future[list[Listing]]") -> None:
        self._post(partial(self._finish, scope, callbacks, future))

    def _finish(self, scope: RereadScope, callbacks: list[Callback], future: "Future[list[Listing]]") -> None:
        self._running.discard(scope)
        failure = None
        try:
            for view, listing in zip(scope.views, future.result(), strict=True):
                self._cache.replace(view, scope.namespace, map(view, listing.items), listing.resource_version)
        except KubeError as error:
            failure = error
        for callback in callbacks:
            callback(failure)
