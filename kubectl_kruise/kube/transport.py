"""Makes one attempt at one request, and knows whether any of it left this machine."""

import io
import re
import socket
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlsplit

import urllib3

from kubectl_kruise import __version__
from kubectl_kruise.kube.background import start
from kubectl_kruise.kube.clock import ServerClock, elapsed
from kubectl_kruise.kube.connection import Connection, Impersonation
from kubectl_kruise.kube.credentials import Credential, Credentials
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.kube.network_faults import NETWORK_ERRORS, NetworkFault
from kubectl_kruise.kube.pool import open_pool

# The server names the field manager after the part before the slash.
USER_AGENT = f"kubectl-kruise/{__version__}"
_CONNECT_TIMEOUT = 10.0
# A server that takes longer than this to connect to is far away, even if its address is a tunnel on loopback.
_NEAR_SECONDS = 0.04
_FIRST_BYTES = 1024
_WARNING = re.compile(r'299 \S+ "((?:[^"\\]|\\.)*)"')
_this_thread = threading.local()


@dataclass(slots=True)
class Request:
    method: str
    target: str
    action: str
    """What the request is for, to follow "cannot" in an error."""
    body: bytes | None = None
    headers: dict[str, str] | None = None
    streamed: bool = False
    before_sending: Callable[[socket.socket], None] | None = None
    """Called on every attempt once the connection is up, as the last step before the first byte. May raise."""
    on_first_bytes: Callable[[bytes], None] | None = None
    """Called with the beginning of a successful reply, while the rest is on its way."""
    on_warning: Callable[[str], None] | None = None
    """Takes the server's warnings, in place of the transport's own function."""

    @property
    def is_write(self) -> bool:
        return self.method not in ("GET", "HEAD")


@dataclass(slots=True)
class _Attempt:
    request: Request
    sent_at: float | None = None


def _reporting_sends(connection_class: Any, has_connected: threading.Event) -> Any:
    """urllib3's errors do not tell whether a request went out (behind a proxy, a lost reply reads as a failure to
    connect), so the connection itself says so."""

    class Reporting(connection_class):  # type: ignore[misc]
        is_spare = False

        @property
        def is_connected(self) -> bool:
            """urllib3 takes any bytes on an idle connection for its end, but a new one is sent a TLS session ticket."""
            if self.is_spare and isinstance(self.sock, ssl.SSLSocket):
                self.sock.setblocking(False)
                try:
                    self.sock.recv(1)
                except OSError as error:
                    return isinstance(error, ssl.SSLWantReadError)
                return False
            return bool(super().is_connected)

        def request(self, *args: Any, **kwargs: Any) -> None:
            attempt: _Attempt = _this_thread.attempt
            if self.sock is None:
                self.connect()
            self.is_spare = False
            has_connected.set()
            if attempt.request.before_sending:
                attempt.request.before_sending(self.sock)
            attempt.sent_at = elapsed()
            super().request(*args, **kwargs)

    return Reporting


def _open_spares(pool: Any, wanted: int, has_connected: threading.Event) -> None:
    """A new connection costs two round trips, which the first request must wait for anyway. Later ones need not."""

    def connect(connection: Any) -> None:
        connection.timeout = _CONNECT_TIMEOUT
        with suppress(*NETWORK_ERRORS):
            if connection.sock is None:
                connection.is_spare = True
                pool._prepare_proxy(connection) if pool.proxy and pool.scheme == "https" else connection.connect()
            pool._put_conn(connection)

    if not has_connected.wait(_NEAR_SECONDS):
        in_use = pool.pool.maxsize - pool.pool.qsize()
        # urllib3 has no public way to open a connection without a request.
        for connection in [pool._get_conn() for _ in range(min(wanted, pool.pool.maxsize) - in_use)]:
            start(connect, connection)


