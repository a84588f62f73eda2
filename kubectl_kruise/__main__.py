"""The `kubectl-kruise` process: its streams, its signals and its exit status."""

import io
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

# As a shell reports a death by SIGINT and by SIGPIPE.
_INTERRUPTED, _BROKEN_PIPE = 130, 141


def main() -> NoReturn:
    try:
        _prepare_streams()
        # Unwinding runs the clean-up that dying of the signal would skip.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))

        from kubectl_kruise.cli.main import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except BrokenPipeError:
        status = _BROKEN_PIPE
    _drop_unwritable_output()
    sys.exit(status)


def _prepare_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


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
