"""Situations of a workload that is being released, added to `stories.STORIES`."""

from kubectl_kruise.kinds.rollout.view import IN_PROGRESS_ANNOTATION
from tests.diagnose.stories.setups import gives, led
from tests.support.manifests import new_image
from tests.support.release_world import ReleaseWorld
from tests.support.releases import kruise_rollout, owned_by_rollout


def run_by_a_rollout(image="shop:2", state="StepPaused", **pause):
    world = ReleaseWorld.releasing(1, "100%", image=image)
    rollout = world.add(kruise_rollout({"replicas": 1, "pause": pause}, {"replicas": "100%"}))
    world.patch(rollout, {"status": {"canaryStatus": {"currentStepIndex": 1, "currentStepState": state}}})
    world.patch(world.release, {"metadata": owned_by_rollout(uid=rollout.uid)})
    world.annotate(world.workload, {IN_PROGRESS_ANNOTATION: '{"rolloutName":"web"}'})
    return world


def updating_beside_a_rollout(**spec):
    world = ReleaseWorld.held()
    world.patch(world.add(kruise_rollout()), {"spec": spec})
    world.edit(new_image("shop:3", updateStrategy={"partition": None}))
    world.step()
    return world


@gives("update-paused", "partition-holds")
def a_ready_batch():
    return ReleaseWorld.releasing(1, "100%")


@gives("new-pods-unhealthy", "batch-not-ready", "partition-holds")
def a_batch_that_crashes():
    return ReleaseWorld.releasing(1, "100%", image="crashing:2")


@gives("partition-holds", after=0)
def a_batch_that_has_only_just_crashed():
    return ReleaseWorld.releasing(1, "100%", image="crashing:2")


@gives("update-paused", "partition-holds")
def a_rollout_that_waits_for_approval():
    return run_by_a_rollout()


@gives("partition-holds")
def a_rollout_in_a_timed_pause():
    return run_by_a_rollout(duration=3600)


@gives("new-pods-unhealthy", "batch-not-ready", "partition-holds")
def a_rollout_whose_batch_crashes():
    return run_by_a_rollout("crashing:2", "StepUpgrade")


@gives("release-bypassed", "update-paused")
def a_partition_removed_behind_a_release():
    world = ReleaseWorld.releasing(1, "100%")
    world.edit(updateStrategy={"partition": None})
    world.settle()
    return world


@gives("release-bypassed", after=0)
def an_update_that_its_rollout_missed():
    return updating_beside_a_rollout()


@gives(after=0)
def an_update_beside_a_disabled_rollout():
    return updating_beside_a_rollout(disabled=True)


@gives("release-leftover", "partition-holds")
def control_by_a_release_that_is_gone():
    world = ReleaseWorld.releasing(1, "100%")
    world.store.remove(world.release)
    return world


@gives("release-leftover", "partition-holds")
def a_release_that_nobody_finalizes():
    world = ReleaseWorld.releasing(1, "100%")
    world.delete(world.release)
    return led(world)


@gives("partition-holds", after=0)
def a_release_that_was_only_just_deleted():
    return a_release_that_nobody_finalizes()
