"""`release start`, `promote` and `abort` on each kind, without a server."""

from copy import deepcopy
from itertools import count

import pytest

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.kinds.batchrelease.commands import request_of
from kubectl_kruise.kinds.batchrelease.hold import CONTROL_ANNOTATION
from kubectl_kruise.kinds.batchrelease.planner.abort import order_abort
from kubectl_kruise.kinds.batchrelease.planner.promote import intended_batch, order_promotion
from kubectl_kruise.kinds.batchrelease.planner.start import order_start
from kubectl_kruise.kinds.batchrelease.view import BatchRelease
from tests.support.builders import node
from tests.support.daemonsets import ALPHA, daemonset
from tests.support.manifests import cloneset, new_image
from tests.support.release_world import ReleaseWorld
from tests.support.releases import batch_release, kruise_rollout, owned_by_rollout
from tests.support.statefulsets import statefulset
from tests.support.world import played_once

KINDS = {
    "cloneset": cloneset(replicas=4),
    "asts": statefulset("web", replicas=4),
    "asts unordered": statefulset("web", replicas=4, parallel=True, rolling={"unorderedUpdate": {}}),
    "ads v1alpha1": daemonset("web", version=ALPHA),
    "ads v1beta1": daemonset("web"),
}


def running(manifest=KINDS["cloneset"]):
    return ReleaseWorld.running(manifest, *(node(f"node-{number}") for number in range(4)))


def starting(world, image="shop:2", batches="1,50%,100%", style=None, restarts=False):
    template = deepcopy(world.workload.template)
    template["spec"]["containers"][0]["image"] = image
    request = request_of(batches, style, None, restarts=restarts)
    return order_start(world.workload, template, request, world.snapshot, world.context.manager)


def promoting(world, index=None, is_forced=False):
    index = intended_batch(world.release) if index is None else index
    return order_promotion(world.release, world.snapshot, index, is_forced=is_forced)


def aborting(world):
    return order_abort(world.release, world.snapshot, world.context.manager)


def give(world, order, *, killed_after=None, settles=True):
    for action in (*order.actions, *filter(None, [order.receipt]))[:killed_after]:
        world.store.apply(action)
    if settles:
        world.settle()


@played_once
def released(*arguments, **options):
    world = running()
    give(world, starting(world, *arguments, **options))
    return world


@pytest.mark.parametrize("manifest", KINDS.values(), ids=KINDS)
def test_each_kind_goes_through_its_batches_and_can_be_released_again(manifest):
    world = running(manifest)
    for image in ("shop:2", "shop:3"):
        give(world, starting(world, image))
        for updated in (1, 2, 4):
            assert (world.ready_images()[image], world.position[2]) == (updated, "Ready")
            give(world, promoting(world))
        assert (world.release.phase, world.release.finalizers, world.partition or 0) == ("Completed", [], 0)
        assert world.batches() == {"1": 1, "2": 1, "3": 2}
        assert promoting(world).actions == starting(world, image).actions == ()


@pytest.mark.parametrize("manifest", KINDS.values(), ids=KINDS)
@pytest.mark.parametrize("last_open", [0, 2])
def test_an_abort_returns_every_pod_to_the_very_revision(manifest, last_open):
    world = running(manifest)
    before = {pod.revision_label for pod in world.pods}
    give(world, starting(world))
    give(world, promoting(world, last_open, is_forced=True))
    give(world, aborting(world))
    assert (world.ready_images(), {pod.revision_label for pod in world.pods}) == ({"shop:1": 4}, before)
    assert (world.release.phase, world.workload.annotations.get(CONTROL_ANNOTATION)) == ("Completed", None)


def test_the_hold_travels_with_the_template():
    change, _ = starting(running()).actions
    assert (change.patch["spec"].keys(), change.is_guarded) == ({"template", "updateStrategy"}, True)
    assert change.patch["spec"]["updateStrategy"] == {"partition": "100%"}


@pytest.mark.parametrize("has_loop", [True, False], ids=["beside a loop", "alone"])
@pytest.mark.parametrize(
    ("earlier", "order", "most_new", "end"),
    [
        ([], starting, 1, {"shop:1": 3, "shop:2": 1}),
        ([starting, aborting], starting, 1, {"shop:1": 3, "shop:2": 1}),
        ([starting], lambda world: starting(world, "shop:3", restarts=True), 1, None),
        ([starting], lambda world: promoting(world, 1), 2, {"shop:1": 2, "shop:2": 2}),
        ([starting], aborting, 1, {"shop:1": 4}),
    ],
    ids=["start", "start after another", "restart", "promote", "abort"],
)
@pytest.mark.slow
def test_a_command_that_is_killed_after_any_write_can_be_repeated(earlier, order, most_new, end, has_loop):
    for writes in count():
        world = running()
        for each in earlier:
            give(world, each(world))
        planned = order(world)
        give(world, planned, killed_after=writes, settles=has_loop)
        assert max(world.images().get(image, 0) for image in ("shop:2", "shop:3")) <= most_new
        give(world, order(world))
        assert world.images() == end or (end is None and world.images()["shop:3"] == 1)
        assert (order(world).actions, len(world.snapshot.all(BatchRelease))) == ((), 1)
        if writes == len(planned.actions):
            break


