"""The record of a command that writes to the cluster. Once it is lost, the command must stop."""

import select
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import orjson

from kubectl_kruise.model.resources import Json


class ActionLog:
    """On stdout: lines of text, or with `form` one document whose `actions` are written as they happen."""

    def __init__(self, form: str | None = None) -> None:
        self.on_loss: Callable[[], None] = lambda: None
        self._form = form
        self._has_actions = False
        self._failure: OSError | None = None
        self._lock = threading.RLock()

    def is_intact(self) -> bool:
        """A pipe tells that its reader has gone even before the next line is written."""
        if not self._failure and _has_no_reader():
            self._lose(BrokenPipeError())
        return self._failure is None

    def line(self, text: str) -> None:
        self._write(f"{text}\n")

    def action(self, text: str, fields: Json, *, is_done: bool) -> None:
        """What was done and can no longer be recorded is named on stderr."""
        with self._lock:
            if self._form == "json":
                self._write((",\n" if self._has_actions else '{\n  "actions": [\n') + _json(fields, "    "))
            elif self._form:
                self._write(("" if self._has_actions else "actions:\n") + _yaml([fields]))
            else:
                self.line(text)
            self._has_actions = True
            if self._failure and is_done:
                with suppress(OSError):
                    print(f"Warning: done, but not recorded: {text}", file=sys.stderr, flush=True)

    @contextmanager
    def closed_by(self, other_fields: Callable[[], Json]) -> Iterator[None]:
        """Ends the document, even after an error if it has begun. Raises the OSError that lost the record, if any."""
        try:
            yield
        except BaseException:
            if self._has_actions:
                self._finish(other_fields())
            raise
        self._finish(other_fields())
        if self._failure:
            raise self._failure

    def _finish(self, fields: Json) -> None:
        rest = fields if self._has_actions else {"actions": [], **fields}
        if self._form == "json":
            self.line(f"\n  ],{_json(rest)[1:]}" if self._has_actions else _json(rest))
        elif self._form:
            self._write(_yaml(rest))

    def _write(self, text: str) -> None:
        with self._lock:
            if self._failure:
                return
            try:
                if self._form:
                    # Programs read it, so it is UTF-8 whatever the locale.
                    sys.stdout.buffer.write(text.encode())
                else:
                    sys.stdout.write(text)
                sys.stdout.flush()
            except OSError as error:
                self._lose(error)

    def _lose(self, failure: OSError) -> None:
        self._failure = failure
        self.on_loss()


def _has_no_reader() -> bool:
    poll = select.poll()
    with suppress(OSError):
        poll.register(sys.stdout, 0)
    return any(events & (select.POLLERR | select.POLLHUP) for _, events in poll.poll(0))


def _json(value: Json, margin: str = "") -> str:
    return margin + orjson.dumps(value, option=orjson.OPT_INDENT_2).decode().replace("\n", f"\n{margin}")


def _yaml(value: object) -> str:
    from kubectl_kruise.formats.manifests import dump_yaml

    return dump_yaml(value)
