"""Names the workloads that belong with the input and are not in it. It may be just a part, so nothing fails."""

from collections.abc import Iterator, Sequence

from kubectl_kruise.applying.gitops import application_of, is_never_pruned
from kubectl_kruise.applying.helm_release import HelmRelease, Rendered, kept_by
from kubectl_kruise.common.text import some_of
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.objects import Object
from kubectl_kruise.source.interface import Source
from kubectl_kruise.source.plan.owners import OwnerReader, kruise_workloads
from kubectl_kruise.source.plan.sources import found_or_unread

_MOST_LOOKUPS = 3
_MOST_NAMES = 20


def lacking_workloads(source: Source, rendered: Rendered, live: Sequence[Object]) -> Iterator[str]:
    """`live` are the input's workloads that exist."""
    live = live or _other_live_objects(source, rendered)
    labelled = (HelmRelease.labelled_in(raw, source.namespace) for raw in rendered.manifests.values())
    releases = set(filter(None, (*map(HelmRelease.of, live), *labelled)))
    applications = {application_of(each) for each in live if not HelmRelease.of(each)} - {""}
    if not (releases or applications):
        return
    namespaces = sorted({*rendered.namespaces, *(each.namespace for each in releases)})
    workloads = kruise_workloads(source, namespaces)
    owners = OwnerReader(source, workloads)
    owners.read_above(each for each in workloads if each.namespace in namespaces)
    lacking = rendered.lacks([*workloads, *owners.found])
    for release in sorted(releases):
        if names := _names([each for each in release.members(lacking) if not kept_by(each)]):
            yield (
                f"Helm release {release.name} has workloads that the input lacks: {names}. If the input is the whole "
                f"release, they are deleted; pass --helm-release {release.name} to forecast that"
            )
    for application in sorted(applications):
        members = (each for each in lacking if application_of(each) == application and each.controller_uid is None)
        if names := _names([each for each in members if not is_never_pruned(each)]):
            yield (
                f"{application} has workloads that the input lacks: {names}. If it prunes them, the PVCs that they "
                "own are deleted too; plan does not forecast that"
            )


def _names(objects: Sequence[Object]) -> str:
    return some_of(sorted(str(Identity.of(each)) for each in objects), _MOST_NAMES)


def _other_live_objects(source: Source, rendered: Rendered) -> list[Object]:
    """A release's only workload may be the one that was dropped or renamed. Then its other objects tell."""
    likeliest = sorted(rendered.manifests, key=lambda each: "kruise.io" in each.group or each.kind == "Secret")
    wanted = ((each, rendered.manifests[each]["apiVersion"]) for each in likeliest[:_MOST_LOOKUPS])
    found = (each for each in found_or_unread(source, wanted) if isinstance(each, Object))
    return [each for each in found if HelmRelease.of(each) or application_of(each)][:1]
