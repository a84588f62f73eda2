"""One watch for each upstream controller, begun when it is first needed or ahead of that."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from kubectl_kruise.controller.election.upstream_watch import UpstreamWatch
from kubectl_kruise.kube.background import start
from kubectl_kruise.kube.client import Client
from kubectl_kruise.model.upstream import UpstreamController


class Upstreams:
    """Used from one thread, but for `watching`."""

    def __init__(self, client: Client, *, assumes_no_manager: bool) -> None:
        # Called from any thread when an answer may have changed. Whoever asks for the answers sets it.
        self.on_turn: Callable[[], None] = lambda: None
        self.watching: dict[UpstreamController, UpstreamWatch] = {}
        self._new_watch = partial(UpstreamWatch, client, assumes_no_manager=assumes_no_manager)
        self._begun: dict[UpstreamController, Future[UpstreamWatch]] = {}

    def look_ahead(self, upstream: UpstreamController) -> None:
        """The first look takes several round trips, which can pass while other things are read."""
        if upstream not in self.watching and upstream not in self._begun:
            self._begun[upstream] = start(self._new_watch, upstream, self._turn)

    def of(self, upstream: UpstreamController) -> UpstreamWatch:
        """Raises KubeError if the first look fails, and takes another when asked again."""
        self.look_ahead(upstream)
        if upstream not in self.watching:
            self.watching[upstream] = self._begun.pop(upstream).result()
        return self.watching[upstream]

    def close(self) -> None:
        for watch in self.watching.values():
            watch.stop()
        for begun in self._begun.values():
            begun.add_done_callback(lambda done: None if done.exception() else done.result().stop())

    def _turn(self) -> None:
        self.on_turn()
