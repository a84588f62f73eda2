"""From a cluster to a report: read the workloads, then their members, then the evidence, and examine them."""

import time
from collections.abc import Callable

from kubectl_kruise.diagnose.cluster_facts import DEFAULT_STUCK_AFTER
from kubectl_kruise.diagnose.report import Doubts, Report, examine
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.source.ahead import read_ahead
from kubectl_kruise.source.context import context_of
from kubectl_kruise.source.evidence import look_closer, start_reading_installation
from kubectl_kruise.source.reader import Reader
from kubectl_kruise.source.reads import Reads
from kubectl_kruise.source.related import read_related

_BETWEEN_READS = 1.0


def report_on(
    reader: Reader, selection: Selection, manager: Callable[[], Manager], stuck_after: float = DEFAULT_STUCK_AFTER
) -> Report:
    """Read and examine. A finding that may only be a controller's lag of a moment must show in two reads."""

    def look(reader: Reader, confirmed: Doubts) -> Report:
        snapshot, workloads = gather(reader, selection, manager)
        return examine(
            workloads, snapshot, context_of(reader, manager()), stuck_after, confirmed=confirmed, selection=selection
        )

    report = look(reader, frozenset())
    if not report.doubts:
        return report
    time.sleep(_BETWEEN_READS)
    again = reader.remembering(afresh=True)
    read_ahead(again, selection)
    return look(again, report.doubts)


def gather(
    reader: Reader, selection: Selection, manager: Callable[[], Manager], *, complete: bool = False
) -> tuple[Snapshot, list[Managed]]:
    """The selected objects and their evidence. `complete` reads all of it even for those that look healthy.

    `manager` waits for the answer of a search that runs meanwhile.
    """
    snapshot = Snapshot()
    workloads = reader.workloads(selection, snapshot)
    if workloads or selection.is_overview:
        with Reads(reader, snapshot, selection.namespace) as reads:
            if not (selection.name or selection.selector):
                reads.whole.update((kind, selection.namespace) for kind in selection.kinds)
            start_reading_installation(reads, workloads)
            related = read_related(reads, workloads, manager())
            look_closer(reads, related, manager(), complete=complete, is_overview=selection.is_overview)
    return snapshot, workloads
