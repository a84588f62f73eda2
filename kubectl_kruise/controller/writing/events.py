"""Records Events on workloads, off the path of the work itself. A burst becomes one Event, but each deleted PVC
has its own, since that may be the only trace of it.
"""

import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from kubectl_kruise.common.times import format_time
from kubectl_kruise.controller.election.leadership import NotTheWriter
from kubectl_kruise.controller.workers import Workers
from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.model.controller_events import DELETED_PVC, OWN_REPORTER, VOLUME_ANNOTATION
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import EVENTS, Json

_AT_ONCE = 16
_FLUSH_SECONDS = 2.0
_MOST_SINGLE_EVENTS = 5
_LONGEST_MESSAGE = 1000


class _Note(NamedTuple):
    workload: Managed
    message: str
    # By the monotonic clock.
    made_at: float
    pvc: PVC | None = None


class Recorder:
    """`writer_for` gives a client that may write for a workload, or raises NotTheWriter."""

    def __init__(self, writer_for: Callable[[Managed], Client]) -> None:
        self._writer_for = writer_for
        self._pending: dict[tuple[str, str, str], list[_Note]] = defaultdict(list)
        self._lost_pvcs: list[_Note] = []
        self._pvc_told_at = 0.0
        self._lock = threading.Lock()
        self._is_closed = False
        self._nudge = threading.Event()
        self._workers = Workers("event", _AT_ONCE)
        self._thread = threading.Thread(target=self._run, name="events", daemon=True)
        self._thread.start()

    def record(self, workload: Managed, reason: str, message: str, *, is_warning: bool = False) -> None:
        note = _Note(workload, message, time.monotonic())
        with self._lock:
            self._pending[workload.uid, "Warning" if is_warning else "Normal", reason].append(note)

    def record_lost_pvc(self, workload: Managed, pvc: PVC, why: str) -> None:
        with self._lock:
            self._lost_pvcs.append(_Note(workload, f"delete {pvc}: {why}", time.monotonic(), pvc))

    def flush_soon(self) -> None:
        self._nudge.set()

    def close(self, patience: float) -> None:
        self._is_closed = True
        self.flush_soon()
        self._thread.join(patience)
        # Those of PVCs are waited for as long as the server keeps taking them.
        while self._thread.is_alive() and time.monotonic() - self._pvc_told_at < patience:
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
            lost_pvcs, self._lost_pvcs = self._lost_pvcs, []
        sends = [partial(self._send, "Normal", DELETED_PVC, [note]) for note in lost_pvcs]
        sends += [partial(self._send, kind, reason, notes) for (_, kind, reason), notes in pending.items()]
        wait([*map(self._workers.submit, sends)])

    def _send(self, kind: str, reason: str, notes: list[_Note]) -> None:
        notes = [*{note.message: note for note in notes}.values()]
        if len(notes) > _MOST_SINGLE_EVENTS:
            notes = [notes[0]._replace(message=f"{notes[0].message}, and {len(notes) - 1} more like it")]
        with suppress(KubeError, NotTheWriter):
            client = self._writer_for(notes[-1].workload)
            for note in notes:
                happened_at = client.now() - (time.monotonic() - note.made_at)
                client.create(EVENTS, note.workload.namespace, _event(note, kind, reason, happened_at))
                if note.pvc:
                    self._pvc_told_at = time.monotonic()


def _event(note: _Note, kind: str, reason: str, happened_at: float) -> Json:
    workload = note.workload
    event: Json = {
        "metadata": {"name": f"{workload.name[:200].rstrip('.-')}.{secrets.token_hex(8)}"},
        "involvedObject": workload.reference() | {"namespace": workload.namespace},
        "type": kind,
        "reason": reason,
        "message": note.message[:_LONGEST_MESSAGE],
        "source": {"component": f"{workload.resource.kind.lower()}-controller"},
        "reportingComponent": OWN_REPORTER,
        "firstTimestamp": format_time(happened_at),
        "lastTimestamp": format_time(happened_at),
        "count": 1,
    }
    if pvc := note.pvc:
        event["related"] = pvc.reference() | {"namespace": pvc.namespace}
        event["metadata"]["annotations"] = {VOLUME_ANNOTATION: pvc.volume_name}
    return event
