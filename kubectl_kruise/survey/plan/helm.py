"""Finds what a Helm release has in the cluster and no longer holds. Helm's own record is a Secret, never read."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from kubectl_kruise.insight.forecast.pruning import Ownership, is_data, pruned
from kubectl_kruise.insight.forecast.review import NotForecast, Review
from kubectl_kruise.insight.forecast.unknown import ANY_HARM, Harm, Unknown
from kubectl_kruise.model.claim import Claim
from kubectl_kruise.model.cloneset import CloneSet
from kubectl_kruise.model.daemonset import AdvancedDaemonSet
from kubectl_kruise.model.edits.kinds import UNITED_DEPLOYMENTS
from kubectl_kruise.model.helm_release import RESOURCE_POLICY_ANNOTATION, HelmRelease, is_hook, is_kept
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import NAMESPACES, Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.statefulset import AdvancedStatefulSet, NativeStatefulSet
from kubectl_kruise.model.text import some_of
from kubectl_kruise.survey.plan.sources import Source, Unread, wherever_allowed

_MOST_LOOKUPS = 3
_DATA_LOSS = frozenset([Harm.DATA_LOSS])


class _UnitedDeployment(Object):
    resource = UNITED_DEPLOYMENTS


_KRUISE_VIEWS = (CloneSet, AdvancedStatefulSet, AdvancedDaemonSet, _UnitedDeployment)


class Input:
    """The objects that Helm would be given."""

    def __init__(self, objects: Sequence[Json], namespace: str) -> None:
        self.manifests = {Identity.in_manifest(raw, namespace): raw for raw in objects if not is_hook(raw)}
        self.namespaces = sorted({namespace, *(each.namespace for each in self.manifests)})
        # A manifest does not tell whether its kind has a namespace.
        self._held = {*self.manifests, *(each._replace(namespace="") for each in self.manifests)}

    def holds(self, subject: Identity) -> bool:
        return subject in self._held


def forecast_pruning(source: Source, objects: Sequence[Json], name: str, review: Review) -> None:
    release, given = HelmRelease(name, source.namespace), Input(objects, source.namespace)
    holdings = _Holdings(source, given, release)
    dropped = [each for each in holdings.members if not (given.holds(Identity.of(each)) or each.is_deleting)]
    deleted = [each for each in dropped if not is_kept(each)]
    for namespace in {_scope(each) for each in deleted}:
        holdings.add(Pod, namespace)
    ownership = Ownership(holdings.objects)
    for item in deleted:
        going = ownership.deleted_with(item, deleted)
        review.pruned.append(pruned(item, going, name, holdings.snapshots[_scope(item)]))
    review.warnings += [
        f"{Identity.of(each)} is no longer in the release, but stays: it has {RESOURCE_POLICY_ANNOTATION}: keep"
        for each in dropped
        if is_kept(each)
    ]
    review.not_forecast += holdings.doubts(ownership)
    review.not_forecast += _of_other_releases(holdings.objects, given, release)
    review.warnings += holdings.warnings()


def _scope(item: Object) -> str:
    return item.name if Identity.of(item).is_of(NAMESPACES) else item.namespace


class _Holdings:
    """A release's workloads and PVCs, those that may be its own through an owner, and these owners."""

    def __init__(self, source: Source, given: Input, release: HelmRelease) -> None:
        self._source, self._given, self._release = source, given, release
        self._unread_owners: dict[str, tuple[Identity, str]] = {}
        self.snapshots: dict[str, Snapshot] = {}
        self._everywhere = [each for view in _KRUISE_VIEWS for each in wherever_allowed(source, view, given.namespaces)]
        self._everywhere += wherever_allowed(source, NativeStatefulSet, given.namespaces)
        self._everywhere += wherever_allowed(source, Claim, given.namespaces)
        self._owners: list[Object] = []
        self._looked_up = {each.uid for each in self._everywhere}
        self._find_owners([each for each in self._everywhere if isinstance(each, _KRUISE_VIEWS)])
        for namespace in sorted({*given.namespaces, *(each.namespace for each in self.members)} - {""}):
            self.snapshots[namespace] = Snapshot(each for each in self._everywhere if each.namespace == namespace)
            for view in (*_KRUISE_VIEWS, Claim):
                self._note_if_unread(view, namespace)
            with suppress(Unread):
                found = source.find(Identity("", NAMESPACES.kind, "", namespace), NAMESPACES.api_version)
                self._owners += [found] if found else []
        self.snapshots[""] = Snapshot(self._everywhere)
        self._find_owners([each for each in self._everywhere if each.namespace in self.snapshots])
        self._pods: list[Object] = []

    @property
    def objects(self) -> list[Object]:
        return [*self._everywhere, *self._owners, *self._pods]

    @property
    def members(self) -> list[Object]:
        # A controller may copy its own object's annotations to what it makes.
        found = (each for each in (*self._everywhere, *self._owners) if each.controller_uid is None)
        return [each for each in found if HelmRelease.of(each) == self._release]

    def add(self, view: type[Pod], namespace: str) -> None:
        with suppress(Unread):
            self._pods += self._source.every(view, namespace) if namespace else []

    def _note_if_unread(self, view: type[Object], namespace: str) -> None:
        try:
            self._source.every(view, namespace)
        except Unread as error:
            self.snapshots[namespace].unknown[view] = error.message

    def _find_owners(self, dependents: list[Object]) -> None:
        """Any kind may own a workload or a PVC, such as an operator's."""
        for item in dependents:
            for reference in item.owners:
                owner, uid = Identity.of_owner(reference, item.namespace), reference.get("uid", "")
                if uid in self._looked_up or owner.is_of(Pod.resource) or self._given.holds(owner):
                    continue
                self._looked_up.add(uid)
                try:
                    found = self._source.find(owner, reference.get("apiVersion", ""))
                except Unread as error:
                    self._unread_owners[uid] = owner, error.message
                    continue
                if found and found.uid == uid:
                    self._owners.append(found)
                    dependents.append(found)

    def doubts(self, ownership: Ownership) -> Iterator[NotForecast]:
        remedy = "run plan on the cluster, as a user who may read it"
        for uid, (owner, why) in self._unread_owners.items():
            if owner.namespace in self.snapshots and any(map(is_data, ownership.under(uid))):
                reason = f"it owns PVCs and is not in the input, and whether it is the release's was not read: {why}"
                yield NotForecast(owner, Unknown(reason, remedy, _DATA_LOSS))
        for namespace, snapshot in self.snapshots.items():
            if snapshot.unknown:
                # With the PVCs in sight, so is every owner that could take one along.
                harms = _DATA_LOSS if Claim in snapshot.unknown else frozenset()
                kinds = ", ".join(view.resource.full_name for view in snapshot.unknown)
                reason = f"it may have dropped objects in {namespace} that were not read: {kinds}"
                subject = Identity("helm.sh", "Release", self._release.namespace, self._release.name)
                yield NotForecast(subject, Unknown(reason, "run plan as a user who may list them", harms))

    def warnings(self) -> Iterator[str]:
        name, namespace = self._release
        releases = set(filter(None, map(HelmRelease.of, self._everywhere)))
        if not self.members:
            elsewhere = sorted(each.namespace for each in releases if each.name == name)
            hint = f", but one of that name has some in {some_of(elsewhere)}; check -n" if elsewhere else ""
            yield f"Helm release {name} in {namespace} has no workload yet{hint}"
        if limit := self._source.limit_of_search(self._given.namespaces):
            yield f"dropped workloads of Helm release {name} were looked for only {limit}"


