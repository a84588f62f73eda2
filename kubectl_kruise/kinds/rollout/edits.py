"""Edits that move a Rollout between its steps."""

from kubectl_kruise.edits.refusal import EditRefused
from kubectl_kruise.kinds.batchrelease.references import workload_reference
from kubectl_kruise.kinds.rollout.view import KruiseRollout, traffic_of
from kubectl_kruise.model.int_or_percent import IntOrPercent
from kubectl_kruise.model.places import with_value
from kubectl_kruise.model.resources import Json


def workload_stub(raw: Json) -> Json:
    """The type and name of its workload, in the shape of an object."""
    rollout = KruiseRollout(raw)
    if rollout.target is None:
        raise EditRefused("names no workload")
    version = workload_reference(rollout)["apiVersion"]
    return {"apiVersion": version, "kind": rollout.target.kind, "metadata": {"name": rollout.target.name}}


def approved(raw: Json, step: int | None = None, release: str | None = None) -> Json:
    """Given a step or a release, it approves no other."""
    rollout = KruiseRollout(raw)
    if rollout.is_cancelled:
        raise EditRefused("has nothing to approve: its release was cancelled")
    if not rollout.step:
        raise EditRefused("no need to approve: not in canary or blue-green progress")
    if rollout.step_state != "StepPaused":
        style = "canary" if rollout.step_field == "canaryStatus" else "blue-green"
        raise EditRefused(f"does not allow to approve, because current {style} state is not 'StepPaused'")
    if not rollout.is_at_a_step:
        raise EditRefused("has nothing to approve: it is at no step of a release")
    if release not in (None, rollout.release_id):
        raise EditRefused(f"is in another release than {release}; look at it with 'kubectl kruise status'")
    if step not in (None, rollout.step_number):
        raise EditRefused(f"is at step {rollout.step_number}, not {step}; look at it with 'kubectl kruise status'")
    return with_value(raw, f"status.{rollout.step_field}.currentStepState", "StepReady")


def stepped_back(raw: Json) -> Json:
    """Send it to the earlier step that has the most new pods and gives them no traffic."""
    rollout = KruiseRollout(raw)
    if not rollout.step or rollout.is_cancelled:
        raise EditRefused("is not in canary or blue-green progress")
    earlier = rollout.steps[: max(rollout.step_number - 1, 0)]
    if not earlier:
        raise EditRefused("already at the first step")
    quiet = [
        (IntOrPercent.read(step.get("replicas", 0), f"step {number}: replicas").rounded_up(100), number)
        for number, step in enumerate(earlier, 1)
        if traffic_of(step) in ("", "0%") and not step.get("matches")
    ]
    if not quiet:
        raise EditRefused("no previous step with no traffic found")
    return with_value(raw, f"status.{rollout.step_field}.nextStepIndex", max(quiet)[1])
