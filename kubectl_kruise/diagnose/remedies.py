"""What to do about a workload, which depends on who owns the part that is to change."""

from collections.abc import Iterator
from dataclasses import replace

from kubectl_kruise.common.text import some_of
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.blame import best_revision, is_templates_fault
from kubectl_kruise.diagnose.causes.cause import PodCause, Reason
from kubectl_kruise.diagnose.facts import Facts, WorkloadFacts
from kubectl_kruise.diagnose.losses import updating
from kubectl_kruise.diagnose.phrases import grouped
from kubectl_kruise.kind_api.finding import Command, Finding
from kubectl_kruise.kind_api.owner import Owner, Part


def way_back(facts: WorkloadFacts, cause: PodCause, since: float) -> tuple[str, list[Command]]:
    """Advice and commands from the owner of what fails. Both are empty where nothing points at a change."""
    workload = facts.workload
    template = facts.owner_of(Part.TEMPLATE)
    owner = facts.owner_of(Part.CONTAINER, cause.container) if cause.container else None
    if owner and owner != template:
        return owner.advice, [*owner.commands]
    earlier = best_revision(facts, cause.pod)
    placer = facts.owner_of(Part.PLACEMENT, cause.pod.name) if cause.reason is Reason.AFFINITY else None
    # The template's own rules can be met if a pod with them has a node.
    is_cleared = placer and any(pod.node_name and pod not in facts.old for pod in facts.replica_status.pods)
    if is_cleared or not (earlier and is_templates_fault(facts, cause, since, earlier.revision)):
        return (placer.advice, [*placer.commands]) if placer else ("", [])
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


def is_explained_by_owner(facts: Facts, cause: PodCause) -> bool:
    owner = facts.owner_of(Part.CONTAINER, cause.container) if cause.container else None
    return owner is not None and cause.pod in owner.explains


def owned_parts(facts: Facts, *, is_hold_told: bool = False) -> Iterator[tuple[str, str]]:
    """Each other owner's name, with what whoever edits the template should know of it."""
    workload, template, hold = facts.workload, facts.owner_of(Part.TEMPLATE), facts.owner_of(Part.HOLD)
    if hold and not is_hold_told:
        yield hold.name, f"{hold.name} controls the update of {workload}, and decides when pods get this change"
    if template and not (hold and hold.name == template.name):
        yield template.name, f"{template.name} owns the template of {workload}. {template.advice}"
    pods = (pod for pod in workload.own_pods(facts.snapshot) if pod.is_active)
    specs = (each for pod in pods for each in (*pod.containers, *(pod.spec.get("initContainers") or ())))
    owners = {name: facts.owner_of(Part.CONTAINER, name) for name in sorted({each["name"] for each in specs})}
    injected = {name: owner.name for name, owner in owners.items() if owner and owner != template}
    for owner, names in grouped(injected, injected.__getitem__).items():
        yield owner, f"container {some_of(names)} comes from {owner}, and no change to {workload} reaches it"


def sent_to_owner(facts: Facts, finding: Finding) -> Finding:
    """Without the commands that edit a spec which another object writes back."""
    workload = facts.workload
    edits = tuple(
        line.removesuffix(f"-n {workload.namespace}")
        for line in (commands.on([workload], "patch"), commands.kruise(workload, "rollout undo"))
    )
    kept = [each for each in finding.commands if not each.line.startswith(edits)]
    owner = facts.owner_of(Part.SPEC) if len(kept) < len([*finding.commands]) else None
    if owner is None:
        return finding
    return replace(finding, advice=f"{finding.advice} {owner.advice}", commands=[*kept, *owner.commands])
