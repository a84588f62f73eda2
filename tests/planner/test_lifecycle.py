"""Lifecycle hooks, and the readiness that they may take away."""

import json

import pytest

from kubectl_kruise.model.pod import KRUISE_GATE, SPECIFIED_DELETE_LABEL
from kubectl_kruise.planner.plan import Cause
from tests.support.builders import patched
from tests.support.manifests import cloneset, new_image
from tests.support.world import World, causes, reasons, uids, written

HOLD = "example.com/hold"


def hooked(hook, *, replicas=1, marks=False, gates=(), **spec):
    """Its pods are born with the hook's label."""
    lifecycle = {hook: {"labelsHandler": {HOLD: "true"}, "markPodNotReady": marks}}
    strategy = {"type": "InPlaceIfPossible", "maxUnavailable": 1}
    manifest = cloneset(replicas=replicas, pvcs=True, lifecycle=lifecycle, updateStrategy=strategy, **spec)
    return World.running(patched(manifest, spec={"template": {"metadata": {"labels": {HOLD: "true"}}}}), gates=gates)


def states(world):
    return sorted(pod.state for pod in world.pods)


def in_state(world, state):
    return next(pod for pod in world.pods if pod.state == state)


def test_a_new_pod_is_not_available_until_all_of_pre_normal_is_on_it():
    hook = {"labelsHandler": {HOLD: "true"}, "finalizersHandler": [HOLD]}
    world = World.running(cloneset(replicas=1, lifecycle={"preNormal": hook}))
    pod = world.label(world.pods[0], {HOLD: "true"})
    assert reasons(world.settle()) == [
        f"pod {pod.name}: in PreparingNormal until the preNormal hook adds finalizer {HOLD}"
    ]
    assert (world.status["readyReplicas"], world.status["availableReplicas"]) == (1, 0)
    world.set_finalizers(pod, HOLD)
    assert world.settle().is_settled


@pytest.mark.parametrize("marks", [False, True])
def test_the_update_hook_has_the_pod_before_and_after_its_update(marks):
    world = hooked("inPlaceUpdate", marks=marks)
    world.edit(new_image("shop:2"))
    assert causes(world.settle()) == {Cause.HOOK}
    assert (states(world), world.images(), world.pods[0].is_ready) == (["PreparingUpdate"], {"shop:1": 1}, not marks)
    world.label(world.pods[0], {HOLD: None})
    assert causes(world.settle()) == {Cause.HOOK}
    assert (states(world), world.ready_images()) == (["Updated"], {"shop:2": 1})
    world.label(world.pods[0], {HOLD: "true"})
    assert world.settle().is_settled


def test_an_updated_pod_is_given_back_to_the_hook_for_a_newer_revision():
    world = hooked("inPlaceUpdate")
    world.edit(new_image("shop:2"))
    world.settle()
    world.label(world.pods[0], {HOLD: None})
    world.settle()
    world.edit(new_image("shop:3"))
    world.settle()
    assert (states(world), world.pods[0].labels[HOLD], world.images()) == (["PreparingUpdate"], "true", {"shop:2": 1})


def test_going_back_frees_a_pod_from_the_update_hook_but_not_from_other_holders():
    world = hooked("inPlaceUpdate", marks=True)
    world.edit(new_image("shop:2"))
    world.settle()
    pod = world.pods[0]
    assert pod.conditions[KRUISE_GATE]["message"] == '[{"userAgent":"Lifecycle","key":"preUpdateHook"}]'
    theirs = {"userAgent": "Other", "key": "drain"}
    message = json.dumps([*json.loads(pod.conditions[KRUISE_GATE]["message"]), theirs])
    conditions = pod.conditions | {KRUISE_GATE: pod.conditions[KRUISE_GATE] | {"message": message}}
    world.patch(pod, {"status": {"conditions": list(conditions.values())}})
    world.edit(new_image("shop:1"))
    world.settle()
    gate = world.pods[0].conditions[KRUISE_GATE]
    assert (states(world), gate["status"], json.loads(gate["message"])) == (["Normal"], "False", [theirs])


def test_a_pod_that_a_raised_partition_rolls_back_waits_quietly_for_the_update_hook():
    world = hooked("inPlaceUpdate", replicas=2, gates=["CloneSetPartitionRollback"])
    world.edit(new_image("shop:2", updateStrategy={"partition": 1}))
    for value in (None, "true"):
        world.settle()
        world.label(next(pod for pod in world.pods if pod.state != "Normal"), {HOLD: value})
    world.settle()
    world.edit(updateStrategy={"partition": 2})
    assert causes(world.settle()) == {Cause.HOOK}
    assert states(world) == ["Normal", "PreparingUpdate"]


@pytest.mark.parametrize("marks", [False, True])
def test_the_delete_hook_keeps_the_pod_and_its_pvc_until_it_lets_go(marks):
    world = hooked("preDelete", marks=marks)
    world.edit(replicas=0)
    assert causes(world.settle()) == {Cause.HOOK}
    assert (states(world), world.pods[0].is_ready) == (["PreparingDelete"], not marks)
    assert not world.pvcs[0].retired_with
    world.label(world.pods[0], {HOLD: None})
    assert world.settle().is_settled
    assert world.all_pods + world.pvcs == []


@pytest.mark.parametrize(("marks", "state"), [(False, "Normal"), (True, "PreparingDelete")])
def test_scaling_back_up_reprieves_a_pod_unless_the_hook_made_it_unready(marks, state):
    world = hooked("preDelete", marks=marks)
    before = uids(world.pods)
    for replicas in (0, 1):
        world.edit(replicas=replicas)
        world.settle()
    assert (states(world), uids(world.pods)) == ([state], before)


def test_a_hook_that_takes_hold_after_the_plan_was_made_still_has_its_turn():
    world = hooked("preDelete")
    world.label(world.pods[0], {HOLD: None})
    world.edit(replicas=0)
    plan = world.plan()
    world.label(world.pods[0], {HOLD: "true"})
    world.apply(plan)
    world.settle()
    assert states(world) == ["PreparingDelete"]
    assert not written(world.log, "delete")


def test_further_scale_in_says_that_it_waits_for_the_pod_in_the_hook():
    world = hooked("preDelete", replicas=3)
    for replicas in (2, 1):
        world.edit(replicas=replicas)
        plan = world.settle()
    assert reasons(plan)[0] == f"1 more pod to remove, after pod {in_state(world, 'PreparingDelete').name}"


@pytest.mark.parametrize(("limit", "waiting"), [(None, ["Normal", "PreparingDelete"]), (1, ["PreparingDelete"])])
def test_a_pre_deleting_pod_that_is_not_counted_is_replaced_and_goes_even_if_it_blocks_creation(limit, waiting):
    world = hooked("preDelete", scaleStrategy={"maxUnavailable": limit})
    world.label(world.workload, {"apps.kruise.io/cloneset-scaling-exclude-preparing-delete": "true"})
    pod = world.label(world.pods[0], {SPECIFIED_DELETE_LABEL: "true"})
    world.settle()
    assert states(world) == waiting
    world.label(pod, {HOLD: None})
    assert world.settle().is_settled
    assert (states(world), world.get(pod)) == (["Normal"], None)
