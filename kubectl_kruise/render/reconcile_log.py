"""What `reconcile` prints: a line for each write and each wait, or one JSON document."""

import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from typing import TYPE_CHECKING

import orjson

from kubectl_kruise.common.text import printable
from kubectl_kruise.common.times import format_time
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.resources import Json
from kubectl_kruise.planner.actions import Action
from kubectl_kruise.planner.plan import Cause, Wait
from kubectl_kruise.render.record import ActionLog

if TYPE_CHECKING:
    from kubectl_kruise.kind_api.finding import Finding


def action_json(workload: Managed, action: Action) -> Json:
    write = {"verb": action.verb.value, "kind": action.resource.kind, "name": action.target.name}
    subresource = {"subresource": action.subresource} if action.subresource else {}
    return {**_subject(workload), **write, **subresource, "reason": action.reason}


def wait_json(workload: Managed, wait: Wait) -> Json:
    return {**_subject(workload), "reason": wait.reason, "hold": wait.cause.is_hold}


def _subject(workload: Managed) -> Json:
    return {"workload": str(workload), "namespace": workload.namespace}


class ReconcileLog:
    """Writes and waits go to stdout, and the rest to stderr.

    A run that `is_live` has no end to sum up at, so it tells of waits and failures as they come, with the time.
    """

    def __init__(self, *, is_live: bool, shows_namespace: bool, output: str = "text", log_format: str = "text") -> None:
        self.is_live = is_live
        self._shows_namespace = shows_namespace
        self._as_document = output == "json"
        self._as_json_lines = log_format == "json"
        self._record = ActionLog("json" if self._as_document else None)
        self._waits: list[Json] = []
        self._lock = threading.Lock()

    def recording(self, stop: Callable[[], None] = lambda: None) -> AbstractContextManager[None]:
        """Around the whole run. If stdout fails, `stop` is called at once, and the failure is raised at the end."""
        self._record.on_loss = stop
        return self._record.closed_by(lambda: {"waits": self._waits})

    def is_intact(self) -> bool:
        return self._record.is_intact()

    def done(self, workload: Managed, action: Action, *, is_planned: bool = False) -> None:
        # Status writes follow nearly every other, and would drown them.
        if self._as_document or is_planned or not (action.target is workload and action.subresource):
            text = f"{'would ' if is_planned else ''}{action.verb.value} {action.target}: {action.reason}"
            fields = action_json(workload, action)
            self._record.action(self._formatted("action", workload, text, fields), fields, is_done=not is_planned)

    def resting(self, workload: Managed, waits: Sequence[Wait]) -> None:
        if self.is_live:
            self.sum_up(workload, waits)

    def sum_up(self, workload: Managed, waits: Sequence[Wait], *, is_done: bool = True) -> None:
        if self._as_document:
            self._waits += [wait_json(workload, wait) for wait in waits]
            return
        for wait in waits:
            if wait.cause in (Cause.INVALID, Cause.REFUSED) and not self.is_live:
                # These come as errors.
                continue
            verdict = "holding" if wait.cause.is_hold else "left alone" if wait.cause is Cause.INVALID else "waiting"
            self._line("wait", workload, f"{verdict}: {wait.reason}", wait_json(workload, wait))
        if is_done and not waits:
            self._line("settled", workload, "settled")

    def failed(self, workload: Managed, message: str) -> None:
        if self.is_live:
            self._line("failure", workload, message, prefix="Warning: ")

    def standing_by(self, reason: str) -> None:
        if self.is_live:
            self.note(f"standing by: {reason}")

    def note(self, message: str) -> None:
        self._line("note", None, message, prefix="")

    def warning(self, message: str, workload: Managed | None = None) -> None:
        self._line("warning", workload, message, prefix="Warning: ")

    def error(self, message: str, workload: Managed | None = None) -> None:
        self._line("error", workload, message, prefix="error: ")

    def findings(self, findings: "Sequence[Finding]") -> None:
        from kubectl_kruise.render.findings import finding_json, findings_text

        if self._as_json_lines:
            for finding in findings:
                self._line("finding", None, finding.message, finding_json(finding), prefix="")
        elif findings:
            print(findings_text(findings), file=sys.stderr)

    def _line(
        self, event: str, workload: Managed | None, text: str, fields: Json | None = None, prefix: str | None = None
    ) -> None:
        """A line with a `prefix` is not data, and goes to stderr."""
        line = self._formatted(event, workload, text, fields, prefix or "")
        if prefix is None:
            self._record.line(line)
            return
        # The record is on stdout. A remark that cannot be made must not stop a write halfway.
        with self._lock, suppress(OSError):
            print(line, file=sys.stderr, flush=True)

    def _formatted(self, event: str, workload: Managed | None, text: str, fields: Json | None, prefix: str = "") -> str:
        if self._as_json_lines:
            about = _subject(workload) if workload else {}
            record = {"time": format_time(time.time()), "event": event, **about, **(fields or {}), "message": text}
            return orjson.dumps(record).decode()
        namespace = f"{workload.namespace} " if workload and self._shows_namespace else ""
        clock = time.strftime("%H:%M:%S ") if self.is_live and event != "error" else ""
        return printable(f"{clock}{prefix}{namespace}{f'{workload}: ' if workload else ''}{text}")
