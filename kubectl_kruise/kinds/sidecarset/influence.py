"""A SidecarSet's part in the report on a workload whose pods it is in."""

from collections.abc import Iterator

from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.kind_api.finding import Command
from kubectl_kruise.kind_api.owner import Owner, Part
from kubectl_kruise.kinds.sidecarset.view import SidecarSet
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload


def workloads_of(item: SidecarSet, snapshot: Snapshot) -> Iterator[Managed]:
    owners = {pod.controller_uid for pod in item.pods(snapshot)}
    for view in snapshot.views:
        if issubclass(view, Workload):
            yield from (each for each in snapshot.all(view) if each.uid in owners)


def owner_of(facts: Facts, part: Part, container: str) -> Owner | None:
    for item in facts.actors(SidecarSet) if part is Part.CONTAINER else ():
        if item.has_container(container):
            ways = [Command("See the SidecarSet and its pods", commands.kruise(item, "status"))]
            if not item.update_strategy.get("paused"):
                pause = commands.set_field(item, "spec.updateStrategy.paused", True)
                ways.append(Command("Keep it from updating more pods", pause))
            advice = f"Container {container} comes from {item}: fix it there, and leave {facts.workload} as it is."
            return Owner(repr(item), advice, ways)
    return None
