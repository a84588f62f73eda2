"""Why a Rollout does not start or does not go on."""

from collections.abc import Iterator, Sequence

from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.facts import Facts, facts_of
from kubectl_kruise.diagnose.losses import updating
from kubectl_kruise.diagnose.phrases import quoted, verb
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.kinds.batchrelease.checks import at_gate, batch_not_ready
from kubectl_kruise.kinds.batchrelease.references import Reference
from kubectl_kruise.kinds.rollout.network import absences
from kubectl_kruise.kinds.rollout.position import AT_REST, Position, Stage, position_of
from kubectl_kruise.kinds.rollout.remedies import approve, cancel
from kubectl_kruise.kinds.rollout.view import KruiseRollout
from kubectl_kruise.model.upstream import KRUISE_ROLLOUT

PAGE = "rollout"
_NO_SHORT_CUT = "Do not lift the hold, disable the Rollout or delete it: every pod would update, with no steps."


def own_findings(facts: Facts) -> Iterator[Finding]:
    """Those that a workload has from its BatchRelease, or does not need."""
    position = position_of(facts)
    assert position
    rollout, progress = position.rollout, position.progress
    workload = facts_of(facts.cluster, position.workload) if position.workload else facts
    objects = [*filter(None, (rollout, position.workload))]
    if progress:
        yield from batch_not_ready(facts, progress)
    if position.stage is Stage.APPROVAL and progress and progress.is_at_gate:
        yield from at_gate(facts, progress)
    elif position.stage is Stage.APPROVAL and not position.obstacle:
        advice = "Go on once you have checked the pods of this step."
        yield Finding("update-paused", Severity.INFO, position.text, objects, advice, (), [approve(rollout, workload)])
    elif position.stage is Stage.BY_HAND:
        resume = updating("Resume", commands.kruise(rollout, "rollout resume"), "the pods of its next step", workload)
        advice = "Nothing is wrong if this is intended."
        yield Finding("update-paused", Severity.INFO, f"{rollout}: {position.text}", objects, advice, (), [resume])
    elif position.stage is Stage.NO_WORKLOAD and rollout.target and facts.cluster.is_overdue(rollout.created_at):
        yield Finding(
            "rollout-cannot-start",
            Severity.ERROR,
            f"{rollout} can release nothing: {position.text}",
            objects,
            "Create the workload, or correct workloadRef. Until then, no change goes through these steps.",
            commands=[_look_for(rollout, rollout.target)],
            page=PAGE,
        )
    elif position.stage in AT_REST and rollout.is_enabled and (missing := absences(rollout, facts.snapshot).missing):
        yield Finding(
            "rollout-cannot-start",
            Severity.WARNING,
            f"{rollout} will not be able to start its next release: {_do_not_exist(missing)}",
            objects,
            "Create what is missing, or correct the Rollout's traffic routing.",
            commands=[_look_for(rollout, each) for each in missing],
            page=PAGE,
        )


def standstill(facts: Facts) -> Iterator[Finding]:
    """For the Rollout and for its workload, as both are stuck."""
    position = position_of(facts)
    if position is None or position.rollout.is_deleting or position.obstacle:
        return
    rollout, stage, cluster = position.rollout, position.stage, facts.cluster
    if not (position.is_moving or stage is Stage.TIMED or (stage is Stage.UNSEEN and facts.workload is rollout)):
        return
    workload = facts_of(cluster, position.workload) if position.workload else None
    needs_network = stage in (Stage.STARTING, Stage.ROUTING) or rollout.step_state == "BeforeStepUpgrade"
    missing, unchecked = absences(rollout, facts.snapshot) if needs_network else ([], [])
    # Until it has noticed a change, only the workload tells when that was.
    is_unnoticed = stage is Stage.BEHIND or not rollout.is_releasing
    changed_at = (
        workload.spec_changed_at if workload and is_unnoticed else 0,
        facts_of(cluster, rollout).spec_changed_at,
    )
    since = max(position.still_since or 0, *changed_at)
    # Only a pause can end in the future. Any other such time comes from another clock.
    since = since if stage is Stage.TIMED else min(since, cluster.context.now)
    if not (missing or (position.still_since and cluster.is_overdue(since))):
        return
    summary = f"{rollout} has not moved {cluster.lasting(since)}: {position.text}"
    evidence, advice, ways = _suspects(position, unchecked)
    if missing:
        summary = f"{rollout} cannot {'start' if stage is Stage.STARTING else 'go on'}: {_do_not_exist(missing)}"
        evidence, advice = [position.text], "Create what is missing, and the release goes on by itself."
        ways = [_look_for(rollout, each) for each in missing]
    if workload and stage in (Stage.STARTING, Stage.ROUTING, Stage.BEHIND, Stage.UPDATING):
        advice = f"{advice} {_NO_SHORT_CUT}"
        # It notices a way back only once it has started.
        ways += cancel(workload) if stage is not Stage.STARTING else []
    code = "rollout-cannot-start" if stage is Stage.STARTING else "rollout-stalled"
    objects = filter(None, (rollout, position.workload))
    yield Finding(code, Severity.ERROR, summary, objects, advice, evidence, ways, PAGE)


def _suspects(position: Position, unchecked: Sequence[Reference]) -> tuple[list[str], str, list[Command]]:
    """The evidence, advice and commands where no cause is proven."""
    rollout, workload = position.rollout, position.workload
    target = f"deployment/{KRUISE_ROLLOUT.deployment}"
    log = Command("See the controller's log", commands.kubectl(KRUISE_ROLLOUT.namespace, "logs", target, "--tail=50"))
    if workload and not workload.is_observed:
        evidence = f"it waits until the controller of {workload} has acted on generation {workload.generation}"
        return [evidence], "Repair that controller.", [commands.describe(workload)]
    if position.stage is Stage.BEHIND and rollout.style == "blueGreen":
        evidence = "a blue-green release takes no further template while it is under way"
        return [evidence], "Go back to the stable template, and then release the new one.", []
    if unchecked:
        evidence = f"it needs {_named(unchecked)}, which could not be looked for"
        advice = f"Check that {_named(unchecked)} {verb(unchecked, 'exists', 'exist')}."
        return [evidence], advice, [*(_look_for(rollout, each) for each in unchecked), log]
    said = []
    if position.stage in (Stage.FINISHING, Stage.CANCELLING, Stage.LEAVING):
        task = rollout.step.get("finalisingStep")
        said = [f"it is at the task {quoted(str(task))}" if task else "", "it waits for every pod to be ready"]
        said = said if task == "ResumeWorkload" else said[:1]
    elif position.stage is not Stage.STARTING and rollout.step_state:
        said = [f"the step's state is {rollout.step_state}"]
    return said, "The cause is not known. Check that kruise-rollout runs, and read its log.", [log]


def _named(items: Sequence[Reference]) -> str:
    return " and ".join(f"{each.kind} {each.name}" for each in items)


def _do_not_exist(items: Sequence[Reference]) -> str:
    return f"{_named(items)} {verb(items, 'does', 'do')} not exist"


def _look_for(rollout: KruiseRollout, wanted: Reference) -> Command:
    kind = ".".join(filter(None, (wanted.kind.lower(), wanted.group)))
    return Command(f"See if {wanted.kind} {wanted.name} is there", commands.kubectl(rollout.namespace, "get", kind))
