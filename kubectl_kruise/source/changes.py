"""Waits for one object to change."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from kubectl_kruise.model.objects import Object
from kubectl_kruise.source.reader import Reader


@contextmanager
def changes_to(reader: Reader, view: type[Object], namespace: str, name: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that waits, at most so many seconds, until the object has changed since its last call."""
    changed = threading.Event()

    def wait(seconds: float) -> None:
        changed.wait(seconds)
        changed.clear()

    # A kind that is not installed fails here, and not in the watch's thread.
    reader.resource(view)
    watch = reader.watch(view, namespace, lambda _: changed.set(), name)
    watch.start()
    try:
        yield wait
    finally:
        watch.stop()
