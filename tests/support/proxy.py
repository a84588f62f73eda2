"""A loopback proxy that stands in front of the sandbox's API server, records requests and injects faults.

with FaultProxy(cluster.kubeconfig, tmp_path / "proxied") as proxy:
    proxy.rule = nth(2, DropReply(), lambda request: request.is_write)
    cluster.kruise("reconcile --once", kubeconfig=proxy.kubeconfig)
"""

import http.client
import itertools
import json
import secrets
import socket
import ssl
import tempfile
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from kubectl_kruise.kube.connection import ConnectionFlags
from kubectl_kruise.kube.kubeconfig import resolve

_REASONS = {401: "Unauthorized", 403: "Forbidden", 404: "NotFound", 409: "Conflict", 410: "Expired"}
_REASONS |= {429: "TooManyRequests", 500: "InternalError", 503: "ServiceUnavailable", 504: "Timeout"}
_NOT_FORWARDED = {"host", "connection", "content-length", "transfer-encoding"}


@dataclass
class Request:
    method: str
    path: str
    query: dict
    body: bytes
    headers: http.client.HTTPMessage
    status: int | None = None
    """What the API server answered; None if the request never reached it."""
    is_over: bool = False
    """The server has answered, or will never see it."""

    @property
    def is_write(self):
        return self.method not in ("GET", "HEAD")

    @property
    def is_watch(self):
        return self.query.get("watch") in ("true", "1")

    @property
    def json(self):
        return json.loads(self.body)


@dataclass(kw_only=True)
class Pass:
    """Forward it. `before` runs first; `after` runs once the server has answered, before the client hears."""

    before: Callable | None = None
    after: Callable | None = None
    applied: bool = True


@dataclass
class Answer(Pass):
    """Answer with a `Status` of this code, or with `body`. The server sees the request only if `applied`."""

    status: int
    message: str = "injected by the test"
    reason: str = ""
    retry_after: int | None = None
    body: bytes | None = None
    applied: bool = field(default=False, kw_only=True)


@dataclass
class DropReply(Pass):
    """Close the connection instead of answering, after the server has applied the request (unless not `applied`)."""


@dataclass
class Hang(Pass):
    """Say nothing until the client gives up."""

    applied: bool = field(default=False, kw_only=True)


def nth(number, action, matches=lambda request: True):
    """A rule: `action` for the matching request of this number, counting from 1."""
    count = itertools.count(1)
    return lambda request: action if matches(request) and next(count) == number else None


def _status(code, message, reason=""):
    reason = reason or _REASONS.get(code, "")
    return dict(kind="Status", apiVersion="v1", status="Failure", code=code, reason=reason, message=message)  # noqa: C408


class OpenWatch:
    """A watch that is being streamed, and the ways to end it."""

    def __init__(self, request, upstream):
        self.request = request
        self.ending = None
        self._upstream = upstream

    def cut(self):
        """Break the connection."""
        self._end("cut")

    def expire(self):
        """Send the 410 event that a server sends when the version is too old."""
        self._end("expire")

    def leave_half_open(self):
        """Send nothing more, ever, and keep the connection."""
        self._end("half-open")

    def _end(self, ending):
        self.ending = self.ending or ending
        with suppress(OSError):
            socket.socket.shutdown(self._upstream, socket.SHUT_RDWR)


