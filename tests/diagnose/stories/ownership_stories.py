"""Pods without an owner, and owners that are going."""

from kubectl_kruise.common.times import format_time
from tests.diagnose.stories.setups import gives, with_evidence
from tests.support import builders
from tests.support.evidence import (
    cloneset_crd,
    running,
)


@gives("orphaned-pods")
def relabelled_pod():
    world = running()
    world.label(world.pods[0], {"app": "debug"})
    world.settle()
    return world


def left_by_an_earlier_web():
    world = running()
    owner = world.workload.owner_reference() | {"uid": "earlier"}
    world.add(builders.pod("web-old", labels={"app": "web"}, ownerReferences=[owner]))
    return world


@gives("orphaned-pods")
def pod_of_a_dead_owner():
    return left_by_an_earlier_web()


@gives(after=5)
def garbage_collection_in_progress():
    return left_by_an_earlier_web()


def deleted_with(finalizer):
    world = running(pvcs=True)
    world.delete(world.set_finalizers(world.workload, finalizer))
    return world


@gives("owner-being-deleted")
def workload_being_deleted():
    return deleted_with("foregroundDeletion")


@gives("owner-being-deleted")
def crd_being_deleted():
    world = workload_being_deleted()
    return with_evidence(world, cloneset_crd(deletionTimestamp=format_time(world.now)))


@gives()
def deletion_that_orphans():
    return with_evidence(deleted_with("orphan"), cloneset_crd())
