"""Which releases we run, and in which way. Every refusal is an InvalidField, and nothing is written for one."""

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kinds.batchrelease.plan import PLAN_PATH, RollingStyle, refuse_decrease
from kubectl_kruise.kinds.batchrelease.planner.blue_green import BlueGreenCloneSet, BlueGreenDeployment
from kubectl_kruise.kinds.batchrelease.planner.canary import Canary
from kubectl_kruise.kinds.batchrelease.planner.driver import Driver
from kubectl_kruise.kinds.batchrelease.planner.partition import (
    PartitionedCloneSet,
    PartitionedDaemonSet,
    PartitionedNativeStatefulSet,
    PartitionedStatefulSet,
)
from kubectl_kruise.kinds.batchrelease.view import COMPLETED, BatchRelease, controlling_release, releases_of
from kubectl_kruise.kinds.deployment.view import Deployment
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.snapshot import Snapshot

# By group and kind. The first is the one that `release start` picks.
DRIVERS: dict[tuple[str, str], tuple[type[Driver], ...]] = {
    ("apps.kruise.io", "CloneSet"): (PartitionedCloneSet, BlueGreenCloneSet),
    ("apps.kruise.io", "StatefulSet"): (PartitionedStatefulSet,),
    ("apps.kruise.io", "DaemonSet"): (PartitionedDaemonSet,),
    ("apps", "StatefulSet"): (PartitionedNativeStatefulSet,),
    ("apps", "Deployment"): (Canary, BlueGreenDeployment),
}
_REFERENCE_PATH = "spec.workloadRef"
_STYLE_PATH = f"{PLAN_PATH}.rollingStyle"


def driver_type(release: BatchRelease) -> type[Driver]:
    target = release.target
    if target is None:
        raise InvalidField(_REFERENCE_PATH, "needs an apiVersion, a kind and a name")
    drivers = DRIVERS.get((target.group, target.kind)) if release.target_view else None
    if not drivers:
        kinds = ", ".join(f"{kind}.{group}" for group, kind in DRIVERS)
        problem = f"{target.kind}.{target.group or 'core'} cannot be released in batches"
        raise InvalidField(_REFERENCE_PATH, problem, remedy=f"name one of {kinds}")
    by_style = {driver.style: driver for driver in drivers}
    # Only a Deployment has canaries. On other kinds a Rollout writes that style and means partition.
    driver = by_style.get(release.style) or (
        by_style.get(RollingStyle.PARTITION) if release.style is RollingStyle.CANARY else None
    )
    if driver is None:
        is_advanced = release.style is RollingStyle.PARTITION
        problem = "needs Kruise Rollouts' Advanced Deployment controller" if is_advanced else "is not supported"
        remedy = f"use {' or '.join(map(str, by_style))} style"
        raise InvalidField(_STYLE_PATH, f"{release.style} style for a {target.kind} {problem}", remedy=remedy)
    return driver


def driver_of(release: BatchRelease, snapshot: Snapshot) -> Driver | None:
    """None if the workload is not in the snapshot."""
    driver, workload = driver_type(release), release.workload(snapshot)
    return driver(release, workload, snapshot) if workload else None


def is_begun_elsewhere(release: BatchRelease, snapshot: Snapshot) -> bool:
    """Whether it is a partition-style release of a Deployment that Kruise Rollouts, which alone can, has begun."""
    workload = release.workload(snapshot)
    return isinstance(workload, Deployment) and release.controls(workload) and release.style is RollingStyle.PARTITION


def admit(driver: Driver) -> None:
    release, workload = driver.release, driver.workload
    if rival := rival_of(release, workload, driver.snapshot):
        remedy = "finish or abort that one first, or delete this one"
        raise InvalidField(_REFERENCE_PATH, f"{workload} is already being released by {rival}", remedy=remedy)
    batches = release.plan.batches
    # Once it is under way, scaling may reorder counts and percentages, and that must not strand it.
    if not driver.is_under_release:
        refuse_decrease(batches, f"{PLAN_PATH}.batches", driver.desired)
        if driver.obstacle:
            raise InvalidField(_REFERENCE_PATH, f"{workload} cannot take a {driver.style} release: {driver.obstacle}")


def rival_of(release: BatchRelease, workload: Object, snapshot: Snapshot) -> BatchRelease | None:
    """The live release that controls the workload or, until one does, an older one that is going to."""
    controlling = controlling_release(workload, snapshot)
    if controlling and controlling.phase != COMPLETED:
        return None if controlling.uid == release.uid else controlling
    for other in releases_of(workload, snapshot):
        if other.uid == release.uid:
            break
        if other.phase != COMPLETED and (other.phase or _is_sound(other)):
            return other
    return None


def _is_sound(release: BatchRelease) -> bool:
    try:
        return bool(driver_type(release) and release.plan)
    except InvalidField:
        return False


def release_of(workload: Managed, snapshot: Snapshot) -> BatchRelease | None:
    """The one that is under way, or else the last that was."""
    releases = releases_of(workload, snapshot)
    running = (each for each in releases if each.phase != COMPLETED and not rival_of(each, workload, snapshot))
    controlling = controlling_release(workload, snapshot)
    if controlling and controlling.phase != COMPLETED and controlling in releases:
        return controlling
    return next(running, releases[-1] if releases else None)
