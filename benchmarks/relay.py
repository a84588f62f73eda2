"""A relay on loopback that delays every byte as a distant network would, and counts round trips and bytes.

It passes TLS through unread. A round trip counts when it began after another had ended, so requests that are made side
by side count as one. The bandwidth is unlimited, and TCP's slow start is left out.
"""

import queue
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from kubectl_kruise.sandbox.credentials import LOOPBACK

DELAY = 0.15


@dataclass
class Traffic:
    round_trips: int = 0
    bytes_received: int = 0


class Relay:
    """Stands in front of `server` for one command."""

    def __init__(self, server: str, delay: float = DELAY) -> None:
        self.traffic = Traffic()
        self.delay = delay
        self.lock = threading.Lock()
        self._server = LOOPBACK, urlsplit(server).port
        self._listener = socket.create_server((LOOPBACK, 0), backlog=512)
        self.url = f"https://{LOOPBACK}:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                _Connection(self, self._listener.accept()[0], socket.create_connection(self._server))


class _Connection:
    def __init__(self, relay: Relay, client: socket.socket, server: socket.socket) -> None:
        self._relay, self._client = relay, client
        # The kernel has made TCP's handshake at once, so the first bytes wait for as long as it would have taken.
        self._established_at = time.monotonic() + relay.delay
        self._handshake = relay.traffic.round_trips + 1
        self._round_trip = self._handshake
        for source, target in ((client, server), (server, client)):
            source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            line: queue.SimpleQueue[tuple[float, int, bytes]] = queue.SimpleQueue()
            threading.Thread(target=self._take, args=(source, line), daemon=True).start()
            threading.Thread(target=self._deliver, args=(target, line), daemon=True).start()

    def _take(self, source: socket.socket, line: "queue.SimpleQueue[tuple[float, int, bytes]]") -> None:
        with suppress(OSError):
            while data := source.recv(1 << 18):
                if source is self._client:
                    self._round_trip = max(self._handshake, self._relay.traffic.round_trips) + 1
                line.put((self._arrival(), self._round_trip, data))
        line.put((self._arrival(), 0, b""))

    def _arrival(self) -> float:
        return max(time.monotonic(), self._established_at) + self._relay.delay / 2

    def _deliver(self, target: socket.socket, line: "queue.SimpleQueue[tuple[float, int, bytes]]") -> None:
        traffic = self._relay.traffic
        with suppress(OSError):
            while True:
                arrival, round_trip, data = line.get()
                time.sleep(max(0, arrival - time.monotonic()))
                if not data:
                    return target.shutdown(socket.SHUT_WR)
                if target is self._client:
                    with self._relay.lock:
                        traffic.round_trips = max(traffic.round_trips, round_trip)
                        traffic.bytes_received += len(data)
                target.sendall(data)
