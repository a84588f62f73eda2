"""Keeps a report up to date from watches."""

import time
from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import replace

from kubectl_kruise.diagnose.report import Doubts, Report, examine
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.source.context import context_of
from kubectl_kruise.source.mirror import Mirror
from kubectl_kruise.source.reader import Reader

_BETWEEN_FRAMES = 0.2
# Ages move on, and things become overdue, with no event to say so.
_TICK = 1.0


def reports(
    reader: Reader, selection: Selection, manager: Manager, stuck_after: float
) -> Generator[Report, None, None]:
    """A report after each burst of changes, and one a second in any case. It never ends by itself."""
    # A wrong name or a missing right is an error now, not an empty screen.
    reader.workloads(selection, Snapshot())
    base = context_of(reader, manager)
    with ExitStack() as stack:
        mirror = Mirror(reader, selection, manager, stack)
        doubts: Doubts = frozenset()
        confirmed: Doubts = frozenset()
        doubted_at = 0.0
        while True:
            mirror.catch_up(_TICK - _BETWEEN_FRAMES)
            began = time.monotonic()
            workloads = selection.found_in(mirror.snapshot)
            context = replace(base, now=reader.client.now(), storage_versions=reader.storage_versions)
            report = examine(workloads, mirror.snapshot, context, stuck_after, confirmed=confirmed, selection=selection)
            if mirror.refresh_evidence(report):
                report = examine(
                    workloads, mirror.snapshot, context, stuck_after, confirmed=confirmed, selection=selection
                )
            if began - doubted_at >= _TICK:
                confirmed, doubts, doubted_at = doubts & report.doubts, report.doubts, began
            yield report
            # A huge workload gets fewer frames, rather than all of a processor.
            time.sleep(max(_BETWEEN_FRAMES, min(time.monotonic() - began, _TICK)))
