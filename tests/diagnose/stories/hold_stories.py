"""Partitions, pauses and hooks."""

from tests.diagnose.stories.setups import IN_PLACE, edited, gives, led, lose_node, rolled
from tests.support.evidence import (
    running,
)
from tests.support.manifests import new_image, template

HOOK = {"labelsHandler": {"example.com/hold": "true"}}


def hooked(name, **spec):
    labelled = template("web")
    labelled["metadata"]["labels"] |= HOOK["labelsHandler"]
    return {"template": labelled, "lifecycle": {name: HOOK}, **spec}


@gives("partition-holds")
def canary():
    return rolled("shop:2", partition="40%")


@gives("new-pods-unhealthy")
def fewer_updated_than_the_partition_allows():
    return rolled("never-ready:2", partition=2)


@gives()
def partition_with_no_old_pods():
    return running(updateStrategy={"partition": 2})


@gives("hook-waiting")
def pre_delete_hook_holds_a_scale_in():
    return edited(given=hooked("preDelete"), replicas=2)


@gives("hook-waiting")
def pre_delete_hook_holds_a_pod_on_a_lost_node():
    world = pre_delete_hook_holds_a_scale_in()
    lose_node(world, next(pod for pod in world.pods if pod.state == "PreparingDelete"))
    return world


@gives("hook-waiting")
def pre_delete_hook_holds_a_recreation():
    return edited(new_image("shop:2"), given=hooked("preDelete"))


@gives("hook-waiting")
def in_place_hook_holds_an_update():
    return edited(new_image("shop:2"), given=hooked("inPlaceUpdate", updateStrategy=IN_PLACE))


@gives("hook-waiting")
def pre_normal_hook_admits_no_pod():
    return running(lifecycle={"preNormal": HOOK})


@gives("new-pods-unhealthy")
def unscheduled_with_no_pre_normal_hook():
    world = running()
    world.edit(replicas=4)
    for _ in range(3):
        world.step(react=False)
    return world


@gives()
def hook_keys_on_normal_pods():
    return running(**hooked("preDelete"))


@gives("update-paused")
def paused():
    return led(rolled("shop:2", paused=True))


@gives("update-paused")
def on_delete():
    return rolled("shop:2", type="OnDelete")


@gives()
def paused_with_every_pod_updated():
    return running(updateStrategy={"paused": True})


@gives("partition-overshot", "partition-holds")
def partition_raised_too_late():
    world = canary()
    world.edit(updateStrategy={"partition": 4})
    world.settle()
    return world


@gives("partition-overshot", "partition-holds")
def three_revisions_at_once():
    world = rolled("shop:2", partition=2)
    world.edit(new_image("shop:3", updateStrategy={"partition": 4}))
    world.settle()
    return world
