"""A Rollout's part in a timeline. Its status holds only the step that it is at; Events tell of earlier ones."""

from collections.abc import Iterator

from kubectl_kruise.common.times import parse_time
from kubectl_kruise.kind_api.traces import Entry
from kubectl_kruise.kinds.rollout.view import KruiseRollout, size_of
from kubectl_kruise.model.snapshot import Snapshot


def entries(rollout: KruiseRollout, snapshot: Snapshot) -> Iterator[Entry]:
    if not (number := rollout.step_number):
        return
    size = f" (up to {size_of(rollout.steps[number - 1])})" if 0 < number <= len(rollout.steps) else ""
    state = "waits for approval" if rollout.awaits_approval else f"is in state {rollout.step_state}"
    what = f"step {number} of {len(rollout.steps)}{size} {state}"
    yield Entry(parse_time(rollout.step.get("lastUpdateTime")), (repr(rollout),), what, "status")
