"""Records Events on workloads, off the path of the work itself. A burst becomes one Event, and a loss is harmless."""

import secrets
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from functools import partial

from kubectl_kruise.common.times import format_time
from kubectl_kruise.controller.election.leadership import NotTheWriter
from kubectl_kruise.controller.workers import Workers
from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.resources import EVENTS, Json

_AT_ONCE = 16
_FLUSH_SECONDS = 2.0
_MOST_SINGLE_EVENTS = 5
_LONGEST_MESSAGE = 1000


class Recorder:
    """`writer_for` gives a client that may write for a workload, or raises NotTheWriter."""

    def __init__(self, writer_for: Callable[[Managed], Client]) -> None:
        self._writer_for = writer_for
        self._pending: dict[tuple[str, str, str], list[tuple[Managed, str]]] = defaultdict(list)
        self._lock = threading.Lock()
        self._is_closed = False
        self._nudge = threading.Event()
        self._workers = Workers("event", _AT_ONCE)
        self._thread = threading.Thread(target=self._run, name="events", daemon=True)
        self._thread.start()

    def record(self, workload: Managed, reason: str, message: str, *, is_warning: bool = False) -> None:
        with self._lock:
            self._pending[workload.uid, "Warning" if is_warning else "Normal", reason].append((workload, message))

    def flush_soon(self) -> None:
        self._nudge.set()

    def close(self, patience: float) -> None:
        self._is_closed = True
        self.flush_soon()
        self._thread.join(patience)

    def _run(self) -> None:
        is_last = False
        while not is_last:
            self._nudge.wait(_FLUSH_SECONDS)
            self._nudge.clear()
            is_last = self._is_closed
            self._flush()

    def _flush(self) -> None:
        with self._lock:
            pending, self._pending = self._pending, defaultdict(list)
        sends = [partial(self._send, kind, reason, entries) for (_, kind, reason), entries in pending.items()]
        wait([*map(self._workers.submit, sends)])

    def _send(self, kind: str, reason: str, entries: list[tuple[Managed, str]]) -> None:
        workload, messages = entries[-1][0], list(dict.fromkeys(message for _, message in entries))
        if len(messages) > _MOST_SINGLE_EVENTS:
            messages = [f"{messages[0]}, and {len(messages) - 1} more like it"]
        with suppress(KubeError, NotTheWriter):
            client = self._writer_for(workload)
            for message in messages:
                client.create(EVENTS, workload.namespace, _event(workload, kind, reason, message, client.now()))


def _event(workload: Managed, kind: str, reason: str, message: str, now: float) -> Json:
    return {
        "metadata": {"name": f"{workload.name[:200].rstrip('.-')}.{secrets.token_hex(8)}"},
        "involvedObject": workload.reference() | {"namespace": workload.namespace},
        "type": kind,
        "reason": reason,
        "message": message[:_LONGEST_MESSAGE],
        "source": {"component": f"{workload.resource.kind.lower()}-controller"},
        "reportingComponent": "kubectl-kruise",
        "firstTimestamp": format_time(now),
        "lastTimestamp": format_time(now),
        "count": 1,
    }
