"""Situations of StatefulSets, which join the others."""

from kubectl_kruise.kinds.statefulset.view import RESIZE_GATE
from tests.diagnose.stories.setups import gives, led
from tests.support.builders import node, patched
from tests.support.manifests import DATA_PVC, new_image
from tests.support.statefulsets import RETENTION, hooked, retention, statefulset
from tests.support.world import World

NODES = [node(f"node-{number}") for number in (1, 2, 3)]


def changed(manifest, patch=None, *, gates=RETENTION, **spec):
    world = World.running(manifest, *NODES, gates=gates)
    world.edit(patch, **spec)
    world.settle()
    return world


@gives()
def reserved_ordinal_with_a_retained_pvc():
    return changed(statefulset(pvcs=True), reserveOrdinals=[1])


@gives("partition-holds")
def statefulset_at_its_partition():
    return changed(statefulset(pvcs=True, rolling={"partition": 2}), new_image("shop:2"))


@gives("new-pods-unhealthy", "ordinal-blocked")
def broken_ordered_rollout():
    return changed(statefulset(pvcs=True), new_image("shop:never-ready"))


@gives(after=60)
def ordered_rollout_whose_pod_is_still_starting():
    return broken_ordered_rollout()


@gives("ordinal-blocked")
def ordered_rollout_that_stays_blocked_after_the_revert():
    world = broken_ordered_rollout()
    world.edit(new_image("shop:1"))
    world.settle()
    return world


@gives("terminating-finalizer", "pod-name-held", "ordinal-blocked")
def terminating_pod_ahead_of_a_scale_out():
    world = changed(statefulset(pvcs=True))
    world.hang(world.pods[1])
    world.edit(replicas=4)
    world.settle()
    return world


@gives("hook-waiting")
def ordered_update_held_by_a_hook():
    return changed(hooked("preDelete"), new_image("shop:2"))


@gives("budget-spent-elsewhere")
def parallel_update_behind_a_broken_old_pod():
    world = changed(statefulset(parallel=True))
    world.set_ready(world.pods[0], False)
    world.edit(new_image("shop:2"))
    world.settle()
    return world


@gives("inplace-not-possible", "update-paused")
def statefulset_change_that_needs_new_pods():
    manifest = statefulset(pvcs=True, rolling={"podUpdatePolicy": "InPlaceIfPossible", "paused": True})
    return changed(manifest, template={"spec": {"serviceAccountName": "other"}})


@gives("pvc-loss-ahead")
def retention_policy_that_deletes():
    return changed(statefulset(pvcs=True, **retention(deleted="Delete")))


@gives("pvc-loss-ahead", after=0)
def scale_in_that_takes_pvcs():
    world = changed(statefulset(pvcs=True, **retention(scaled="Delete")))
    world.edit(replicas=2)
    return led(world)


@gives("pvc-leftover", "pvc-loss-ahead")
def pvc_from_before_the_policy_said_delete():
    world = changed(statefulset(pvcs=True), replicas=2)
    world.edit(**retention(scaled="Delete"))
    world.settle()
    return world


@gives("claim-template-drift")
def pvc_that_cannot_be_resized():
    manifest = statefulset(pvcs=True, volumeClaimUpdateStrategy={"type": "OnPodRollingUpdate"})
    shared = patched(DATA_PVC, spec={"accessModes": ["ReadWriteMany"]})
    return changed(manifest, gates=[RESIZE_GATE], volumeClaimTemplates=[shared])
