"""A Rollout of Kruise Rollouts, which makes and owns a BatchRelease for each change to its workload."""

from collections.abc import Hashable, Iterator

from kubectl_kruise.edits.dotted import value_at
from kubectl_kruise.kinds.batchrelease.references import TARGET, Reference, target_of
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.resources import ROLLOUTS, Json


class KruiseRollout(Managed):
    resource = ROLLOUTS

    def index_keys(self) -> Iterator[Hashable]:
        yield from super().index_keys()
        yield TARGET, self.namespace, self.target

    @property
    def is_enabled(self) -> bool:
        return not (self.is_deleting or self.spec.get("disabled") or self.status.get("phase") == "Disabled")

    @property
    def target(self) -> Reference | None:
        return target_of(self)

    @property
    def style(self) -> str:
        """The key under `spec.strategy` that holds its steps."""
        return "blueGreen" if value_at(self.spec, "strategy.blueGreen") else "canary"

    @property
    def steps(self) -> list[Json]:
        return value_at(self.spec, f"strategy.{self.style}.steps") or []

    @property
    def step_field(self) -> str:
        """The part of the status that follows the steps. If both are there, the other is left from an earlier style."""
        fields = f"{self.style}Status", "canaryStatus", "blueGreenStatus"
        return next((field for field in fields if self.status.get(field)), fields[0])

    @property
    def step(self) -> Json:
        """Empty before the first release."""
        return self.status.get(self.step_field) or {}

    @property
    def step_number(self) -> int:
        """Counted from 1."""
        return self.step.get("currentStepIndex") or 0

    @property
    def step_state(self) -> str:
        return self.step.get("currentStepState") or ""

    @property
    def pause_seconds(self) -> int | None:
        """How long the present step pauses by itself. None if it waits for approval."""
        is_at_a_step = 0 < self.step_number <= len(self.steps)
        return value_at(self.steps[self.step_number - 1], "pause.duration") if is_at_a_step else None


def traffic_of(step: Json) -> str:
    """Such as `20%`, or empty. `v1alpha1` calls it a weight."""
    return f"{step['weight']}%" if "weight" in step else step.get("traffic") or ""
