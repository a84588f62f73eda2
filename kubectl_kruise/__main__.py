"""The `kubectl-kruise` process: its streams, its signals and its exit status."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
from contextlib import ExitStack, suppress
from typing import Any, NoReturn

# As a shell reports a death by SIGINT and by SIGPIPE.
_INTERRUPTED, _BROKEN_PIPE = 130, 141
_STDOUT, _STDERR = 1, 2
# Ready as bytes, since by then there may be no memory to make them.
_OUT_OF_MEMORY = b"error: out of memory; allow it more, or work on one namespace or workload at a time\n"
# What the loader and the thread library say when they get no memory, and Python when it loses the MemoryError.
_NO_MEMORY_WORDS = (
    *("failed to map segment", "cannot map zero-fill", "Cannot allocate memory", "can't start new thread"),
    *("returned NULL without setting an exception", "error return without exception set"),
)
# Closing it takes the progress line off the terminal for good.
_progress = ExitStack()


def main() -> NoReturn:
    if sys.stdout is None:
        # Nothing could be seen, and the next file or connection would take its place.
        sys.exit("error: standard output is closed; to discard the output, send it to /dev/null")
    outcome: list[int] = []
    # The first to be registered is the last to run.
    atexit.register(_end_at_once, outcome)
    # Imports make many objects and no garbage, and at the default threshold Python would search them again and again.
    gc.set_threshold(20_000)
    try:
        _prepare_streams()
        sys.excepthook = _report_uncaught
        threading.excepthook = lambda hook: _report_uncaught(hook.exc_type, hook.exc_value, hook.exc_traceback)
        # Unwinding runs the clean-up that dying of the signal would skip.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))

        from kubectl_kruise.cli.main import run

        with _progress:
            status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except BrokenPipeError:
        status = _BROKEN_PIPE
    except SystemExit as stop:
        if not isinstance(stop.code, int):
            raise
        status = stop.code
    _drop_unwritable_output()
    # Otherwise Python searches every module for cycles on its way out, which a short command would feel.
    gc.freeze()
    outcome.append(status)
    sys.exit(status)


def _end_at_once(outcome: list[int]) -> None:
    """OpenSSL frees its tables as a process exits, and a thread that is still connecting would crash on them."""
    if outcome and threading.active_count() > 1:
        _drop_unwritable_output()
        os._exit(outcome[0])


def _prepare_streams() -> None:
    if sys.stderr and sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        from kubectl_kruise.cli.progress import ErasingFile, WaitingLine

        line = WaitingLine()
        sys.stdout = _text_stream(ErasingFile(_STDOUT, line), sys.stdout.encoding)
        sys.stderr = _text_stream(ErasingFile(_STDERR, line), sys.stderr.encoding)
        _progress.callback(line.stop)
        line.start()
        return
    sys.stdout = _text_stream(io.FileIO(_STDOUT, "w", closefd=False), sys.stdout.encoding)
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(errors="backslashreplace")


def _text_stream(file: io.FileIO, encoding: str) -> io.TextIOWrapper:
    # Under PYTHONUNBUFFERED, Python takes a short write for a whole one. A buffer writes the rest, or fails.
    return io.TextIOWrapper(io.BufferedWriter(file), encoding, errors="backslashreplace", line_buffering=True)


def _report_uncaught(kind: type[BaseException], error: BaseException | None, trace: Any) -> None:
    """Without memory no thread can be relied on, so in whichever it runs out, the process ends."""
    cause = error
    while cause is not None:
        if isinstance(cause, MemoryError) or any(words in str(cause) for words in _NO_MEMORY_WORDS):
            with suppress(MemoryError):
                _progress.close()
            with suppress(OSError):
                os.write(_STDERR, _OUT_OF_MEMORY)
            os._exit(1)
        cause = cause.__cause__ or cause.__context__
    if error is not None and kind is not SystemExit:
        sys.__excepthook__(kind, error, trace)


def _drop_unwritable_output() -> None:
    """Python flushes once more as it exits, and would complain of what has been dealt with already."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            with suppress(OSError):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


if __name__ == "__main__":
    main()
