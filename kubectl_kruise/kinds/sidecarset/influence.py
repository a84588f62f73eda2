"""A SidecarSet's part in the report on a workload whose pods it is in."""

from collections.abc import Iterator
from contextlib import suppress

from kubectl_kruise.common.errors import MALFORMED, InvalidField
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.kind_api.finding import Command, Finding
from kubectl_kruise.kind_api.owner import Owner, Part
from kubectl_kruise.kinds.deployment.view import Deployment
from kubectl_kruise.kinds.sidecarset.checks import failing_sidecars
from kubectl_kruise.kinds.sidecarset.progress import Progress, progress_of
from kubectl_kruise.kinds.sidecarset.view import SidecarSet
from kubectl_kruise.model.injection import injector_of
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload


def workloads_of(item: SidecarSet, snapshot: Snapshot) -> Iterator[Managed]:
    selected = (pod for pod in snapshot.all(Pod) if item.may_select(pod, snapshot))
    owners = {pod.controller_uid for pod in selected if item.is_in(pod) or item.has_passed_over(pod)}
    for view in snapshot.views:
        if issubclass(view, Workload):
            yield from (each for each in snapshot.all(view) if each.uid in owners)
    for each in snapshot.all(Deployment):
        if any(replica_set.uid in owners for replica_set in each.replica_sets(snapshot)):
            yield each


def failing_in_workload(facts: Facts) -> Iterator[Finding]:
    """The very findings that the SidecarSet has, so that a report can give each once."""
    for progress in _progresses(facts):
        if own := progress.failing.keys() & facts.workload.own_pods(facts.snapshot):
            yield from (each for each in failing_sidecars(progress) if not own.isdisjoint(each.objects))


def owner_of(facts: Facts, part: Part, container: str) -> Owner | None:
    if part is not Part.CONTAINER:
        return None
    pods = facts.workload.own_pods(facts.snapshot)
    known = (each for each in _progresses(facts) if each.item.sidecar_named(container))
    progress = next((each for each in known if any(map(each.item.is_in, pods))), None)
    # The pods tell even of a SidecarSet that is gone, or that this user may not read.
    name = progress.item.name if progress else next(filter(None, (injector_of(x, container) for x in pods)), "")
    if not name:
        return None
    item = SidecarSet({"metadata": {"name": name}})
    advice = f"Container {container} comes from {item}: fix it there, and leave {facts.workload} as it is."
    if SidecarSet in facts.snapshot.unknown:
        advice += " SidecarSets could not be read, so you may have to ask its owner."
    elif not progress:
        advice += " If it is gone, or no longer selects them, only replacing the pods removes the container."
    ways = [Command("See the SidecarSet and its pods", commands.kruise(item, "status"))]
    return Owner(repr(item), advice, ways, explains=progress.failing if progress else ())


def _progresses(facts: Facts) -> Iterator[Progress]:
    for item in facts.actors(SidecarSet):
        # Its own report says what is wrong with it.
        with suppress(InvalidField, *MALFORMED):
            yield progress_of(facts, item)
