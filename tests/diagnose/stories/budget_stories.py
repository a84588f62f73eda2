"""Budgets that are used up."""

from kubectl_kruise.model.lease import Lease
from tests.diagnose.stories.hold_stories import pre_delete_hook_holds_a_scale_in
from tests.diagnose.stories.setups import gives, led, lose_node, rolled, unreadable
from tests.support import builders
from tests.support.evidence import (
    LONG,
    running,
)
from tests.support.manifests import new_image


@gives("node-not-ready", "budget-spent-elsewhere")
def updated_pod_on_a_dead_node():
    world = rolled("shop:2", partition=4)
    pod = next(pod for pod in world.pods if pod.containers[0]["image"] == "shop:2")
    world.set_ready(pod, False)
    lose_node(world, pod)
    world.edit(updateStrategy={"partition": 0})
    world.settle(0)
    return world


@gives()
def broken_old_pods_are_updated_for_free():
    world = running(image="never-ready:1")
    world.advance(LONG)
    world.edit(new_image("shop:2"))
    world.step(react=False)
    return unreadable(world, Lease)


@gives("new-pods-unhealthy", "scale-throttled")
def scale_out_limited_by_unready_pods():
    return running(image="never-ready:1", scaleStrategy={"maxUnavailable": 1})


@gives("hook-waiting", "scale-throttled")
def scale_in_behind_a_marked_pod():
    world = pre_delete_hook_holds_a_scale_in()
    world.edit(replicas=1)
    world.settle(0)
    return world


@gives(after=60)
def scale_out_that_is_being_paced():
    return scale_out_limited_by_unready_pods()


def protected(world, allowed):
    world.add(builders.budget("pub", allowed=allowed) | {"spec": {"selector": {"matchLabels": {"app": "web"}}}})
    return led(world)


@gives("disruption-denied")
def spent_budget_stops_a_scale_in():
    world = running()
    world.edit(replicas=2)
    return protected(world, 0)


@gives("controller-stalled")
def budget_with_room():
    world = running()
    world.edit(replicas=2)
    return protected(world, 1)


@gives()
def spent_budget_with_nothing_to_disrupt():
    return protected(running(), 0)