class Transport:
    """Thread-safe. Holds the pool, and what all requests share: credentials, headers and the server's clock."""

    def __init__(
        self, connection: Connection, pool_size: int, opens_ahead: int, on_warning: Callable[[str], None] | None
    ) -> None:
        self.server = connection.endpoint.server
        self.clock = ServerClock()
        self.credentials = Credentials(connection.identity, connection.endpoint)
        self._endpoint = connection.endpoint
        self._pool_size, self._opens_ahead = pool_size, opens_ahead
        self.warn = on_warning or (lambda text: None)
        self._headers = {"Accept": "application/json", "User-Agent": USER_AGENT}
        self._impersonation = _impersonation_headers(connection.impersonation)
        self._lock = threading.Lock()
        self._pool: urllib3.HTTPConnectionPool | None = None
        self._pool_certificate = b""
        self._prefix = urlsplit(self.server).path
        self._is_undated = False

    def now(self) -> float | None:
        """The server's time, or this machine's if its replies carry none. None before the first reply."""
        told = self.clock.now()
        return time.time() if told is None and self._is_undated else told

    def send(self, request: Request, credential: Credential, timeout: float) -> urllib3.BaseHTTPResponse:
        """Any HTTP status is a reply. Raises NetworkFault when there is none."""
        pool = self._pool_for(credential)
        headers: Any = self._headers | (request.headers or {})
        if credential.authorization:
            headers["Authorization"] = credential.authorization
        if self._impersonation:
            headers = self._impersonation | headers
        attempt = _this_thread.attempt = _Attempt(request)
        try:
            reply = pool.urlopen(
                request.method,
                self._prefix + request.target,
                body=request.body,
                headers=headers,
                retries=False,
                redirect=False,
                assert_same_host=False,
                timeout=urllib3.Timeout(connect=min(timeout, _CONNECT_TIMEOUT), read=timeout),
                preload_content=not (request.streamed or request.on_first_bytes),
            )
            if (request.streamed or request.on_first_bytes) and reply.status != 200:
                reply.read(cache_content=True)
            elif request.on_first_bytes:
                reply = _read_in_two_parts(reply, request.on_first_bytes)
        except NETWORK_ERRORS as error:
            raise NetworkFault(error, sent=attempt.sent_at is not None) from None
        # A 5xx is often a gateway's, which has a clock of its own.
        if reply.status < 500 and attempt.sent_at is not None:
            self.clock.observe(reply.headers.get("Date", ""), attempt.sent_at, elapsed())
            if not self._is_undated and self.clock.now() is None:
                self._is_undated = True
                self.warn("the API server sends no Date header, so ages rest on this machine's clock")
        if "Warning" in reply.headers:
            for text in _WARNING.findall(reply.headers["Warning"]):
                (request.on_warning or self.warn)(re.sub(r"\\(.)", r"\1", text))
        return reply

    def close(self) -> None:
        with self._lock:
            pool, self._pool = self._pool, None
        if pool:
            pool.close()

    def _pool_for(self, credential: Credential) -> urllib3.HTTPConnectionPool:
        with self._lock:
            # A certificate belongs to the connection, so a new one needs a new pool. The old one ends with its users.
            if self._pool is None or credential.certificate != self._pool_certificate:
                pool = open_pool(self._endpoint, credential, self._pool_size)
                has_connected = threading.Event()
                pool.ConnectionCls = _reporting_sends(pool.ConnectionCls, has_connected)
                if self._opens_ahead:
                    start(_open_spares, pool, self._opens_ahead, has_connected)
                if pool.proxy and self.server.startswith("http:"):
                    self._prefix = self.server
                self._pool, self._pool_certificate = pool, credential.certificate
            return self._pool


def _read_in_two_parts(
    reply: urllib3.BaseHTTPResponse, on_first_bytes: Callable[[bytes], None]
) -> urllib3.BaseHTTPResponse:
    first = reply.read(_FIRST_BYTES)
    on_first_bytes(first)
    # After a read with a size, one without loses bytes in older versions of urllib3.
    body = b"".join([first, *iter(lambda: reply.read(1024**2), b"")])
    whole = urllib3.HTTPResponse(io.BytesIO(body), status=reply.status)
    whole.headers = reply.headers
    return whole


def _impersonation_headers(wanted: Impersonation) -> urllib3.HTTPHeaderDict:
    headers = urllib3.HTTPHeaderDict()
    for name, value in (
        ("User", wanted.user),
        ("Uid", wanted.uid),
        *(("Group", group) for group in wanted.groups),
        *((f"Extra-{quote(key, safe='', errors='replace')}", value) for key, value in wanted.extra),
    ):
        if not value.isprintable():
            raise KubeError("a name to impersonate holds a control character", remedy="check --as and --as-group")
        if value:
            # Headers go out as Latin-1, and the server reads them as UTF-8.
            headers.add(f"Impersonate-{name}", value.encode().decode("latin-1"))
    return headers
