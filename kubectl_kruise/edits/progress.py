"""Edits that stop, continue or turn back a rollout."""

from kubectl_kruise.edits.dotted import value_at, with_value
from kubectl_kruise.edits.kinds import is_alpha, resource_of
from kubectl_kruise.edits.refusal import Refusal
from kubectl_kruise.model.amount import Amount
from kubectl_kruise.model.resources import CLONESETS, ROLLOUTS, Json

_STYLES = {"canaryStatus": "canary", "blueGreenStatus": "blue-green"}


def _pause_path(item: Json, activity: str) -> str:
    if resource_of(item) == ROLLOUTS:
        return "spec.strategy.paused"
    if resource_of(item) == CLONESETS:
        return "spec.updateStrategy.paused" if is_alpha(item) else "spec.updateStrategy.rollingUpdate.paused"
    raise Refusal(f"{activity} is not supported")


def paused(item: Json) -> Json:
    path = _pause_path(item, "pausing")
    if value_at(item, path):
        raise Refusal("is already paused")
    return with_value(item, path, True)


def resumed(item: Json) -> Json:
    path = _pause_path(item, "resuming")
    if not value_at(item, path):
        raise Refusal("is not paused")
    return with_value(item, path, None)


def step_status(rollout: Json) -> tuple[str, Json]:
    """The name and content of the part of the status that follows the steps. Both are empty between releases."""
    found = ((key, value_at(rollout, f"status.{key}")) for key in _STYLES)
    return next(((key, status) for key, status in found if status), ("", {}))


def steps_of(rollout: Json) -> list[Json]:
    return value_at(rollout, "spec.strategy.blueGreen.steps") or value_at(rollout, "spec.strategy.canary.steps") or []


def traffic_of(step: Json) -> str:
    """Such as `20%`, or empty. `v1alpha1` calls it a weight."""
    return f"{step['weight']}%" if "weight" in step else step.get("traffic") or ""


def workload_stub(rollout: Json) -> Json:
    """The type and name of its workload, in the shape of an object."""
    reference = value_at(rollout, "spec.objectRef.workloadRef" if is_alpha(rollout) else "spec.workloadRef") or {}
    if not all(reference.get(key) for key in ("apiVersion", "kind", "name")):
        raise Refusal("names no workload")
    return {"apiVersion": reference["apiVersion"], "kind": reference["kind"], "metadata": {"name": reference["name"]}}


def approved(rollout: Json) -> Json:
    key, status = step_status(rollout)
    if not key:
        raise Refusal("no need to approve: not in canary or blue-green progress")
    if status.get("currentStepState") != "StepPaused":
        raise Refusal(f"does not allow to approve, because current {_STYLES[key]} state is not 'StepPaused'")
    return with_value(rollout, f"status.{key}.currentStepState", "StepReady")


def stepped_back(rollout: Json) -> Json:
    """Send it to the earlier step that has the most new pods and gives them no traffic."""
    key, status = step_status(rollout)
    if not key:
        raise Refusal("is not in canary or blue-green progress")
    earlier = steps_of(rollout)[: max(status.get("currentStepIndex", 0) - 1, 0)]
    if not earlier:
        raise Refusal("already at the first step")
    quiet = [
        (Amount.read(step.get("replicas", 0), f"step {number}: replicas").rounded_up(100), number)
        for number, step in enumerate(earlier, 1)
        if traffic_of(step) in ("", "0%") and not step.get("matches")
    ]
    if not quiet:
        raise Refusal("no previous step with no traffic found")
    return with_value(rollout, f"status.{key}.nextStepIndex", max(quiet)[1])
