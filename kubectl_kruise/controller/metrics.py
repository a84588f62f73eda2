"""What the loop counts for Prometheus."""

from collections.abc import Sequence
from typing import Any

import prometheus_client as prometheus

from kubectl_kruise.controller.journal import Journal
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.planner.actions import Action
from kubectl_kruise.planner.plan import Wait


class Metrics:
    """A journal that counts what it passes on."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        names: dict[str, Any] = {"namespace": "kubectl_kruise", "registry": registry}
        self._writes = prometheus.Counter("writes", "Writes that succeeded.", ["verb", "kind"], **names)
        self._failures = prometheus.Counter("failed_passes", "Passes in which a write was refused.", **names)
        self.workloads = prometheus.Gauge("workloads", "Workloads, by what the loop makes of them.", ["state"], **names)

    def is_intact(self) -> bool:
        return self._journal.is_intact()

    def done(self, workload: Managed, action: Action) -> None:
        self._writes.labels(action.verb.value, action.resource.kind).inc()
        self._journal.done(workload, action)

    def failed(self, workload: Managed, message: str) -> None:
        self._failures.inc()
        self._journal.failed(workload, message)

    def resting(self, workload: Managed, waits: Sequence[Wait]) -> None:
        self._journal.resting(workload, waits)

    def standing_by(self, reason: str) -> None:
        self._journal.standing_by(reason)

    def warning(self, message: str, workload: Managed | None = None) -> None:
        self._journal.warning(message, workload)
