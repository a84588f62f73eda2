"""When an update of images is over, on nodes that take their time and report images as real runtimes do."""

import json

import pytest

from kubectl_kruise.model.in_place_record import STATE_ANNOTATION
from kubectl_kruise.model.pod import IN_PLACE_GATE
from kubectl_kruise.planner.in_place.container_restarts import RESTARTS_ANNOTATION
from kubectl_kruise.simulate.containers import image_id, needs_start
from kubectl_kruise.simulate.node import DAEMON_ANNOTATION
from tests.support.in_place import each_kind, running_in_place
from tests.support.world import uids

PRE_STOP = 20
PINNED = image_id("shop:1")
OLD_KUBELET = (1, 31)


def app(image):
    return {"name": "app", "image": image, "lifecycle": {"preStop": {"sleep": {"seconds": PRE_STOP}}}}


def roll(world, image, seconds=float("inf"), *, by_manager=False):
    """Fails if the gate opens while a restart is still to come."""
    world.edit(template={"spec": {"containers": [app(image)]}})
    while world.pods[0].containers[0]["image"] != image:
        world.step()
    if by_manager:
        world.annotate(world.pods[0], {RESTARTS_ANNOTATION: None})
    opened_on = set()

    def watch(_):
        [pod] = world.pods
        if pod.condition(IN_PLACE_GATE) == "True":
            opened_on.add(pod.container_statuses["app"]["containerID"])
            assert len(opened_on) == 1, "the gate was open during a restart"

    until = world.now + seconds
    plan = world.settle(seconds, check=watch)
    if until < float("inf"):
        world.advance(until - world.now)
    return plan


def assert_serves(world, image):
    [pod] = world.pods
    assert world.ready_images() == {image: 1}
    assert not needs_start(pod.raw, pod.containers[0], pod.container_statuses["app"])
    assert world.plan().is_settled


@each_kind
@pytest.mark.parametrize("by_manager", [False, True])
@pytest.mark.parametrize(
    "images",
    [
        ["shop:2"],
        ["shop:unpullable", "shop:1"],
        ["shop:crashing", "shop:1"],
        ["shop:1-alias"],
        [PINNED],
        [PINNED, "shop:1"],
        ["docker.io/library/shop:1"],
        ["shop:1-alias", "shop:1"],
        ["shop:unpullable", "shop:1-alias"],
        ["shop:slowpull"],
    ],
    ids=" ".join,
)
def test_an_update_ends_as_soon_as_the_new_container_runs(kind, images, by_manager):
    world = running_in_place(kind, app("shop:1"))
    before = uids(world.pods + world.pvcs)
    for image in images:
        world.advance(100)
        began = world.now
        roll(world, image, by_manager=by_manager)
    assert_serves(world, images[-1])
    assert world.now - began <= PRE_STOP + 10
    assert uids(world.pods + world.pvcs) == before


@each_kind
@pytest.mark.parametrize("server_version", [OLD_KUBELET, (1, 34)])
@pytest.mark.parametrize("has_daemon", [False, True])
@pytest.mark.parametrize(
    "images",
    [
        ["shop:2", "shop:3"],
        ["shop:2", "shop:1"],
        ["shop:2", "shop:3", "shop:4"],
        ["shop:slowpull", "shop:3"],
        ["shop:1-alias", "shop:3"],
        ["shop:2", "shop:2-alias"],
        ["shop:2", PINNED],
    ],
    ids=" ".join,
)
def test_the_gate_stays_closed_on_the_image_of_an_update_that_was_overtaken(kind, images, has_daemon, server_version):
    metadata = {"annotations": {DAEMON_ANNOTATION: "true"}} if has_daemon else None
    world = running_in_place(kind, app("shop:1"), metadata, server_version=server_version)
    for image in images[:-1]:
        roll(world, image, 2)
    roll(world, images[-1])
    assert_serves(world, images[-1])
    assert world.pods[0].container_statuses["app"]["restartCount"] == 2


@each_kind
@pytest.mark.parametrize("last", ["shop:3", "shop:1"])
def test_so_it_does_after_two_updates_by_the_manager(kind, last):
    world = running_in_place(kind, app("shop:1"))
    world.advance(100)
    roll(world, "shop:2", 2, by_manager=True)
    roll(world, last, by_manager=True)
    assert_serves(world, last)


@each_kind
def test_a_change_of_labels_does_not_hide_an_unfinished_change_of_images(kind):
    world = running_in_place(kind, app("shop:1"))
    roll(world, "shop:2", 2)
    world.edit(template={"metadata": {"labels": {"tier": "a"}}})
    world.settle(2)
    assert (world.pods[0].labels["tier"], world.pods[0].condition(IN_PLACE_GATE)) == ("a", "False")
    world.settle()
    assert_serves(world, "shop:2")


@each_kind
@pytest.mark.parametrize("server_version", [OLD_KUBELET, (1, 34)])
@pytest.mark.parametrize(("last", "restarts"), [("shop:1", 0), ("shop:1-alias", 1)])
def test_an_update_ends_though_the_node_never_saw_the_one_before(kind, last, restarts, server_version):
    world = running_in_place(kind, app("shop:1"), server_version=server_version)
    for image in ("shop:2", last):
        world.edit(template={"spec": {"containers": [app(image)]}})
        while world.images() != {image: 1}:
            world.step(react=False)
    world.settle()
    assert_serves(world, last)
    assert world.pods[0].container_statuses["app"]["restartCount"] == restarts


@each_kind
def test_the_managers_record_of_our_update_holds_only_what_the_manager_needs(kind):
    world = running_in_place(kind, app("shop:1"))
    roll(world, "shop:2", 2)
    record = json.loads(world.pods[0].annotations[STATE_ANNOTATION])
    assert record["lastContainerStatuses"] == {"app": {"imageID": PINNED}}


@pytest.mark.parametrize(
    "note",
    ["{", "[]", '{"update": "web-old 2020-01-01T00:00:00Z", "containers": [{"name": "app", "image": "shop:2"}]}'],
)
def test_a_note_that_is_corrupt_or_about_another_update_is_ignored(note):
    world = running_in_place("CloneSet", app("shop:1"))
    roll(world, "shop:2", 2)
    world.annotate(world.pods[0], {RESTARTS_ANNOTATION: note})
    roll(world, "shop:2")
    assert_serves(world, "shop:2")
