"""The commands that move a release on or take it back, and the answer to who holds the workload."""

from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.diagnose.losses import updating
from kubectl_kruise.kind_api.finding import Command
from kubectl_kruise.kind_api.owner import Owner, Part
from kubectl_kruise.kinds.deployment.view import Deployment
from kubectl_kruise.kinds.rollout.view import KruiseRollout, releasing_rollout, rollout_of
from kubectl_kruise.model.pod import TEMPLATE_HASH_LABEL
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.planner.plan import Cause

_STABLE_LABEL = "rollouts.kruise.io/stable-revision"


def owner_of(facts: Facts, part: Part, container: str) -> Owner | None:
    if part is not Part.HOLD:
        return None
    # The mark is there before any BatchRelease is, and can be seen by a user who may not read Rollouts.
    rollout = rollout_of(facts.workload, facts.snapshot)
    name = releasing_rollout(facts.workload) or (rollout.name if rollout and rollout.is_releasing else "")
    advice = f"rollout/{name} holds these pods, and lets them go step by step. Lifting the hold would skip its steps."
    ways = []
    # Of a Kruise workload it sets only the partition, and would wait for ever on a pause.
    if facts.waits(Cause.PAUSED) and (path := commands.strategy_field(facts.workload, "paused")):
        advice += f" It did not set {path}, though, and cannot go on until that is off."
        ways = [updating("Resume", commands.set_field(facts.workload, path, False), "the pods of the open step", facts)]
    return Owner(f"rollout/{name}", advice, ways) if name else None


def approve(rollout: KruiseRollout, workload: Facts) -> Command:
    """Tied to the step and the release, so that it approves nothing else when it is run again."""
    line = commands.kruise(
        rollout, "rollout approve", f"--step={rollout.step_number}", f"--release={rollout.release_id}"
    )
    is_last = rollout.step_number >= len(rollout.steps)
    return updating("Approve this step", line, "the old pods" if is_last else "some of the old pods", workload)


def cancel(workload: Facts) -> list[Command]:
    """Going back to the stable template is what cancels a release. Empty if that template is not known."""
    item, snapshot = workload.workload, workload.snapshot
    if isinstance(item, Deployment):
        running = [each for each in item.replica_sets(snapshot, updated=False) if each.replicas]
        named = item.labels.get(_STABLE_LABEL)
        # Without the label it is the oldest. Readiness tells nothing: under blue-green both templates are ready.
        running.sort(key=lambda each: (each.labels.get(TEMPLATE_HASH_LABEL) != named, each.number))
        numbers = [each.number for each in running]
    else:
        stable = {item.status.get("currentRevision")} - {item.status.get("updateRevision")}
        numbers = [each.number for each in snapshot.controlled_by(Revision, item) if each.name in stable]
    lines = (commands.kruise(item, "rollout undo", f"--to-revision={number}") for number in numbers[:1] if number)
    return [updating("Cancel the release, by going back", line, "any new pods", workload) for line in lines]
