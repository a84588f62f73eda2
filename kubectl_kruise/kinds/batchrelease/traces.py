"""A BatchRelease's part in a timeline."""

from collections.abc import Iterator

from kubectl_kruise.common.times import parse_time
from kubectl_kruise.kind_api.traces import Entry
from kubectl_kruise.kinds.batchrelease.view import BatchRelease
from kubectl_kruise.model.snapshot import Snapshot


def entries(release: BatchRelease, snapshot: Snapshot) -> Iterator[Entry]:
    canary = release.status.get("canaryStatus") or {}
    if canary.get("batchState") == "Ready" and (ready_at := parse_time(canary.get("batchReadyTime"))):
        yield Entry(ready_at, (repr(release),), f"batch {(canary.get('currentBatch') or 0) + 1} became ready", "status")
