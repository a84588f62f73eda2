"""Finds what a Helm release has in the cluster and no longer holds. Helm's own record is a Secret, never read."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from kubectl_kruise.applying.helm_release import HelmRelease, Rendered, kept_by
from kubectl_kruise.common.text import some_of
from kubectl_kruise.kind_api.unknown import DATA_LOSS, Unknown
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import NAMESPACES
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.simulate.forecast.forecaster import forecaster_of
from kubectl_kruise.simulate.forecast.pruning import Ownership, is_data, pruned
from kubectl_kruise.simulate.forecast.review import NotForecast, Review
from kubectl_kruise.source.interface import Source, Unread
from kubectl_kruise.source.plan.owners import OwnerReader, pvc_holders
from kubectl_kruise.source.plan.sources import found_or_unread, readable_in, wherever_allowed
from kubectl_kruise.source.plan.workloads import possible_harms


def forecast_pruning(source: Source, rendered: Rendered, release: HelmRelease, review: Review) -> None:
    holders = pvc_holders(source.kinds)
    live = wherever_allowed(source, [*holders, *pvc_holders(source.kinds, native=True), PVC], rendered.namespaces)
    workloads = [each for each in live if type(each) in holders]
    owners = OwnerReader(source, live)
    owners.read_above(workloads)
    # The owners of every other team's PVCs are none of this release's business.
    namespaces = {*rendered.namespaces, *(each.namespace for each in release.members([*live, *owners.found]))} - {""}
    owners.read_above(each for each in live if each.namespace in namespaces)
    live += [*owners.found, *_namespace_objects(source, namespaces)]
    snapshots = {namespace: _snapshot_of(source, namespace) for namespace in sorted(namespaces)}

    dropped = rendered.lacks(release.members(live))
    deleted = [each for each in dropped if not kept_by(each)]
    pods = readable_in(source, Pod, snapshots) if deleted else []
    ownership = Ownership([*live, *pods])
    for item in deleted:
        snapshot = snapshots.get(item.namespace or item.name) or Snapshot(live)
        review.pruned.append(pruned(item, ownership.deleted_with(item, deleted), release.name, snapshot))

    for uid, (owner, why) in owners.unread.items():
        if owner.namespace in namespaces and not rendered.holds(owner) and any(map(is_data, ownership.under(uid))):
            reason = f"it owns PVCs, is not in the input, and was not read to see if it is the release's: {why}"
            unknown = Unknown(reason, "run plan on the cluster, as a user who may read it", DATA_LOSS)
            review.not_forecast.append(NotForecast(owner, unknown))
    staying = (each for each in workloads if each.namespace in namespaces and each not in deleted)
    review.not_forecast += _dropped_holders(source, staying, rendered, release)
    review.not_forecast += [*_unlisted(release, snapshots), *_of_other_releases(live, rendered, release)]
    review.warnings += [
        f"{Identity.of(each)} is no longer in the release, but stays: it has {kept_by(each)}"
        for each in dropped
        if kept_by(each)
    ]
    review.warnings += _limits(source, release, live, rendered.namespaces)


def _dropped_holders(
    source: Source, workloads: Iterable[Object], rendered: Rendered, release: HelmRelease
) -> Iterator[NotForecast]:
    """What holds a workload's pods back, as a Rollout does in mid-release, lets them all go when it is deleted."""
    for workload, kind in product((each for each in workloads if isinstance(each, Workload)), source.kinds):
        if not (held := forecaster_of(kind).holder_of(workload)):
            continue
        (name, change), resource = held, kind.view.resource
        subject = Identity(resource.group, resource.kind, workload.namespace, name)
        if rendered.holds(subject):
            continue
        try:
            found = source.find(subject, resource.api_version)
            is_dropped = bool(found and release.members([found]) and not kept_by(found))
        except Unread:
            is_dropped = HelmRelease.of(workload) == release
        if is_dropped and (harms := possible_harms(source, [change], Review())):
            reason = f"the input lacks it, and deleting it in mid-release updates the remaining pods of {workload}"
            yield NotForecast(subject, Unknown(reason, "keep it until its release has ended", harms))


def _namespace_objects(source: Source, names: Iterable[str]) -> Iterator[Object]:
    """A chart may hold its own namespace. A user who may not read it could hardly delete it."""
    wanted = ((Identity("", NAMESPACES.kind, "", name), NAMESPACES.api_version) for name in names)
    return (each for each in found_or_unread(source, wanted) if isinstance(each, Object))


def _snapshot_of(source: Source, namespace: str) -> Snapshot:
    snapshot = Snapshot()
    for view in (*pvc_holders(source.kinds), PVC):
        try:
            for item in source.every(view, namespace):
                snapshot.put(item)
        except Unread as error:
            snapshot.unknown[view] = error.message
    return snapshot


def _unlisted(release: HelmRelease, snapshots: dict[str, Snapshot]) -> Iterator[NotForecast]:
    subject = Identity("helm.sh", "Release", release.namespace, release.name)
    for snapshot in (each for each in snapshots.values() if each.unknown):
        # With the PVCs in sight, so is every owner that could take one along.
        harms = DATA_LOSS if PVC in snapshot.unknown else frozenset()
        why = snapshot.unknown.get(PVC) or next(iter(snapshot.unknown.values()))
        kinds = ", ".join(view.resource.plural for view in snapshot.unknown)
        remedy = "run plan as a user who may list them, or on a dump of the whole namespace"
        yield NotForecast(subject, Unknown(f"it may drop {kinds} that were not read: {why}", remedy, harms))


def _of_other_releases(live: Sequence[Object], rendered: Rendered, release: HelmRelease) -> Iterator[NotForecast]:
    """With a mistyped name nothing would ever look dropped."""
    for item in live:
        if (actual := HelmRelease.of(item)) and actual != release and rendered.holds(Identity.of(item)):
            reason = f"it belongs to Helm release {actual}, not to {release}, so what its release drops is unknown"
            remedy = f"pass --helm-release {actual.name} -n {actual.namespace}"
            yield NotForecast(Identity.of(item), Unknown(reason, remedy, DATA_LOSS))


def _limits(source: Source, release: HelmRelease, live: Sequence[Object], namespaces: Sequence[str]) -> Iterator[str]:
    if not release.members(live):
        releases = set(filter(None, map(HelmRelease.of, live)))
        elsewhere = sorted(each.namespace for each in releases if each.name == release.name)
        hint = f", but one of that name has some in {some_of(elsewhere)}; check -n" if elsewhere else ""
        yield f"Helm release {release} has no workload yet{hint}"
    if limit := source.limit_of_search(namespaces):
        yield f"what Helm release {release.name} drops was looked for only {limit}"
