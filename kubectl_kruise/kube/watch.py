"""Follows one collection for as long as it is wanted: list, watch from there, and list again when that expires."""

import random
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import orjson

from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import ApiError, Expired, KubeError, Unreachable
from kubectl_kruise.kube.network_faults import NETWORK_ERRORS, NetworkFault
from kubectl_kruise.kube.refusals import refusal
from kubectl_kruise.kube.retries import backoff
from kubectl_kruise.kube.stored_versions import ConversionFailed
from kubectl_kruise.model.resources import Json, Resource

# A watch that ends sooner than this counts as a failure, so that a server which hangs up at once is not hammered.
_HEALTHY_AFTER = 1.0
# The server serves no watch on a kind while one of its objects cannot be converted, so lists take its place.
_BETWEEN_LISTS = 1.0


@dataclass(frozen=True, slots=True)
class Listed:
    """The whole collection; it replaces everything known before."""

    items: list[Json]
    resource_version: str


@dataclass(frozen=True, slots=True)
class Changed:
    item: Json


@dataclass(frozen=True, slots=True)
class Deleted:
    item: Json


@dataclass(frozen=True, slots=True)
class Broken:
    """What is known may be out of date until `Resumed`. Sent for each failed attempt."""

    error: KubeError


@dataclass(frozen=True, slots=True)
class Resumed:
    """The watch is open again, and what was missed is on its way."""


WatchEvent = Listed | Changed | Deleted | Broken | Resumed


class _Stopped(Exception):
    pass


