"""Canary and blue-green. Nothing runs Deployments in memory, so each test reports their status itself."""

import json

import pytest

from kubectl_kruise.kinds.batchrelease.hold import CONTROL_ANNOTATION, NEVER_AVAILABLE
from kubectl_kruise.kinds.batchrelease.planner.blue_green import SAVED_STRATEGY_ANNOTATION
from kubectl_kruise.kinds.batchrelease.planner.canary import CANARY_FINALIZER, CANARY_LABEL
from kubectl_kruise.kinds.batchrelease.view import CLEANS_UP_ANNOTATION
from kubectl_kruise.kinds.deployment.view import Autoscaler, Deployment
from tests.support.manifests import cloneset, new_image
from tests.support.release_world import ReleaseWorld
from tests.support.releases import CLONESET, autoscaler, deployment
from tests.support.world import written


def run_canary(world):
    for _ in range(2):
        [canary] = world.canaries
        world.report(canary, replicas=canary.replicas, availableReplicas=canary.replicas)
        world.settle()
    return world.canaries[0]


def test_a_canary_copies_the_spec_and_grows_with_the_batches():
    world = ReleaseWorld.with_canary(1, "50%", patchPodTemplateMetadata={"labels": {"track": "canary"}})
    canary = run_canary(world)
    assert (canary.replicas, canary.is_paused, canary.finalizers) == (1, False, [CANARY_FINALIZER])
    assert (canary.labels, canary.owners) == ({CANARY_LABEL: "web"}, [world.release.owner_reference()])
    assert canary.template["metadata"]["labels"] == {"app": "web", "track": "canary"}
    assert canary.annotations[CONTROL_ANNOTATION] == world.workload.annotations[CONTROL_ANNOTATION]
    assert world.position == ("Progressing", 0, "Ready")

    world.replan(batchPartition=1)
    assert world.position[2] != "Ready"
    assert (run_canary(world).replicas, world.position) == (5, ("Progressing", 1, "Ready"))

    world.replan(batchPartition=0)
    assert (world.canaries[0].replicas, world.workload.is_paused) == (5, True)


def test_a_plan_that_has_not_seen_the_canary_cannot_make_another():
    world = ReleaseWorld.with_canary(1)
    [canary] = world.canaries
    world.patch(world.release, {"status": {"phase": "Preparing"}})
    world.snapshot.remove(Deployment, canary.namespace, canary.name)
    world.restart()
    stale = world.plan(world.release)
    assert (written(stale, "create"), stale.needs_fresh_read) == ([canary.name], True)


def test_a_canary_and_a_hash_of_kruise_rollouts_are_taken_over():
    world = ReleaseWorld.with_canary(1)
    ours = run_canary(world)
    world.store.remove(ours)
    theirs = world.store.create(Deployment(ours.raw | {"metadata": ours.metadata | {"name": "web-x7k2p"}}))
    world.patch(world.release, {"status": {"updateRevision": "5d9c8b7f6"}})
    assert (run_canary(world).uid, world.position[2]) == (theirs.uid, "Ready")
    assert world.release.status["updateRevision"] == world.workload.digest


def test_a_canary_that_somebody_deletes_is_made_again():
    world = ReleaseWorld.with_canary(2)
    first = world.delete(run_canary(world))
    world.settle()
    assert (run_canary(world).uid != first.uid, world.canaries[0].replicas) == (True, 2)


def test_a_new_template_gets_a_new_canary_only_on_a_restart():
    world = ReleaseWorld.with_canary(1)
    first = run_canary(world)
    world.report(world.edit(new_image("shop:3")))
    world.settle()
    assert world.canaries == [first]
    assert "another template" in world.gate[0]

    world.replan(rolloutID="r2")
    assert run_canary(world).template == world.workload.template


def test_a_count_after_a_percentage_still_opens_its_batch():
    world = ReleaseWorld.with_canary("10%", 5, batchPartition=1)
    run_canary(world)
    assert run_canary(world).replicas == 5