class FaultProxy:
    """Acts as the user of `upstream_kubeconfig`, for whoever holds the kubeconfig that it writes.

    `rule(request)` returns an action, or None to pass; it is called for one request at a time, in the order of
    `requests`. `event_rule(request, event)` is called for each watch event, and drops it by returning False.
    An exception in a rule or a callback is raised again when the proxy closes.
    """

    def __init__(self, upstream_kubeconfig, kubeconfig):
        self.requests = []
        self.rule = lambda request: None
        self.event_rule = None
        self.event_delay = 0.0
        self.kubeconfig = Path(kubeconfig)
        self._upstream = resolve(ConnectionFlags(kubeconfig=str(upstream_kubeconfig)))
        self._tls = _tls_context(self._upstream)
        self._lock = threading.RLock()
        self._watches, self._connections, self._failures = [], set(), []
        self._closed, self._flowing = threading.Event(), threading.Event()
        self._flowing.set()
        # Clients send no credentials over plain HTTP, so a secret path keeps other local users out.
        self._prefix = f"/{secrets.token_hex(8)}"
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.proxy = self
        self.url = f"http://127.0.0.1:{self._server.server_port}{self._prefix}"
        context = {"cluster": "proxy", "namespace": self._upstream.namespace}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "proxy",
            "clusters": [{"name": "proxy", "cluster": {"server": self.url}}],
            "contexts": [{"name": "proxy", "context": context}],
        }
        self.kubeconfig.touch(mode=0o600)
        self.kubeconfig.write_text(json.dumps(config))
        threading.Thread(target=self._server.serve_forever, args=(0.1,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        self._closed.set()
        self._flowing.set()
        self._server.shutdown()
        self._server.server_close()
        for watch in self.watches():
            watch.cut()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        if self._failures:
            raise self._failures.pop(0)

    @property
    def writes(self):
        return [request for request in list(self.requests) if request.is_write]

    def watches(self, plural=""):
        """The watches now streaming: all, or those on one resource."""
        return [each for each in list(self._watches) if not each.ending and each.request.path.endswith(plural)]

    def hold_events(self):
        """Keep every watch event back, so that caches go stale, until `release_events`."""
        self._flowing.clear()

    def release_events(self):
        self._flowing.set()

    def _call(self, function, *arguments):
        try:
            return function and function(*arguments)
        except BaseException as failure:
            self._failures.append(failure)
            return None


def _tls_context(upstream):
    context = ssl.create_default_context(cadata=upstream.endpoint.authority.decode())
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if upstream.identity.certificate:
        with tempfile.NamedTemporaryFile() as file:
            file.write(upstream.identity.certificate + b"\n" + upstream.identity.key)
            file.flush()
            context.load_cert_chain(file.name)
    return context


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.proxy = proxy = self.server.proxy
        self.upstream = http.client.HTTPSConnection(
            urlsplit(proxy._upstream.endpoint.server).netloc, context=proxy._tls
        )
        proxy._connections.add(self.connection)
        # Either side may vanish at any moment; the other then sees its connection close.
        with closing(self.upstream), suppress(OSError, http.client.HTTPException):
            super().handle()
        proxy._connections.discard(self.connection)

    def log_message(self, *arguments):
        pass

    def relay(self):
        proxy = self.proxy
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if not self.path.startswith(proxy._prefix) or len(body) < length:
            self.send_error(400)
            return
        target = self.path.removeprefix(proxy._prefix)
        url = urlsplit(target)
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), body, self.headers)
        with proxy._lock:
            proxy.requests.append(request)
            action = proxy._call(proxy.rule, request) or Pass()
        proxy._call(action.before)
        try:
            reply = self._forward(request, target) if action.applied else None
        finally:
            request.is_over = True
        streams = request.is_watch and request.status == 200
        content = reply.read() if reply and not streams else b""
        proxy._call(action.after)
        self.close_connection |= streams
        if isinstance(action, Answer):
            self._answer(action)
        elif isinstance(action, Hang):
            self._stay_silent()
        elif isinstance(action, DropReply) or reply is None:
            self.close_connection = True
        elif streams:
            self._stream(request, reply)
        else:
            self._send(reply.status, [*reply.getheaders()], content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay  # noqa: N815

    def _forward(self, request, target):
        self.upstream.putrequest(request.method, target, skip_accept_encoding=True)
        for name, value in request.headers.items():
            if name.lower() not in _NOT_FORWARDED and not (request.is_watch and name.lower() == "accept-encoding"):
                self.upstream.putheader(name, value)
        if token := self.proxy._upstream.identity.token:
            self.upstream.putheader("Authorization", f"Bearer {token}")
        self.upstream.putheader("Content-Length", len(request.body))
        self.upstream.endheaders(request.body)
        self.upstream_socket = self.upstream.sock
        reply = self.upstream.getresponse()
        request.status = reply.status
        return reply

    def _send(self, status, headers, content=None):
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() not in _NOT_FORWARDED:
                self.send_header(name, value)
        self.send_header(*(("Transfer-Encoding", "chunked") if content is None else ("Content-Length", len(content))))
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(content or b"")

    def _answer(self, answer):
        headers = [("Content-Type", "application/json")]
        if answer.retry_after is not None:
            headers.append(("Retry-After", answer.retry_after))
        status = json.dumps(_status(answer.status, answer.message, answer.reason)).encode()
        self._send(answer.status, headers, status if answer.body is None else answer.body)

    def _stay_silent(self):
        self.close_connection = True
        self.rfile.read()

    def _stream(self, request, reply):
        proxy, watch = self.proxy, OpenWatch(request, self.upstream_socket)
        self._send(200, reply.getheaders())
        proxy._watches.append(watch)
        try:
            with suppress(http.client.HTTPException):
                while (line := reply.readline()).endswith(b"\n"):
                    proxy._closed.wait(proxy.event_delay)
                    while not proxy._flowing.wait(0.1) and not watch.ending:
                        pass
                    if watch.ending:
                        break
                    if not proxy.event_rule or proxy._call(proxy.event_rule, request, json.loads(line)) is not False:
                        self._chunk(line)
        except OSError:
            if not watch.ending:
                raise
        finally:
            proxy._watches.remove(watch)
        if watch.ending == "half-open":
            self._stay_silent()
        elif watch.ending != "cut":
            if watch.ending == "expire":
                event = {"type": "ERROR", "object": _status(410, "too old resource version")}
                self._chunk(json.dumps(event).encode() + b"\n")
            self._chunk(b"")

    def _chunk(self, data):
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
