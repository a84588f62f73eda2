"""The line on a terminal that says what a slow command is doing.

No command has to ask for it. The process counts as busy while it uses the processor or an activity is under way, so
one that waits for a watch, a timer or its user shows nothing.
"""

import io
import os
import threading
import time
from contextlib import suppress
from typing import Any

from kubectl_kruise.common.activity import ACTIVITIES
from kubectl_kruise.common.text import printable

_STDERR = 2
_PATIENCE_SECONDS = 2
_TICK_SECONDS = 0.1
# A shorter rest, as between two requests, is part of the same work.
_REST_SECONDS = 0.5
# Less than a busy process gets even of a crowded machine.
_BUSY_SHARE = 0.02
_ERASE = b"\r\x1b[K"
_SPINNER = "|/-\\"


class WaitingLine:
    def __init__(self) -> None:
        # Reentrant, since a signal's handler may print.
        self.lock = threading.RLock()
        self._busy_since = time.monotonic()
        self._is_shown = self._is_stopped = False
        # A prompt or a live screen leaves the cursor in a line that is not ours to erase.
        self._is_line_taken = False

    def start(self) -> None:
        ACTIVITIES.clear_terminal = self.erase
        threading.Thread(target=self._run, name="progress", daemon=True).start()

    def stop(self) -> None:
        self._is_stopped = True
        self.erase()

    def erase(self) -> None:
        """It comes back after two more seconds of work."""
        with self.lock:
            self._busy_since = time.monotonic()
            if self._is_shown:
                self._is_shown = False
                with suppress(OSError):
                    os.write(_STDERR, _ERASE)

    def note_output(self, written: bytes) -> None:
        self._is_line_taken = not written.endswith(b"\n")

    def _run(self) -> None:
        now, spent = time.monotonic(), _spent_by_others()
        busy_at, rest = now, 0.0
        while not self._is_stopped:
            time.sleep(_TICK_SECONDS)
            before, spent_before = now, spent
            now, spent = time.monotonic(), _spent_by_others()
            activity = ACTIVITIES.oldest
            if activity or spent - spent_before > _BUSY_SHARE * _TICK_SECONDS:
                # A tick can be late, and the processor may have been used only at its start.
                busy_at, rest = before, 0
            else:
                rest += now - before
            with self.lock:
                if rest > _REST_SECONDS or self._is_stopped or ACTIVITIES.is_terminal_lent:
                    self.erase()
                elif busy_at - self._busy_since >= _PATIENCE_SECONDS and not self._is_line_taken and _is_foreground():
                    self._draw(activity or "working", now - self._busy_since)

    def _draw(self, activity: str, seconds: float) -> None:
        line = f"{_SPINNER[int(seconds / _TICK_SECONDS) % len(_SPINNER)]} {int(seconds)}s {printable(activity)}"
        with suppress(OSError):
            # A line that wraps could not be erased.
            width = (os.get_terminal_size(_STDERR).columns or 80) - 1
            self._is_shown = True
            os.write(_STDERR, _ERASE + line.encode("ascii", "replace")[:width])


class ErasingFile(io.FileIO):
    """Standard output or error, beneath all buffers, so that whatever is written finds the line erased."""

    def __init__(self, descriptor: int, line: WaitingLine) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self._line = line
        self._is_terminal = self.isatty()

    def write(self, data: Any, /) -> int:
        with self._line.lock:
            self._line.erase()
            count = super().write(data)
            if count and self._is_terminal:
                self._line.note_output(bytes(data[count - 1 : count]))
            return count


def _spent_by_others() -> float:
    return time.process_time() - time.thread_time()


def _is_foreground() -> bool:
    """A job in the background would draw over the shell's prompt."""
    try:
        return os.tcgetpgrp(_STDERR) == os.getpgrp()
    except (OSError, AttributeError):
        # The terminal has no job control over us.
        return True
