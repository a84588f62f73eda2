"""Lets both us and kubectl read input that can be read only once: `-`, `/dev/stdin` and a shell's `<(...)`."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kubectl_kruise.common.errors import UserError


def _descriptor(source: str) -> int | None:
    number = re.fullmatch(r"/(?:dev|proc/self)/fd/([0-9]{1,6})", source)
    return 0 if source in ("-", "/dev/stdin") else int(number[1]) if number else None


def is_named_pipe(source: str) -> bool:
    """Such a pipe cannot be filled again, so only kubectl may read it."""
    return _descriptor(source) is None and Path(source).is_fifo()


@contextmanager
def read_twice(sources: Iterable[str]) -> Iterator[None]:
    """Puts a file with no name in the place of each pipe, and winds it back at the end."""
    descriptors = []
    for descriptor in {_descriptor(source) for source in sources}:
        # One that is closed is for kubectl to report.
        with suppress(OSError):
            if descriptor is not None and os.fstat(descriptor):
                descriptors.append(descriptor)
    try:
        for descriptor in descriptors:
            with tempfile.TemporaryFile() as copy, open(descriptor, "rb", closefd=False) as pipe:
                shutil.copyfileobj(pipe, copy)
                copy.seek(0)
                os.dup2(copy.fileno(), descriptor)
    except OSError as error:
        message = f"cannot keep a copy of the input, so nothing was changed: {error.strerror}"
        raise UserError(message, remedy="check TMPDIR, or name a file") from error
    yield
    for descriptor in descriptors:
        os.lseek(descriptor, 0, os.SEEK_SET)
