"""Makes one attempt at one request, and knows whether any of it left this machine."""

import re
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlsplit

import urllib3

from kubectl_kruise import __version__
from kubectl_kruise.kube.clock import ServerClock, elapsed
from kubectl_kruise.kube.connection import Connection, Impersonation
from kubectl_kruise.kube.credentials import Credential, Credentials
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.kube.network_faults import NETWORK_ERRORS, NetworkFault
from kubectl_kruise.kube.pool import open_pool

# The server names the field manager after the part before the slash.
USER_AGENT = f"kubectl-kruise/{__version__}"
_CONNECT_TIMEOUT = 10.0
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

    @property
    def is_write(self) -> bool:
        return self.method not in ("GET", "HEAD")


@dataclass(slots=True)
class _Attempt:
    request: Request
    sent_at: float | None = None


def _reporting_sends(connection_class: Any) -> Any:
    """urllib3's errors do not tell whether a request went out (behind a proxy, a lost reply reads as a failure to
    connect), so the connection itself says so."""

    class Reporting(connection_class):  # type: ignore[misc]
        def request(self, *args: Any, **kwargs: Any) -> None:
            attempt: _Attempt = _this_thread.attempt
            if self.sock is None:
                self.connect()
            if attempt.request.before_sending:
                attempt.request.before_sending(self.sock)
            attempt.sent_at = elapsed()
            super().request(*args, **kwargs)

    return Reporting


class Transport:
    """Thread-safe. Holds the pool, and what all requests share: credentials, headers and the server's clock."""

    def __init__(self, connection: Connection, pool_size: int, on_warning: Callable[[str], None] | None) -> None:
        self.server = connection.endpoint.server
        self.clock = ServerClock()
        self.credentials = Credentials(connection.identity, connection.endpoint)
        self._endpoint = connection.endpoint
        self._pool_size = pool_size
        self._on_warning = on_warning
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
                preload_content=not request.streamed,
            )
            if request.streamed and reply.status != 200:
                reply.read(cache_content=True)
        except NETWORK_ERRORS as error:
            raise NetworkFault(error, sent=attempt.sent_at is not None) from None
        # A 5xx is often a gateway's, which has a clock of its own.
        if reply.status < 500 and attempt.sent_at is not None:
            self.clock.observe(reply.headers.get("Date", ""), attempt.sent_at, elapsed())
            if not self._is_undated and self.clock.now() is None:
                self._is_undated = True
                if self._on_warning:
                    self._on_warning("the API server sends no Date header, so ages rest on this machine's clock")
        if self._on_warning and "Warning" in reply.headers:
            for text in _WARNING.findall(reply.headers["Warning"]):
                self._on_warning(re.sub(r"\\(.)", r"\1", text))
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
                pool.ConnectionCls = _reporting_sends(pool.ConnectionCls)
                if pool.proxy and self.server.startswith("http:"):
                    self._prefix = self.server
                self._pool, self._pool_certificate = pool, credential.certificate
            return self._pool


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
