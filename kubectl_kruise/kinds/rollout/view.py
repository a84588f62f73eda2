"""A Rollout of Kruise Rollouts, which makes and owns a BatchRelease for each change to its workload."""

from collections.abc import Hashable, Iterator

from kubectl_kruise.kinds.batchrelease.references import TARGET, target_of
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import ROLLOUTS, Json


class KruiseRollout(Object):
    resource = ROLLOUTS

    def index_keys(self) -> Iterator[Hashable]:
        yield from super().index_keys()
        yield TARGET, self.namespace, target_of(self)

    @property
    def is_enabled(self) -> bool:
        return not (self.is_deleting or self.spec.get("disabled") or self.status.get("phase") == "Disabled")

    @property
    def step_field(self) -> str:
        return "blueGreenStatus" if self.status.get("blueGreenStatus") else "canaryStatus"

    @property
    def step(self) -> Json:
        return self.status.get(self.step_field) or {}

    @property
    def pause_seconds(self) -> int | None:
        """How long the present step pauses by itself. None if it waits for approval."""
        strategy = self.spec.get("strategy") or {}
        steps = (strategy.get("blueGreen") or strategy.get("canary") or {}).get("steps") or []
        number = self.step.get("currentStepIndex") or 0
        return (steps[number - 1].get("pause") or {}).get("duration") if 0 < number <= len(steps) else None
