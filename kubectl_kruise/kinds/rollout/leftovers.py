"""A workload that is still held, though the release that held it is over."""

from collections.abc import Iterator

from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.absence import unless_left_out
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.kinds.batchrelease.hold import CONTROL_ANNOTATION
from kubectl_kruise.kinds.batchrelease.references import control_info_of
from kubectl_kruise.kinds.batchrelease.view import BatchRelease, controlling_release
from kubectl_kruise.kinds.deployment.view import STRATEGY_ANNOTATION, Deployment
from kubectl_kruise.kinds.rollout.view import IN_PROGRESS_ANNOTATION, KruiseRollout, releasing_rollout, rollout_of
from kubectl_kruise.model.resources import Json
from kubectl_kruise.planner.plan import Cause

_EXTRA_STATUS = "rollouts.kruise.io/deployment-extra-status"
_MARKS = (CONTROL_ANNOTATION, IN_PROGRESS_ANNOTATION, STRATEGY_ANNOTATION)


def left_held(facts: Facts) -> Iterator[Finding]:
    return (unless_left_out(facts.cluster, each, KruiseRollout, BatchRelease) for each in _left_held(facts))


def _left_held(facts: Facts) -> Iterator[Finding]:
    workload, snapshot = facts.workload, facts.snapshot
    marks = [key for key in _MARKS if key in workload.annotations]
    if not (marks and facts.cluster.knows(KruiseRollout, BatchRelease)) or controlling_release(workload, snapshot):
        return
    rollout, marked_by = rollout_of(workload, snapshot), releasing_rollout(workload)
    if rollout and (rollout.is_releasing or rollout.is_deleting or (marked_by and rollout.is_enabled)):
        return
    controlling = control_info_of(workload)
    gone = f"rollout/{marked_by}" if marked_by else f"batchrelease/{controlling.name}" if controlling else "a release"
    gone += ", which is disabled" if marked_by and rollout else ", which no longer exists"
    if isinstance(workload, Deployment) and workload.is_paused:
        is_current = workload.status.get("updatedReplicas", 0) >= workload.replicas
        resume = commands.on([workload], "patch", "--type=json", "-p", commands.compact(_resumption(workload)))
        yield Finding(
            "release-leftover",
            Severity.ERROR,
            f"{workload} was left paused by {gone}",
            [workload],
            "Nothing will resume it. Check that its template is the one that you want, and then resume it.",
            ["every pod runs its template" if is_current else "its old pods all update once it is resumed"],
            [
                Command(
                    "Resume it, and remove the release's annotations", resume, restarts="" if is_current else "its pods"
                )
            ],
        )
    elif marked_by and not controlling:
        line = commands.on([workload], "patch", "--type=json", "-p", commands.compact(_removal(workload.raw, marks)))
        yield Finding(
            "release-leftover",
            Severity.ERROR if facts.waits(Cause.PARTITION, Cause.PAUSED) else Severity.WARNING,
            f"{workload} is still marked as being released by {gone}",
            [workload],
            "Create or enable the Rollout, and it takes up the release. Or remove the mark, and run status again.",
            commands=[Command("Remove the mark", line)],
        )


def _removal(workload: Json, keys: list[str]) -> list[Json]:
    """Tied to the generation, so that it cannot touch a later release."""
    paths = (f"/metadata/annotations/{key.replace('/', '~1')}" for key in keys)
    guard = {"op": "test", "path": "/metadata/generation", "value": workload["metadata"].get("generation")}
    return [guard, *({"op": "remove", "path": path} for path in paths)]


def _resumption(deployment: Deployment) -> list[Json]:
    operations = _removal(deployment.raw, [key for key in (*_MARKS, _EXTRA_STATUS) if key in deployment.annotations])
    # A partition release turns the strategy to Recreate, which would now stop every pod at once.
    if deployment.is_recreated and STRATEGY_ANNOTATION in deployment.annotations:
        strategy = {"type": "RollingUpdate", "rollingUpdate": deployment.release_strategy.get("rollingUpdate")}
        operations.append({"op": "replace", "path": "/spec/strategy", "value": strategy})
    return [*operations, {"op": "replace", "path": "/spec/paused", "value": False}]
