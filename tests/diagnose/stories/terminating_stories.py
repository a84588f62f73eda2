"""Pods that should be gone, or have failed."""

from kubectl_kruise.model.node import Node
from tests.diagnose.stories.setups import gives, hanging, lose_node, unreadable, with_evidence
from tests.support import builders
from tests.support.evidence import (
    running,
)
from tests.support.manifests import template


def unstoppable(**spec):
    """One pod of a set without PVCs was deleted and replaced, and its node has not ended it."""
    world = running(**spec)
    pod = world.delete(world.pods[0])
    world.snapshot.remove(type(pod), pod.namespace, pod.name)
    world.settle()
    return with_evidence(world, pod), pod


@gives("terminating-node-lost")
def terminating_on_a_lost_node():
    world, pod = unstoppable()
    lose_node(world, pod)
    return world


@gives("terminating-node-lost")
def terminating_on_a_deleted_node():
    world, pod = unstoppable()
    world.snapshot.remove(Node, "", pod.node_name)
    return world


@gives("node-not-ready")
def long_grace_period_on_a_lost_node():
    world, pod = unstoppable(template=template("web", terminationGracePeriodSeconds=3600))
    lose_node(world, pod)
    return world


@gives()
def slow_shutdown_inside_the_grace_period():
    return unstoppable(template=template("web", terminationGracePeriodSeconds=3600))[0]


@gives("terminating-on-node")
def terminating_on_a_cordoned_node():
    world, pod = unstoppable()
    return with_evidence(world, Node(builders.node(pod.node_name, unschedulable=True)))


@gives()
def terminating_on_a_node_that_may_not_be_read():
    return unreadable(unstoppable()[0], Node)


@gives("terminating-finalizer")
def finalizer_without_pvcs():
    return hanging()


@gives("terminating-finalizer", "pod-name-held")
def finalizer_with_reused_pvcs():
    return hanging(pvcs=True)


@gives("terminating-finalizer", "pvc-loss-ahead")
def finalizer_with_reuse_off():
    return hanging(pvcs=True, scaleStrategy={"disablePVCReuse": True})


@gives(after=10)
def finalizer_that_is_not_overdue():
    return hanging(pvcs=True)


@gives()
def finalizer_on_a_pod_that_nobody_deleted():
    world = running()
    world.set_finalizers(world.pods[0], "example.com/stuck")
    return world


def failed(**spec):
    world = running(**spec)
    world.fail(world.pods[0])
    world.settle()
    return world


@gives("pod-name-held", "failed-pods-piling")
def failed_pod_with_reused_pvcs():
    return failed(pvcs=True)


@gives("failed-pods-piling")
def failed_pod():
    return failed()


@gives()
def failed_pod_of_another_owner():
    world = running()
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": "web", "uid": "job", "controller": True}
    world.fail(world.add(builders.pod("job-1", labels={"app": "web"}, ownerReferences=[owner])))
    return world
