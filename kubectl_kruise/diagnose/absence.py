"""Findings that rest on an object being gone, where it may only have been left out of a file."""

from dataclasses import replace

from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.cluster_facts import ClusterFacts
from kubectl_kruise.kind_api.finding import Command, Finding
from kubectl_kruise.model.objects import Object


def doubt_of_absence(cluster: ClusterFacts, *views: type[Object]) -> str:
    """The words to put before saying that an object of these kinds is gone. Empty if that is sure."""
    is_sure = not (views and cluster.context.is_saved_by_hand) or any(map(cluster.snapshot.all, views))
    return "" if is_sure else "if the file is complete, "


def unless_left_out(cluster: ClusterFacts, finding: Finding, *views: type[Object]) -> Finding:
    """It keeps its severity, since the fault cannot be ruled out, but loses the commands that act on it."""
    if not (doubt := doubt_of_absence(cluster, *views)):
        return finding
    kinds = " or ".join(view.resource.kind for view in views)
    line = commands.kubectl(next(iter(finding.objects)).namespace, "kruise", "status")
    return replace(
        finding,
        summary=doubt + finding.summary,
        advice=f"The file holds no {kinds}, and may have been saved without them. Change nothing yet: run status on "
        "the cluster, or on a file from 'kubectl kruise dump'.",
        commands=[Command("Ask the cluster", line)],
    )
