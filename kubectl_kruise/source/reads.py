"""Reads into one snapshot, side by side. What cannot be read is recorded as unknown, and stops nothing else."""

from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.source.reader import AT_ONCE, Reader

# Beyond this many objects, one list costs less than a request for each.
MOST_LOOKUPS = 24


class Reads:
    """Requests start at once. Their results reach the snapshot in `wait` and at the end of the `with`."""

    def __init__(self, reader: Reader, snapshot: Snapshot, namespace: str | None = None) -> None:
        self.reader = reader.remembering()
        self.quick = self.reader.impatient()
        self.snapshot = snapshot
        # That of the command. None for all.
        self.namespace = namespace
        # The kinds of which the snapshot gets all in a namespace, or in every one.
        self.whole: set[tuple[type[Object], str | None]] = set()
        self._pool = ThreadPoolExecutor(AT_ONCE)
        self._pending: list[tuple[type[Object], Future[list[Object]]]] = []

    def __enter__(self) -> "Reads":
        return self

    def __exit__(self, error: object, *details: object) -> None:
        try:
            if error is None:
                self.wait()
        finally:
            self._pool.shutdown(wait=False, cancel_futures=True)

    def covers(self, view: type[Object], namespace: str | None) -> bool:
        place = namespace if view.resource.namespaced else self.namespace
        return (view, None) in self.whole or (view, place) in self.whole

    def start(self, view: type[Object], read: Callable[[], Iterable[Object | None]]) -> None:
        self._pending.append((view, self._pool.submit(lambda: [item for item in read() if item])))

    def every(self, view: type[Object], namespace: str | None, selector: str = "", *, optional: bool = False) -> None:
        reader = self.quick if optional else self.reader
        self.start(view, lambda: reader.every(view, namespace, selector=selector))

    def one(self, view: type[Object], namespace: str, name: str) -> None:
        self.start(view, lambda: [self.quick.get(view, namespace, name)])

    def named(self, view: type[Object], names: Collection[str]) -> None:
        """These objects of a kind that has no namespace."""
        if len(names) > MOST_LOOKUPS:
            self.start(view, lambda: [item for item in self.quick.every(view, None) if item.name in names])
        else:
            for name in names:
                self.one(view, "", name)

    def wait(self, *, needs_all: bool = False) -> None:
        pending, self._pending = self._pending, []
        for view, future in pending:
            try:
                for item in future.result():
                    # Reports and dumps know a workload by the view that was first read.
                    if not (isinstance(item, Managed) and self.snapshot.get(type(item), item.namespace, item.name)):
                        self.snapshot.put(item)
            except KubeError as error:
                if needs_all:
                    raise
                self.snapshot.unknown.setdefault(view, error.why_unknown)
