"""Reads the releases of the workloads that `status` looks into, and the workloads of its releases."""

from collections.abc import Iterable, Sequence
from functools import partial

from kubectl_kruise.kinds.batchrelease.references import Reference, target_of
from kubectl_kruise.kinds.batchrelease.view import RELEASABLE, BatchRelease
from kubectl_kruise.kinds.deployment.view import Deployment, ReplicaSet
from kubectl_kruise.kinds.rollout.view import KruiseRollout
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.source.reads import Reads


def read_releases(reads: Reads, subjects: Sequence[Managed]) -> None:
    """Those that are aimed at these workloads, or at the workloads of these releases, and likewise the Rollouts."""
    targets: dict[str, set[Reference | None]] = {}
    for each in subjects:
        if isinstance(each, (BatchRelease, *RELEASABLE)):
            target = each.target if isinstance(each, BatchRelease) else Reference.to(each)
            targets.setdefault(each.namespace, set()).add(target)

    def aimed(view: type[Object], namespace: str | None) -> Iterable[Object]:
        return (
            each for each in reads.quick.every(view, namespace) if target_of(each) in targets.get(each.namespace, ())
        )

    if not targets:
        return
    for view in (BatchRelease, KruiseRollout):
        reads.start(view, partial(aimed, view, None if len(targets) > 1 else next(iter(targets))))


def read_released(reads: Reads, subjects: Sequence[Managed], manager: Manager) -> list[Managed]:
    """What the releases among these act on. Returns the workloads that were not among them, to be looked into too."""
    releases = [each for each in subjects if isinstance(each, BatchRelease)]
    snapshot = reads.snapshot
    unread = [each for each in releases if each.workload(snapshot) is None]
    for release in unread:
        view, target = release.target_view, release.target
        if view and target and reads.reader.may_serve(view):
            reads.one(view, release.namespace, target.name)
    reads.wait()
    workloads = dict.fromkeys(filter(None, (release.workload(snapshot) for release in releases)))
    added = [each for each in workloads if isinstance(each, Workload) and each not in subjects]
    needed = {(view, each.namespace) for each in added for view in reads.reader.kinds.of(each).needs(manager)}
    for member, namespace in needed:
        if member not in reads.reader.kinds.of(BatchRelease).needs(manager):
            reads.every(member, namespace)
    for namespace in {each.namespace for each in workloads if isinstance(each, Deployment)}:
        owners = {each.uid for each in (*releases, *workloads)}
        reads.start(Deployment, partial(_descendants, reads, namespace, owners))
    reads.wait()
    return list(added)


def _descendants(reads: Reads, namespace: str, owners: set[str]) -> list[Object]:
    canaries = [each for each in reads.reader.every(Deployment, namespace) if each.controller_uid in owners]
    owners = owners | {each.uid for each in canaries}
    return [*canaries, *(each for each in reads.reader.every(ReplicaSet, namespace) if each.controller_uid in owners)]