def _of_other_releases(live: Sequence[Object], given: Input, release: HelmRelease) -> Iterator[NotForecast]:
    """With a mistyped name nothing would ever look dropped."""
    for item in live:
        if (actual := HelmRelease.of(item)) and actual != release and given.holds(Identity.of(item)):
            reason = (
                f"it belongs to Helm release {actual.name} in {actual.namespace}, not to {release.name} in "
                f"{release.namespace}, so what its release drops is unknown"
            )
            remedy = f"pass --helm-release {actual.name} -n {actual.namespace}"
            yield NotForecast(Identity.of(item), Unknown(reason, remedy, ANY_HARM - {Harm.RECREATE}))


def lacking_workloads(source: Source, objects: Sequence[Json], live: Sequence[Object]) -> Iterator[str]:
    """Without the flag the input may be just a part of a release, so what it lacks is only named."""
    given = Input(objects, source.namespace)
    for release in sorted(_releases_of(source, given, live)):
        namespaces = sorted({release.namespace, *given.namespaces})
        found = (each for view in _KRUISE_VIEWS for each in wherever_allowed(source, view, namespaces))
        members = (each for each in found if HelmRelease.of(each) == release and each.controller_uid is None)
        subjects = (Identity.of(each) for each in members if not (is_kept(each) or each.is_deleting))
        if lacking := sorted(str(each) for each in subjects if not given.holds(each)):
            yield (
                f"Helm release {release.name} has workloads that the input lacks: {some_of(lacking, 20)}. If the input "
                f"is the whole release, Helm deletes them; pass --helm-release {release.name} to forecast that"
            )


def _releases_of(source: Source, given: Input, live: Sequence[Object]) -> set[HelmRelease]:
    labelled = (HelmRelease.labelled_in(raw, source.namespace) for raw in given.manifests.values())
    releases = set(filter(None, (*map(HelmRelease.of, live), *labelled)))
    if releases or live:
        return releases
    # Its only workload may be the one that was dropped or renamed.
    known = {
        Identity.of(each): each for view in _KRUISE_VIEWS for each in wherever_allowed(source, view, given.namespaces)
    }
    if not any(map(HelmRelease.of, known.values())):
        return releases
    others = ((subject, raw) for subject, raw in given.manifests.items() if subject.kind != "Secret")
    for subject, raw in islice(sorted(others, key=lambda pair: "kruise.io" in pair[0].group), _MOST_LOOKUPS):
        with suppress(Unread):
            if (found := source.find(subject, raw["apiVersion"])) and (release := HelmRelease.of(found)):
                return {release}
    return releases
