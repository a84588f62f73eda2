"""The watched objects, with the latest evidence beside them."""

import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue

from kubectl_kruise.diagnose.evidence import ailing_pods
from kubectl_kruise.diagnose.report import Report
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.kube.errors import Forbidden, Unauthorized
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.source.cache import Cache
from kubectl_kruise.source.evidence import look_closer, start_reading_installation
from kubectl_kruise.source.informers import Informers
from kubectl_kruise.source.reader import Reader
from kubectl_kruise.source.reads import Reads
from kubectl_kruise.source.related import read_related

# Leases, nodes and events are not watched: that would take rights and traffic that most runs never need.
_EVIDENCE_SECONDS_IN_TROUBLE = 5
_EVIDENCE_SECONDS_AT_REST = 60


class Mirror:
    def __init__(self, reader: Reader, selection: Selection, manager: Manager, stack: ExitStack) -> None:
        self._reader = reader
        self._selection = selection
        self._manager = manager
        self._kinds = reader.installed(selection)
        self._posted: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._evidence_at: float | None = None
        self._explained: set[str] = set()
        self._asked_nodes: set[str] = set()
        cache = Cache(lambda old, new: None)
        self.snapshot = cache.snapshot
        informers = Informers(reader, selection.namespace, cache, self._posted.put, lambda _: None, self._note_faults)
        stack.callback(informers.stop)
        needed = (view for kind in self._kinds for view in reader.kinds.of(kind).needs(manager))
        actors = (kind.view for kind in reader.kinds if kind.acts_on)
        self._watched = {view: informers.of(view) for view in (*self._kinds, *needed, *actors)}

    def catch_up(self, patience: float) -> None:
        """Take in the changes so far. If there is none, wait this long for one."""
        while not all(each.is_listed or each.error for each in self._watched.values()):
            self._posted.get()()
        with suppress(Empty):
            self._posted.get(timeout=patience)()
        for _ in range(self._posted.qsize()):
            self._posted.get()()

    def refresh_evidence(self, report: Report) -> bool:
        """Read what this report lacked, or had only an old copy of. False if there was nothing."""
        workloads = self._selection.found_in(self.snapshot)
        troubled = {each.workload.uid for each in report.objects if not each.is_at_rest}
        nodes = {pod.node_name for each in workloads for pod in ailing_pods(each, self.snapshot)} - {""}
        limit = _EVIDENCE_SECONDS_IN_TROUBLE if troubled or report.findings else _EVIDENCE_SECONDS_AT_REST
        is_old = self._evidence_at is None or time.monotonic() - self._evidence_at >= limit
        if (workloads or self._selection.is_overview) and (is_old or troubled - self._explained):
            self._read_afresh(workloads)
            self._explained, self._asked_nodes = troubled, nodes
        elif unasked := nodes - self._asked_nodes:
            with Reads(self._reader, self.snapshot) as reads:
                reads.named(Node, unasked)
            self._asked_nodes |= unasked
        else:
            return False
        return True

    def _read_afresh(self, workloads: list[Managed]) -> None:
        with Reads(self._reader, self.snapshot, self._selection.namespace) as reads:
            reads.whole.update((view, reads.namespace) for view in self._watched)
            for item in [item for item in self.snapshot if not reads.covers(type(item), item.namespace)]:
                self.snapshot.remove(type(item), item.namespace, item.name)
            self.snapshot.unknown, self.snapshot.unknown_elsewhere = {}, {}
            self._note_faults()
            start_reading_installation(reads, workloads)
            related = read_related(reads, workloads, self._manager)
            look_closer(reads, related, self._manager, is_overview=self._selection.is_overview)
        self._evidence_at = time.monotonic()

    def _note_faults(self) -> None:
        for view, informer in self._watched.items():
            if informer.error is None:
                self.snapshot.unknown.pop(view, None)
            elif (view is Pod or self._kinds == [view]) and isinstance(informer.error, Forbidden | Unauthorized):
                raise informer.error
            else:
                self.snapshot.unknown[view] = informer.error.why_unknown
