"""A UnitedDeployment writes the whole spec of each subset's workload, and undoes any other change to it."""

from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.diagnose.losses import updating
from kubectl_kruise.kind_api.finding import Command
from kubectl_kruise.kind_api.owner import Owner, Part
from kubectl_kruise.kinds.subsets import node_rule
from kubectl_kruise.kinds.uniteddeployment.view import SUBSET_LABEL, UnitedDeployment
from kubectl_kruise.model.identity import Identity


def owner_of(facts: Facts, part: Part, _: str) -> Owner | None:
    """The owner reference tells, even if the UnitedDeployment could not be read."""
    workload, namespace = facts.workload, facts.workload.namespace
    owner = Identity.of_owner(workload.controller_reference or {}, namespace)
    if not owner.is_of(UnitedDeployment.resource) or part is Part.CONTAINER:
        return None
    subset = workload.labels.get(SUBSET_LABEL, "")
    read = facts.snapshot.get(UnitedDeployment, namespace, owner.name)
    said = f"{workload} is subset {subset} of UnitedDeployment {owner.name}"
    ways = [Command("See its subsets", commands.kubectl(namespace, "kruise", "status", owner.target))]
    if part is Part.PLACEMENT:
        if read and not node_rule(read.subsets.get(subset, {}).get("nodeSelectorTerm") or {}):
            return None
        return Owner(owner.target, f"{said}, which chose its nodes.", ways)
    if part is Part.HOLD and read and read.partition_of(subset):
        lowered = {"spec": {"updateStrategy": {"manualUpdate": {"partitions": {subset: 0}}}}}
        ways.append(
            updating(f"Update the rest of subset {subset}", commands.patch([read], lowered), "the old pods", facts)
        )
        return Owner(owner.target, f"Nothing is wrong if this is intended. {said}: lower the partition there.", ways)
    advice = (
        f"{said}, which undoes changes made here. Make the change there, and run 'kubectl kruise plan' on it first: "
        "any change to its template updates the pods of every subset."
    )
    return Owner(owner.target, advice, ways)
