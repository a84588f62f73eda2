"""The cluster in memory behaves as a real one does, as far as planners can tell."""

import copy

import pytest

from kubectl_kruise.planner.actions import Step, create, delete, merge_patch
from kubectl_kruise.planner.plan import Plan
from kubectl_kruise.simulate.playback import StaleWrite
from tests.support import builders
from tests.support.manifests import cloneset, new_image
from tests.support.world import World, names, written


def labelling(item, value):
    return merge_patch(item, {"metadata": {"labels": {"a": value}}}, "label it")


def test_only_a_change_of_spec_raises_the_generation_and_only_a_change_raises_the_version():
    world = World(cloneset())
    labelled = world.label(world.workload, {"a": "b"})
    assert labelled.generation == 1
    assert world.label(labelled, {"a": "b"}).resource_version == labelled.resource_version
    assert world.edit(replicas=9).generation == 2


def test_status_and_spec_each_change_only_through_their_own_endpoint():
    world = World(cloneset())
    world.store.apply(merge_patch(world.workload, {"status": {"replicas": 7}}, "not through here"))
    assert world.status == {}
    both = {"spec": {"replicas": 7}, "status": {"replicas": 8}}
    world.store.apply(merge_patch(world.workload, both, "report", subresource="status"))
    assert (world.workload.replicas, world.status) == (3, {"replicas": 8})


def test_a_stale_guard_a_taken_name_and_another_uid_are_conflicts():
    world = World()
    first = world.add(builders.pod("a"))
    world.label(first, {"b": "c"})
    for action in (labelling(first, "1"), create(first, "again")):
        with pytest.raises(StaleWrite):
            world.store.apply(action)
    world.delete(first)
    world.add(builders.pod("a"))
    with pytest.raises(StaleWrite):
        world.store.apply(delete(first, "the old one"))


def test_a_guard_follows_the_plans_own_earlier_write():
    world = World(cloneset())
    steps = (Step("twice", (labelling(world.workload, "1"), labelling(world.workload, "2"))),)
    world.apply(Plan(world.workload, steps=steps))
    assert world.workload.labels == {"a": "2"}


@pytest.mark.parametrize(("is_first", "made"), [(True, []), (False, ["b"])])
def test_a_failure_cancels_the_plan_only_when_its_step_comes_first(is_first, made):
    world = World(cloneset())
    failing, other = (Step(name, (labelling(world.add(builders.pod(name)), "1"),)) for name in "ab")
    world.refuse(lambda action: action.target.name == "a")
    world.apply(Plan(world.workload, first=(failing,) * is_first, steps=(failing, other)[is_first:]))
    assert written(world.log) == made
    assert world.memories[world.workload.uid].refusals == {"a": "denied by policy"}


def test_a_pvc_outlasts_the_pod_that_mounts_it_and_a_finalizer_holds_that_pod():
    world = World.running(builders.pvc("data"), builders.pod("a", mounts=["data"]))
    pod = world.hang(world.all_pods[0])
    world.delete(world.pvcs[0])
    world.react()
    assert names(world.all_pods + world.pvcs) == ["a", "data"]
    world.set_finalizers(pod)
    world.react()
    assert not list(world.snapshot)


def test_dependents_go_with_their_owner():
    world = World.running(cloneset(pvcs=True))
    world.delete(world.workload)
    world.react()
    assert not list(world.snapshot)


def test_a_pinned_pod_lands_on_its_node_and_stays_terminating_once_that_is_lost():
    pin = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["b"]}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [pin]}}}
    world = World.running(builders.node("a"), builders.patched(builders.pod("agent"), spec={"affinity": affinity}))
    world.add(builders.node("b", ready=False))
    pod = world.delete(world.all_pods[0])
    world.react()
    assert world.get(pod).node_name == "b"


def test_changes_that_are_not_chosen_wait_for_a_later_reaction():
    world = World(builders.pod("a"), builders.pod("b"))
    world.react(lambda item: item.name == "a")
    assert [pod.is_ready for pod in world.all_pods] == [True, False]
    world.react()
    assert [pod.is_ready for pod in world.all_pods] == [True, True]


def test_the_objects_that_were_given_are_never_changed():
    given = list(World.running(cloneset(pvcs=True, updateStrategy={"type": "InPlaceOnly"})).snapshot)
    before = copy.deepcopy([item.raw for item in given])
    world = World(objects=given)
    world.edit(new_image("shop:2", replicas=2))
    world.settle()
    assert (world.ready_images(), [item.raw for item in given]) == ({"shop:2": 2}, before)
