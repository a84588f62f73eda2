"""Tests that share a set-up stay independent."""

import pytest

from tests.support.manifests import cloneset, new_image
from tests.support.world import World


def contents(world):
    return sorted((str(item), str(item.raw)) for item in world.snapshot)


def test_nothing_done_to_a_running_world_reaches_the_next():
    first = World.running(cloneset())
    before = contents(first)
    first.pods[0].raw["spec"]["containers"].clear()
    first.refuse(lambda action: True)
    first.edit(replicas=4)
    first.advance(60)

    second = World.running(cloneset())
    assert contents(second) == before
    second.edit(replicas=4)
    assert second.settle().is_settled
    assert (len(second.pods), second.now) == (4, first.now - 60)


def test_a_copy_goes_on_exactly_as_its_original_does():
    original = World(cloneset(pvcs=True, minReadySeconds=10))
    original.settle()
    original.edit(new_image("shop:2"))
    original.step(react=False)
    twin = original.copy()
    for world in (original, twin):
        world.settle()
    assert (contents(twin), twin.now, len(twin.log)) == (contents(original), original.now, len(original.log))


def test_an_argument_that_could_be_mistaken_for_another_is_refused():
    with pytest.raises(TypeError):
        World.running(objects=World(cloneset()).snapshot)
