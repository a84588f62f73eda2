"""The register of stories, and the steps that several of them take."""

from kubectl_kruise.model.node import Node
from tests.support import builders
from tests.support.evidence import (
    LONG,
    lease,
    running,
)
from tests.support.manifests import new_image
from tests.support.world import played_once

STORIES = []
IN_PLACE = {"type": "InPlaceIfPossible"}


def gives(*codes, after=LONG):
    def register(build):
        story = played_once(build)
        STORIES.append((story, list(codes), after))
        return story

    return register


def edited(patch=None, *, given=None, seconds=0, **spec):
    world = running(**given or {})
    world.edit(patch, **spec)
    world.settle(seconds)
    return world


def rolled(image, seconds=0, **strategy):
    return edited(new_image(image), given={"replicas": 5, "updateStrategy": strategy}, seconds=seconds)


def with_evidence(world, *objects):
    for each in objects:
        world.snapshot.put(each)
    return world


def led(world):
    return with_evidence(world, lease(world.now + LONG))


def unreadable(world, view):
    for each in world.snapshot.all(view):
        world.snapshot.remove(view, each.namespace, each.name)
    world.snapshot.unknown[view] = "forbidden"
    return world


def lose_node(world, pod):
    node = world.snapshot.get(Node, "", pod.node_name)
    world.snapshot.put(Node(builders.node(node.name, ready=False)))


def hanging(**spec):
    world = running(**spec)
    world.hang(world.pods[0])
    world.settle()
    return world
