"""The watched objects, with the latest evidence beside them."""

import time
from contextlib import ExitStack, suppress
from functools import partial
from queue import Empty, SimpleQueue

from kubectl_kruise.diagnose.evidence import ailing_pods
from kubectl_kruise.diagnose.report import Report
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.kube import watch
from kubectl_kruise.kube.errors import Forbidden, Unauthorized
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.source.evidence import look_closer, start_reading_installation
from kubectl_kruise.source.reader import Reader
from kubectl_kruise.source.reads import Reads

# Leases, nodes and events are not watched: that would take rights and traffic that most runs never need.
_EVIDENCE_SECONDS_IN_TROUBLE = 5
_EVIDENCE_SECONDS_AT_REST = 60


class Mirror:
    def __init__(self, reader: Reader, selection: Selection, manager: Manager, stack: ExitStack) -> None:
        self.snapshot = Snapshot()
        self._reader = reader
        self._selection = selection
        self._manager = manager
        self._kinds = reader.installed(selection)
        wanted = (*self._kinds, *(view for kind in self._kinds for view in reader.kinds.of(kind).needs(manager)))
        self._views = [view for view in dict.fromkeys(wanted) if reader.may_serve(view)]
        self._events: SimpleQueue[tuple[type[Object], watch.WatchEvent]] = SimpleQueue()
        self._unheard = set(self._views)
        self._evidence_at: float | None = None
        self._explained: set[str] = set()
        self._asked_nodes: set[str] = set()
        for view in self._views:
            feed = reader.watch(view, selection.namespace, partial(self._deliver, view))
            stack.callback(feed.stop)
            feed.start()

    def catch_up(self, patience: float) -> None:
        """Take in the changes so far. If there is none, wait this long for one."""
        while self._unheard:
            self._apply(*self._events.get())
        with suppress(Empty):
            self._apply(*self._events.get(timeout=patience))
        for _ in range(self._events.qsize()):
            self._apply(*self._events.get())

    def refresh_evidence(self, report: Report) -> bool:
        """Read what this report lacked, or had only an old copy of. False if there was nothing."""
        workloads = [each.workload for each in report.workloads]
        troubled = {each.workload.uid for each in report.workloads if not each.is_at_rest}
        nodes = {pod.node_name for each in workloads for pod in ailing_pods(each, self.snapshot)} - {""}
        limit = _EVIDENCE_SECONDS_IN_TROUBLE if troubled else _EVIDENCE_SECONDS_AT_REST
        is_old = self._evidence_at is None or time.monotonic() - self._evidence_at >= limit
        if workloads and (is_old or troubled - self._explained):
            self._read_afresh(workloads)
            self._explained, self._asked_nodes = troubled, nodes
        elif unasked := nodes - self._asked_nodes:
            with Reads(self._reader, self.snapshot) as reads:
                reads.named(Node, unasked)
                reads.wait()
            self._asked_nodes |= unasked
        else:
            return False
        return True

    def _read_afresh(self, workloads: list[Managed]) -> None:
        for item in [item for item in self.snapshot if type(item) not in self._views]:
            self.snapshot.remove(type(item), item.namespace, item.name)
        self.snapshot.unknown = {view: why for view, why in self.snapshot.unknown.items() if view in self._views}
        with Reads(self._reader, self.snapshot) as reads:
            start_reading_installation(reads, workloads)
            reads.wait()
            look_closer(reads, workloads, self._manager)
        self._evidence_at = time.monotonic()

    def _deliver(self, view: type[Object], event: watch.WatchEvent) -> None:
        self._events.put((view, event))

    def _apply(self, view: type[Object], event: watch.WatchEvent) -> None:
        self._unheard.discard(view)
        match event:
            case watch.Listed(items):
                for item in self.snapshot.all(view):
                    self.snapshot.remove(view, item.namespace, item.name)
                for raw in items:
                    self.snapshot.put(view(raw))
            case watch.Changed(raw):
                self.snapshot.put(view(raw))
            case watch.Deleted(raw):
                self.snapshot.remove(view, raw["metadata"].get("namespace", ""), raw["metadata"]["name"])
            case watch.Resumed():
                self.snapshot.unknown.pop(view, None)
            case watch.Broken(error):
                is_vital = view is Pod or self._kinds == [view]
                if is_vital and isinstance(error, Forbidden | Unauthorized):
                    raise error
                self.snapshot.unknown[view] = str(error)