@pytest.mark.parametrize("is_forced", [False, True])
def test_the_repeat_of_a_killed_promotion_opens_no_further_batch_and_the_one_after_does(is_forced):
    world = released()
    give(world, promoting(world), killed_after=1)
    repeat = promoting(world, is_forced=is_forced)
    give(world, repeat)
    assert "batch 2 of 3 (50%) of batchrelease/web is already open: an interrupted" in repeat.outlook
    assert world.images()["shop:2"] == 2
    give(world, promoting(world))
    assert world.images() == {"shop:2": 4}


@pytest.mark.parametrize("version", [(1, 6), (1, 9)])
@pytest.mark.parametrize("reserved", [[0, 1], [2], [3], [1, 4]])
def test_reserved_ordinals_do_not_widen_a_batch(version, reserved):
    world = ReleaseWorld.running(statefulset("web", replicas=4, reserveOrdinals=reserved), version=version)
    give(world, starting(world))
    for updated in (1, 2, 4):
        assert (world.images()["shop:2"], world.position[2]) == (updated, "Ready")
        give(world, promoting(world))


@pytest.mark.parametrize("parallel", [False, True])
def test_an_abort_names_the_pod_that_will_not_go_back_by_itself(parallel):
    world = running(statefulset("web", parallel=parallel))
    give(world, starting(world, "crashing:2"))
    abort = aborting(world)
    give(world, abort)
    assert ["kubectl delete pod web-2 " in each for each in abort.warnings] == [True] * world.images().get(
        "crashing:2", 0
    )
    assert bool(abort.warnings) is not parallel


def test_an_abort_lifts_the_hold_of_a_release_that_no_controller_ever_saw():
    world = running()
    give(world, starting(world), settles=False)
    give(world, aborting(world))
    assert (world.images(), world.partition, world.release.phase) == ({"shop:1": 4}, None, "Completed")


def test_an_abort_finds_the_old_template_of_a_release_that_was_written_by_hand():
    world = ReleaseWorld.releasing(1, "100%", batchPartition=1)
    give(world, aborting(world))
    assert world.images() == {"shop:1": 10}


def with_others(*manifests):
    world = running()
    for manifest in manifests:
        world.add(manifest)
    return world


def after(*steps, **options):
    world = released(**options)
    for step in steps:
        give(world, step(world))
    return world


def retemplated():
    world = released()
    world.edit(new_image("shop:3"))
    world.settle()
    return world


def forgetful():
    world = running(cloneset(revisionHistoryLimit=0))
    give(world, starting(world, batches="100%"))
    return world


@pytest.mark.parametrize(
    ("situation", "order", "words"),
    [
        (running, lambda world: starting(world, batches=""), "--batches is empty"),
        (running, lambda world: starting(world, batches="1,,2"), "'' is neither a count"),
        (running, lambda world: starting(world, batches="2,1"), "decreases from 2 to 1"),
        (running, lambda world: starting(world, batches="3,25%"), "decreases from 3 to 25% with 4 replicas"),
        (running, lambda world: starting(world, style="canary"), "only for a Deployment"),
        (lambda: running(KINDS["asts"]), lambda world: starting(world, style="blue-green"), "is not supported"),
        (lambda: running(cloneset(updateStrategy={"type": "OnDelete"})), starting, "OnDelete"),
        (lambda: running(cloneset(replicas=0)), starting, "nothing to release in batches"),
        (lambda: with_others(kruise_rollout()), starting, "is released by rollout/web"),
        (lambda: with_others(batch_release(1, name="first")), starting, "already being released by batchrelease/first"),
        (released, lambda world: starting(world, "shop:3"), "or begin it again with --restart"),
        (released, lambda world: promoting(world, 7), "has no batch 8"),
        (released, lambda world: promoting(world, 2), "would skip batch 2 of 3"),
        (lambda: released("crashing:2"), promoting, "0 of 1 updated pods are ready"),
        (retemplated, lambda world: promoting(world, is_forced=True), "got another template"),
        (lambda: after(aborting), promoting, "was aborted"),
        (lambda: after(promoting, batches="1"), aborting, "is already over"),
        (forgetful, aborting, "is no longer stored"),
        *(
            (lambda: with_others(batch_release(1, metadata=owned_by_rollout())), order, "belongs to rollout/web")
            for order in (starting, promoting, aborting)
        ),
    ],
)
def test_what_cannot_be_done_safely_is_refused(situation, order, words):
    world = situation()
    with pytest.raises(UserError, match=words):
        order(world)
