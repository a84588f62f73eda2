"""The tables of `get`: cells padded to a fixed width, with a tab between them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from kubectl_kruise.common.text import printable
from kubectl_kruise.common.times import parse_time
from kubectl_kruise.edits import kinds
from kubectl_kruise.edits.dotted import value_at
from kubectl_kruise.edits.progress import step_status
from kubectl_kruise.edits.scaling import replicas_of
from kubectl_kruise.model import resources
from kubectl_kruise.model.resources import Json, Resource


class _Column(NamedTuple):
    title: str
    cell: Callable[[Json], Any]
    width: int = 8


def _text(title: str, path: str, width: int = 8, absent: object = "") -> _Column:
    return _Column(title, lambda item: absent if value_at(item, path) is None else value_at(item, path), width)


def _counts(**fields: str) -> list[_Column]:
    return [_text(title, f"status.{field}", absent=0) for title, field in fields.items()]


def _size(title: str, path: str) -> _Column:
    return _Column(title, lambda item: len(value_at(item, path) or ()))


def _containers_in(title: str, phase: str) -> _Column:
    path = "status.containerRecreateStates"
    return _Column(title, lambda item: sum(each.get("phase") == phase for each in value_at(item, path) or ()))


def _node_selector(item: Json) -> str:
    pairs = sorted((value_at(item, "spec.template.spec.nodeSelector") or {}).items())
    return f"map[{' '.join(f'{key}:{value}' for key, value in pairs)}]"


def _name(width: int = 12) -> _Column:
    return _text("NAME", "metadata.name", width)


_DESIRED = _Column("DESIRED", replicas_of)
# In the order of `get all`.
TABLES: dict[Resource, list[_Column]] = {
    resources.CLONESETS: [
        *(_name(), _DESIRED, *_counts(UPDATED="updatedReplicas")),
        _text("UPDATED_READY", "status.updatedReadyReplicas", 14, 0),
        _text("UPDATED_AVAILABLE", "status.updatedAvailableReplicas", 18, 0),
        *_counts(READY="readyReplicas", TOTAL="replicas"),
    ],
    resources.ADVANCED_STATEFULSETS: [
        *(_name(), _DESIRED),
        *_counts(CURRENT="currentReplicas", UPDATED="updatedReplicas", READY="readyReplicas"),
    ],
    resources.ADVANCED_DAEMONSETS: [
        _name(8),
        *_counts(DESIRED="desiredNumberScheduled", CURRENT="currentNumberScheduled", READY="numberReady"),
        *_counts(**{"UP-TO-DATE": "updatedNumberScheduled", "AVAILABLE": "numberAvailable"}),
        _Column("NODE SELECTOR", _node_selector),
    ],
    resources.ROLLOUTS: [
        *(_name(20), _text("STATUS", "status.phase")),
        _Column("CANARY_STEP", lambda item: step_status(item)[1].get("currentStepIndex", 0), 12),
        _Column("CANARY_STATE", lambda item: step_status(item)[1].get("currentStepState", ""), 12),
        _text("MESSAGE", "status.message", 40),
    ],
    kinds.BROADCAST_JOBS: [
        _name(),
        *_counts(DESIRED="desired", ACTIVE="active", SUCCEEDED="succeeded", FAILED="failed"),
    ],
    kinds.RECREATE_REQUESTS: [
        *(_name(), _text("PHASE", "status.phase")),
        *(_containers_in("COMPLETED", "Succeeded"), _containers_in("FAILED", "Failed")),
    ],
    kinds.ADVANCED_CRONJOBS: [
        *(_name(), _text("SCHEDULE", "spec.schedule")),
        _Column("SUSPEND", lambda item: "true" if value_at(item, "spec.paused") else "false"),
        *(_size("ACTIVE", "status.active"), _text("LAST SCHEDULE", "status.lastScheduleTime", absent="<none>")),
    ],
    kinds.DISTRIBUTIONS: [_name(), *_counts(TARGETS="desired", SUCCEEDED="succeeded", FAILED="failed")],
    kinds.UNITED_DEPLOYMENTS: [
        *(_name(), _DESIRED),
        *_counts(UPDATED="updatedReplicas", READY="readyReplicas", AVAILABLE="replicas"),
    ],
    resources.SIDECARSETS: [
        _name(),
        *_counts(MATCHED="matchedPods", UPDATED="updatedPods", READY="readyPods", INJECTED="matchedPods"),
    ],
    kinds.PROBE_MARKERS: [_name(), *_counts(TARGETS="matchedPods"), _size("PROBES", "spec.probes")],
    kinds.IMAGE_PULL_JOBS: [
        _name(),
        _Column("PHASE", lambda item: "Completed" if value_at(item, "status.completionTime") else "Running"),
        *_counts(COMPLETED="succeeded", FAILED="failed", TOTAL="desired"),
    ],
    resources.UNAVAILABLE_BUDGETS: [
        *(_name(), _text("MAXUNAVAILABLE", "spec.maxUnavailable", absent="<none>")),
        *(_size("UNAVAILABLE", "status.unavailablePods"), _size("DISRUPTIONS", "status.disruptedPods")),
        *_counts(TARGETS="totalReplicas"),
    ],
}


def table(resource: Resource, items: Sequence[Json], now: float) -> str:
    columns = [*TABLES[resource], _Column("AGE", lambda item: _age(item, now), 0)]
    rows = [[column.title for column in columns], *([column.cell(item) for column in columns] for item in items)]
    return "\n".join(
        "\t".join(printable(str(cell)).ljust(column.width) for cell, column in zip(row, columns, strict=True))
        for row in rows
    )


def _age(item: Json, now: float) -> str:
    """Such as `26h3m4s`."""
    minutes, seconds = divmod(max(round(now - (parse_time(item["metadata"].get("creationTimestamp")) or now)), 0), 60)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}h" if hours else "") + (f"{minutes}m" if hours or minutes else "") + f"{seconds}s"
