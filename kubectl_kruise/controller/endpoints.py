"""The health and Prometheus endpoints, for a loop that nobody is watching."""

import socket
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from concurrent.futures import TimeoutError as NoAnswer
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

import prometheus_client as prometheus

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.controller.loop import Loop
from kubectl_kruise.controller.metrics import Metrics
from kubectl_kruise.controller.work import Work

_STATES = ("settled", "working", "invalid", "standing_by", "blind")
_PATIENCE_SECONDS = 8


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True

    def __init__(self, address: tuple[str, int]) -> None:
        self.address_family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        super().__init__(address, _QuietHandler)


class _QuietHandler(WSGIRequestHandler):
    timeout = 30

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Endpoints:
    """/healthz fails when the loop's thread does not answer, and /readyz also when it cannot see the cluster."""

    def __init__(self, address: tuple[str, int], loop: Loop, metrics: Metrics) -> None:
        self._loop = loop
        self._metrics = metrics
        self._exposition = prometheus.make_wsgi_app(metrics.registry)
        try:
            self._server = _Server(address)
        except OSError as error:
            message = f"cannot listen on {address[0]}:{address[1]}: {error.strerror}"
            raise UserError(message, remedy="give --listen another address") from error
        self._server.set_app(self._answer)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, name="endpoints", daemon=True).start()

    def _answer(self, request: dict[str, Any], start: Callable[..., Any]) -> Iterable[bytes]:
        def plain(status: str, text: str) -> list[bytes]:
            start(status, [("Content-Type", "text/plain; charset=utf-8")])
            return [f"{text}\n".encode()]

        path = request.get("PATH_INFO")
        if path not in ("/healthz", "/readyz", "/metrics"):
            return plain("404 Not Found", "there are /healthz, /readyz and /metrics")
        try:
            is_ready = self._ask_loop().result(_PATIENCE_SECONDS)
        except NoAnswer:
            return plain("503 Service Unavailable", "the loop does not answer")
        if path == "/metrics":
            page: Iterable[bytes] = self._exposition(request, start)
            return page
        if path == "/readyz" and not is_ready:
            return plain("503 Service Unavailable", "the cluster cannot be watched")
        return plain("200 OK", "ok")

    def _ask_loop(self) -> "Future[bool]":
        answer: Future[bool] = Future()

        def take_stock() -> None:
            states = Counter(map(_state, self._loop.work_list))
            for state in _STATES:
                self._metrics.workloads.labels(state).set(states[state])
            is_watching = any(self._loop.informers.of(kind).is_current for kind in self._loop.kinds)
            answer.set_result(is_watching and not states["blind"])

        self._loop.post(take_stock)
        return answer


def _state(work: Work) -> str:
    if work.blocker:
        return "standing_by" if work.blocker.is_from_controller else "blind"
    if work.plan and work.plan.invalid:
        return "invalid"
    return "settled" if work.plan and work.plan.is_settled else "working"
