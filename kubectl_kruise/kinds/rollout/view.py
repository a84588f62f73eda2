"""A Rollout of Kruise Rollouts, which makes and owns a BatchRelease for each change to its workload."""

from collections.abc import Hashable, Iterator
from hashlib import sha256

from kubectl_kruise.kinds.batchrelease.references import TARGET, Reference, aimed_at, target_of
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.resources import ROLLOUTS, Json
from kubectl_kruise.model.snapshot import Snapshot

# The webhook sets it on a workload in the same write that holds its pods.
IN_PROGRESS_ANNOTATION = "rollouts.kruise.io/in-progressing"


class KruiseRollout(Managed):
    resource = ROLLOUTS

    def index_keys(self) -> Iterator[Hashable]:
        yield from super().index_keys()
        yield TARGET, self.namespace, self.target

    @property
    def is_enabled(self) -> bool:
        return not (self.is_deleting or self.spec.get("disabled") or self.phase == "Disabled")

    @property
    def phase(self) -> str:
        return self.status.get("phase") or ""

    @property
    def reason(self) -> str:
        """The part of a release that it is in, or last was in."""
        return self.condition_named("Progressing").get("reason") or ""

    @property
    def is_releasing(self) -> bool:
        if not self.phase:
            return self.step_state not in ("", "Completed")
        return self.phase in ("Progressing", "Disabling") and self.reason != "Completed"

    @property
    def is_cancelled(self) -> bool:
        return self.reason == "Cancelling" or self.condition_named("Succeeded").get("status") == "False"

    @property
    def is_paused_by_hand(self) -> bool:
        return bool(value_at(self.spec, "strategy.paused"))

    @property
    def is_at_a_step(self) -> bool:
        """Before and after the steps, the status still shows the last step that it was at."""
        return self.is_enabled and self.is_releasing and self.reason in ("", "InRolling", "Paused")

    @property
    def awaits_approval(self) -> bool:
        is_waiting = self.is_at_a_step and self.step_state == "StepPaused" and not self.is_paused_by_hand
        return is_waiting and self.pause_seconds is None and self.stops_after(self.step_number)

    def is_behind(self, workload: Object | None) -> bool:
        """It records a workload's generation only if that has the template which it is releasing."""
        seen = self.step.get("observedWorkloadGeneration")
        return bool(workload and seen and seen < workload.generation)

    @property
    def release_id(self) -> str:
        """Tells this release from any other, even from a later one of the same template."""
        revision = self.step.get("canaryRevision") or self.step.get("updatedRevision")
        began_at = self.condition_named("Progressing").get("lastTransitionTime")
        return sha256(f"{revision} {began_at}".encode()).hexdigest()[:8]

    @property
    def target(self) -> Reference | None:
        return target_of(self)

    @property
    def style(self) -> str:
        """The key under `spec.strategy` that holds its steps."""
        return "blueGreen" if value_at(self.spec, "strategy.blueGreen") else "canary"

    @property
    def strategy(self) -> Json:
        return value_at(self.spec, f"strategy.{self.style}") or {}

    @property
    def steps(self) -> list[Json]:
        return self.strategy.get("steps") or []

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
        return self.pause_after(self.step_number)

    def pause_after(self, number: int) -> int | None:
        return value_at(self.steps[number - 1], "pause.duration") if 0 < number <= len(self.steps) else None

    def stops_after(self, number: int) -> bool:
        """A canary release passes over the pause of a last step of 100%."""
        is_last = self.style == "canary" and 0 < number == len(self.steps)
        return not (is_last and size_of(self.steps[-1]) == "100%") and self.pause_after(number) != 0


def releasing_rollout(workload: Object) -> str:
    """The name of the Rollout that has marked it as being released, which may be gone. Empty if none has."""
    return str(workload.json_annotation(IN_PROGRESS_ANNOTATION).get("rolloutName") or "")


def rollout_of(workload: Object, snapshot: Snapshot) -> KruiseRollout | None:
    """Of those that name it, the one that is releasing it, or else the one that would."""
    found = aimed_at(KruiseRollout, snapshot, workload.namespace, Reference.to(workload))
    return min(found, key=lambda each: (not each.is_releasing, not each.is_enabled), default=None)


def size_of(step: Json) -> int | str:
    """How many pods are updated by the end of it. In `v1alpha1`, the weight stands in for that."""
    size: int | str = step.get("replicas", traffic_of(step) or 0)
    return size


def traffic_of(step: Json) -> str:
    """Such as `20%`, or empty. `v1alpha1` calls it a weight."""
    return f"{step['weight']}%" if "weight" in step else step.get("traffic") or ""
