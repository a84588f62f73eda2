"""The way back from failing pods, which depends on who put the failing container there."""

from collections.abc import Sequence

from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.facts import WorkloadFacts
from kubectl_kruise.diagnose.losses import updating
from kubectl_kruise.diagnose.pod_state import STARTING_REASONS, all_container_statuses, waiting_state
from kubectl_kruise.kind_api.finding import Command
from kubectl_kruise.kind_api.owner import Owner, Part
from kubectl_kruise.model.pod import Pod


def way_back(facts: WorkloadFacts, pods: Sequence[Pod]) -> tuple[str, list[Command]]:
    """Advice and commands from the owner of each container that fails."""
    workload = facts.workload
    user = Owner("", "Fix or revert the template.", undo=commands.kruise(workload, "rollout undo"))
    template = facts.owner_of(Part.TEMPLATE) or user
    found = (facts.owner_of(Part.CONTAINER, name) for name in sorted({name for pod in pods for name in _failing(pod)}))
    owners = {(each or template).name: each or template for each in found} or {template.name: template}
    ways = [command for each in owners.values() for command in each.commands]
    if facts.old and template.name in owners and template.undo:
        ways += [
            commands.see_change(workload),
            updating("Go back to the previous template", template.undo, "the new pods", facts),
        ]
    return " ".join(each.advice for each in owners.values()), ways


def _failing(pod: Pod) -> list[str]:
    """Its unready containers. One that runs or is starting may only be waiting for one that is down."""
    unready = [each for each in all_container_statuses(pod) if not each.get("ready")]
    started = [each for each in unready if waiting_state(each).get("reason") not in STARTING_REASONS]
    down = [each for each in started if "running" not in (each.get("state") or ())]
    return [each.get("name", "") for each in down or started or unready]