def test_waiting_to_resume_judges_only_a_settled_deployment():
    world = ReleaseWorld.with_canary(1, finalizingPolicy="WaitResume")
    run_canary(world)
    world.report(world.workload, updatedReplicas=10)
    world.replan(batchPartition=None)
    assert (world.workload.is_paused, world.release.phase) == (False, "Finalizing")

    world.report(world.workload, updatedReplicas=4)
    world.settle()
    assert (world.release.phase, world.canaries[0].finalizers) == ("Finalizing", [CANARY_FINALIZER])

    world.report(world.workload, updatedReplicas=10)
    world.settle()
    assert (world.release.phase, world.canaries[0].finalizers) == ("Completed", [])


def test_a_deleted_release_does_not_wait_on_a_deployment_that_it_leaves_paused():
    world = ReleaseWorld.with_canary(1, finalizingPolicy="WaitResume")
    world.delete(world.release)
    world.settle()
    assert (world.release, world.canaries, world.workload.is_paused) == (None, [], True)


def test_a_release_that_cleans_up_leaves_no_canary_and_no_finalizer():
    world = ReleaseWorld.with_canary(1, metadata={"annotations": {CLEANS_UP_ANNOTATION: "true"}})
    world.replan(batchPartition=None)
    assert (world.release.phase, world.release.finalizers, world.canaries) == ("Completed", [], [])


@pytest.mark.parametrize("version", ["v1alpha1", "v1beta1"])
@pytest.mark.parametrize(("ending", "left"), [("shop:2", {"shop:2": 4}), ("shop:1", {"shop:1": 4})])
def test_blue_green_keeps_every_old_pod_until_it_finishes(version, ending, left):
    manifest = cloneset(replicas=4, minReadySeconds=3, progressDeadlineSeconds=60)
    world = ReleaseWorld.held(manifest | {"apiVersion": f"apps.kruise.io/{version}"}, autoscaler(CLONESET))
    before = world.workload.update_strategy
    world.begin(1, "75%", rollingStyle="BlueGreen")
    assert (world.ready_images(), world.position) == ({"shop:1": 4, "shop:2": 1}, ("Progressing", 0, "Ready"))
    assert world.snapshot.all(Autoscaler)[0].spec["scaleTargetRef"]["name"] == "web-DisableByRollout"

    world.replan(batchPartition=1)
    assert (world.ready_images(), world.batches()) == ({"shop:1": 4, "shop:2": 3}, {"1": 1, "2": 2})
    assert world.plan().is_settled

    world.edit(new_image(ending))
    world.replan(batchPartition=None)
    assert (world.ready_images(), world.release.phase) == (left, "Completed")
    assert world.snapshot.all(Autoscaler)[0].spec["scaleTargetRef"]["name"] == "web"
    assert (world.workload.min_ready_seconds, world.workload.progress_deadline) == (3, 60)
    after = world.workload.update_strategy
    assert (after.max_surge, after.max_unavailable) == (before.max_surge, before.max_unavailable)
    assert SAVED_STRATEGY_ANNOTATION not in world.workload.annotations


@pytest.mark.parametrize("limits", [{"maxUnavailable": 2}, {"maxSurge": 3}])
def test_blue_green_saves_and_restores_each_limit_by_itself(limits):
    world = ReleaseWorld(deployment(paused=True, strategy={"rollingUpdate": limits}))
    world.report(world.workload)
    world.begin(1, rollingStyle="BlueGreen")
    assert json.loads(world.workload.annotations[SAVED_STRATEGY_ANNOTATION]) == limits
    assert world.workload.spec["minReadySeconds"] == NEVER_AVAILABLE

    world.replan(batchPartition=None)
    assert (world.workload.rolling_update, world.release.phase) == (limits, "Finalizing")
    assert "has yet to act" in world.gate[0]


def test_blue_green_is_refused_where_old_pods_would_not_stay():
    world = ReleaseWorld.held(cloneset(updateStrategy={"type": "InPlaceIfPossible"}))
    world.begin(1, rollingStyle="BlueGreen")
    assert "only ReCreate keeps the old" in str(world.plan(world.release).invalid)
    assert world.log == []


def test_blue_green_batches_that_a_cloneset_would_never_reach_are_refused():
    world = ReleaseWorld.releasing("50%", "100%", rollingStyle="BlueGreen")
    assert "does not surge from 5 new pods to 10; use one batch of 100%" in str(world.plan(world.release).invalid)

    world.replan(batches=[{"canaryReplicas": "100%"}])
    assert (world.ready_images(), world.position[2]) == ({"shop:1": 10, "shop:2": 10}, "Ready")