class Watch:
    """Calls `sink` in order, from one thread of its own.

    The server is asked to end each watch within `window` seconds. Silence for much longer than that can only be a dead
    connection, so `window` bounds how long one goes unnoticed. With `lists_after_break`, all that was missed comes
    ahead of `Resumed`. `locate` gives the resource's version, where that could not be looked up beforehand.
    """

    def __init__(
        self,
        client: Client,
        resource: Resource,
        namespace: str | None,
        sink: Callable[[WatchEvent], None],
        *,
        selector: str = "",
        field_selector: str = "",
        trim: Callable[[Json], Json] | None = None,
        window: int = 60,
        lists_after_break: bool = False,
        locate: Callable[[], Resource] | None = None,
    ) -> None:
        self._client = client
        self._resource = resource
        self._namespace = namespace
        self._sink = sink
        self._selector = selector
        self._field_selector = field_selector
        self._trim = trim
        self._window = window
        self._lists_after_break = lists_after_break
        self._locate = locate
        self._version = ""
        self._is_broken = False
        self._stopped = threading.Event()
        self._socket_lock = threading.Lock()
        self._socket: socket.socket | None = None
        self._thread = threading.Thread(target=self._run, name=f"watch {resource.plural}", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Returns at once. At most the event that is being delivered still reaches the sink."""
        self._stopped.set()
        with self._socket_lock, suppress(OSError):
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)

    def _run(self) -> None:
        failures = 0
        with suppress(_Stopped):
            while not self._stopped.is_set():
                if self._attempt():
                    failures = 0
                else:
                    self._stopped.wait(backoff(failures, first=0.1, longest=10))
                    failures += 1

    def _attempt(self) -> bool:
        """One watch, after a list if need be. False asks for a pause before the next."""
        is_resuming = bool(self._version)
        try:
            began = time.monotonic()
            if not is_resuming and not self._list():
                return self._list_again_soon(time.monotonic() - began)
            listing_took, began = time.monotonic() - began, time.monotonic()
            try:
                self._follow()
            except ApiError as error:
                if self._resource.is_built_in or not _is_unwatchable(error):
                    raise
                if is_resuming:
                    self._version = ""
                    return True
                return self._list_again_soon(listing_took)
            return time.monotonic() - began >= _HEALTHY_AFTER
        except _Stopped:
            raise
        except KubeError as error:
            if self._version and _needs_new_list(error):
                self._version = ""
                # Nobody has been told of a break, so the list must not wait out the pauses of an earlier outage.
                return is_resuming
            self._report(error)
        except MemoryError:
            raise
        except Exception as error:
            # A thread that died here would leave its owner trusting a frozen cache.
            self._version = ""
            self._report(KubeError(f"cannot follow {self._resource.full_name}: {type(error).__name__}: {error}"))
        return False

    def _list_again_soon(self, listing_took: float) -> bool:
        self._version = ""
        self._resume()
        self._stopped.wait(max(_BETWEEN_LISTS, 2 * listing_took))
        return True

    def _resume(self) -> None:
        if self._is_broken:
            self._is_broken = False
            self._emit(Resumed())

    def _list(self) -> bool:
        """False if some object could not be converted."""
        if self._locate:
            self._resource = self._locate()
        items, version = self._client.list(
            self._resource,
            self._namespace,
            selector=self._selector,
            field_selector=self._field_selector,
            trim=self._trim,
        )
        is_converted = all(item.get("apiVersion") in (None, self._resource.api_version) for item in items)
        self._emit(Listed(items, version))
        self._version = version
        return is_converted

    def _follow(self) -> None:
        seconds = random.randint(self._window - self._window // 4, self._window)
        query: dict[str, str | int] = {
            "resourceVersion": self._version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": seconds,
            "labelSelector": self._selector,
            "fieldSelector": self._field_selector,
        }
        reply = None
        try:
            reply = self._client.open_watch(
                self._resource, self._namespace, query, timeout=seconds + min(seconds, 10), on_socket=self._hold
            )
            self._resume()
            for line in _lines(reply.stream(None) if reply.chunked else iter(reply.read1, b"")):
                self._handle(orjson.loads(line))
        except NETWORK_ERRORS as error:
            fault = NetworkFault(error, sent=True)
            message = f"the watch on {self._resource.full_name} was lost: {fault.cause}"
            raise Unreachable(message, remedy=fault.remedy) from None
        finally:
            self._let_go()
            if reply is not None:
                reply.close()
                reply.release_conn()

    def _hold(self, connection: socket.socket) -> None:
        """Keep a handle by which `stop` can wake the reader, without touching its TLS state."""
        self._let_go()
        with self._socket_lock:
            if self._stopped.is_set():
                raise _Stopped
            self._socket = socket.socket(fileno=socket.dup(connection.fileno()))
            # Both handles share one blocking mode, which a new socket object may reset.
            self._socket.setblocking(False)

    def _let_go(self) -> None:
        with self._socket_lock:
            if self._socket:
                self._socket.close()
                self._socket = None

    def _handle(self, event: Json) -> None:
        kind, item = event["type"], event["object"]
        if kind == "ERROR":
            action = f"watch {self._resource.full_name}"
            raise refusal(int(item.get("code", 500)), item, action, server=self._client.server)
        if kind not in ("ADDED", "MODIFIED", "DELETED", "BOOKMARK"):
            return
        version = item["metadata"]["resourceVersion"]
        if kind != "BOOKMARK":
            item = self._trim(item) if self._trim else item
            self._emit(Deleted(item) if kind == "DELETED" else Changed(item))
        self._version = version

    def _report(self, error: KubeError) -> None:
        self._is_broken = True
        if self._lists_after_break:
            self._version = ""
        self._emit(Broken(error))

    def _emit(self, event: WatchEvent) -> None:
        if self._stopped.is_set():
            raise _Stopped
        self._sink(event)


def _needs_new_list(error: KubeError) -> bool:
    """Our version is too old for the server or, after its storage was restored, too new."""
    too_new = isinstance(error, ApiError) and "Too large resource version" in error.server_message
    return too_new or isinstance(error, Expired)


def _is_unwatchable(error: ApiError) -> bool:
    """The object that fails may be in another namespace. Older servers do not say why their cache cannot fill."""
    return isinstance(error, ConversionFailed) or "storage is (re)initializing" in error.server_message


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Chunks are not lines. An unfinished last line is dropped; the next watch sends that event again."""
    tail = b""
    for chunk in chunks:
        *lines, tail = (tail + chunk).split(b"\n")
        yield from filter(bytes.strip, lines)
