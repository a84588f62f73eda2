"""The way back from failing pods, which depends on who put the failing container there."""

from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.blame import best_revision, is_templates_fault
from kubectl_kruise.diagnose.causes.cause import PodCause
from kubectl_kruise.diagnose.facts import WorkloadFacts
from kubectl_kruise.diagnose.losses import updating
from kubectl_kruise.kind_api.finding import Command
from kubectl_kruise.kind_api.owner import Owner, Part


def way_back(facts: WorkloadFacts, cause: PodCause, since: float) -> tuple[str, list[Command]]:
    """Advice and commands from the owner of what fails. Both are empty where nothing points at a change."""
    workload = facts.workload
    template = facts.owner_of(Part.TEMPLATE)
    owner = facts.owner_of(Part.CONTAINER, cause.container) if cause.container else None
    if owner and owner != template:
        return owner.advice, [*owner.commands]
    earlier = best_revision(facts, cause.pod)
    if not (earlier and is_templates_fault(facts, cause, since, earlier.revision)):
        return "", []
    undo = commands.kruise(workload, "rollout undo")
    owner = template or Owner("", "Fix or revert the template.", undo=undo)
    ways = [*owner.commands, commands.see_change(workload)]
    purpose, line, number = "Go back to the previous template", owner.undo, earlier.revision.number
    if line == undo:
        line = commands.kruise(workload, "rollout undo", f"--to-revision={number}")
        proof = "whose pods are ready" if earlier.is_proven else "though no pod is left to show that it ran well"
        purpose = f"Go back to revision {number}, {proof}"
    if line:
        ways.append(updating(purpose, line, "the new pods", facts))
    return f"It began with this revision. {owner.advice}", ways
