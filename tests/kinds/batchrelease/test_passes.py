import json
from hashlib import sha256

import pytest

from kubectl_kruise.kinds.batchrelease.hold import CONTROL_ANNOTATION
from kubectl_kruise.kinds.batchrelease.plan import plan_hash
from kubectl_kruise.kinds.batchrelease.view import FINALIZER, NO_NEED_LABEL, ROLLBACK_ANNOTATION, BatchRelease
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.planner.plan import Cause
from tests.support.manifests import cloneset, new_image
from tests.support.release_world import ReleaseWorld
from tests.support.releases import DEPLOYMENT, batch_release, deployment, owned_by_rollout, plan_patch
from tests.support.world import causes

BETA = cloneset(replicas=10) | {"apiVersion": "apps.kruise.io/v1beta1"}
IN_PLACE = cloneset(replicas=10, updateStrategy={"type": "InPlaceIfPossible"})


def hashed(plan):
    return plan_hash(Fields(plan, "plan"))


def test_the_plan_hash_is_that_of_kruise_rollouts():
    plan = batch_release(1, "50%", "100%", rollingStyle="Partition")["spec"]["releasePlan"]
    assert hashed(plan) == "94f50b55f6b2e811a9bb64f7f0f3324c6c4ecd4f42c8c29d052922d822ba3f0f"


@pytest.mark.parametrize(
    ("plan", "text"),
    [
        ({}, '{"batches":null,'),
        ({"batches": [], "rolloutID": "", "failureThreshold": 0}, '{"batches":[],"failureThreshold":0,'),
        ({"patchPodTemplateMetadata": {"labels": {}}}, '{"batches":null,"patchPodTemplateMetadata":{},'),
        (
            {"patchPodTemplateMetadata": {"labels": {"b": "é", "a": "1"}, "annotations": {"x": "<&>"}}},
            '{"batches":null,"patchPodTemplateMetadata":'
            '{"annotations":{"x":"\\u003c\\u0026\\u003e"},"labels":{"a":"1","b":"é"}},',
        ),
    ],
)
def test_the_plan_hash_is_made_of_the_bytes_that_go_writes(plan, text):
    assert hashed(plan) == sha256(f'{text}"enableExtraWorkloadForCanary":false}}'.encode()).hexdigest()


@pytest.mark.parametrize("manifest", [None, BETA, IN_PLACE], ids=["v1alpha1", "v1beta1", "in place"])
def test_ten_pods_go_through_three_batches(manifest):
    world = ReleaseWorld.releasing(1, "50%", "100%", manifest=manifest)
    assert (world.position, world.partition) == (("Progressing", 0, "Ready"), 9)
    assert (world.ready_images(), world.batches()) == ({"shop:1": 9, "shop:2": 1}, {"1": 1})
    assert world.release.finalizers == [FINALIZER]
    assert json.loads(world.workload.annotations[CONTROL_ANNOTATION]) == world.release.owner_reference()
    assert world.plan(world.release).is_settled

    world.replan(batchPartition=1)
    assert (world.position, world.partition) == (("Progressing", 1, "Ready"), "50%")
    assert world.batches() == {"1": 1, "2": 4}

    world.replan(batchPartition=2)
    assert (world.position, world.batches()) == (("Progressing", 2, "Ready"), {"1": 1, "2": 4, "3": 5})

    world.replan(batchPartition=None)
    assert (world.release.phase, world.partition) == ("Completed", None)
    assert CONTROL_ANNOTATION not in world.workload.annotations
    assert world.ready_images() == {"shop:2": 10}


def test_batches_that_are_open_from_the_start_are_walked_one_at_a_time():
    world = ReleaseWorld.releasing(1, "50%", "100%", batchPartition=2)
    partitions = [action.patch["spec"]["updateStrategy"]["partition"] for action in world.writes_to(CloneSet)]
    assert partitions == ["100%", 9, "50%", "0%"]


def test_lowering_the_open_batch_reverts_no_pod():
    world = ReleaseWorld.releasing(1, "50%", batchPartition=1)
    world.replan(batchPartition=0)
    assert (world.position, world.partition) == (("Progressing", 0, "Ready"), "50%")


@pytest.mark.parametrize(
    ("replicas", "batch", "partition", "updated"),
    [
        (10, "20%", "80%", 2),
        (7, "50%", "42%", 4),
        (10, "99%", "0%", 10),
        (3, 5, 0, 3),
        (103, "33%", 69, 34),
        (250, "99%", 2, 248),
    ],
)
def test_a_batch_updates_exactly_its_pods_even_where_no_percentage_comes_to_that(replicas, batch, partition, updated):
    manifest = cloneset(replicas=replicas, updateStrategy={"maxUnavailable": "100%"})
    world = ReleaseWorld.releasing(batch, manifest=manifest, rolloutID=None)
    assert (world.partition, world.images()["shop:2"], world.position[2]) == (partition, updated, "Ready")


@pytest.mark.parametrize(
    ("threshold", "unready", "gate"),
    [
        (None, 0, "is ready"),
        (None, 1, "3 of 4 updated pods are ready"),
        (1, 1, "is ready"),
        ("25%", 1, "is ready"),
        ("25%", 2, "2 of 4 updated pods are ready, and 1 may fail"),
        ("100%", 4, "0 of 4 updated pods are ready, and 3 may fail"),
    ],
)
def test_a_batch_is_ready_within_its_failure_threshold_and_never_with_no_pod(threshold, unready, gate):
    world = ReleaseWorld.releasing(4, failureThreshold=threshold)
    for pod in [pod for pod in world.pods if pod.containers[0]["image"] == "shop:2"][:unready]:
        world.set_ready(pod, False)
    world.settle()
    assert gate in world.gate[0]
    assert ("batchReadyTime" in world.release.progress) == (gate == "is ready")


def test_a_crashing_image_stops_at_the_first_batch_although_all_are_open():
    world = ReleaseWorld.releasing(1, "100%", image="crashing:2", batchPartition=1)
    assert world.position == ("Progressing", 0, "Verifying")
    assert world.images() == {"shop:1": 9, "crashing:2": 1}
    assert causes(world.plan(world.release)) == {Cause.BATCH}


@pytest.mark.parametrize(("replicas", "updated"), [(20, 10), (4, 2), (0, 0)])
def test_scaling_recomputes_the_batch(replicas, updated):
    world = ReleaseWorld.releasing("50%")
    world.edit(replicas=replicas)
    world.settle()
    assert (world.images().get("shop:2", 0), world.batches().get("1", 0)) == (updated, updated)
    assert (world.position[2], world.release.status["observedWorkloadReplicas"]) == ("Ready", replicas)


def test_scaling_that_reorders_the_batches_does_not_strand_a_release():
    world = ReleaseWorld.releasing(3, "40%", "100%")
    world.edit(replicas=5)
    world.replan(batchPartition=1)
    assert world.position == ("Progressing", 1, "Ready")


def test_a_new_template_opens_no_batch_until_the_release_is_restarted():
    world = ReleaseWorld.releasing(1, "50%", "100%")
    world.edit(new_image("shop:3", updateStrategy={"partition": "100%"}))
    world.replan(batchPartition=1)
    assert "shop:3" not in world.images()
    assert "got another template in mid-release" in world.gate[0]

    world.replan(rolloutID="r2", batchPartition=0)
    assert (world.images()["shop:3"], world.position) == (1, ("Progressing", 0, "Ready"))


def test_a_rollback_in_mid_release_waits_unless_it_is_marked_for_batches():
    world = ReleaseWorld.releasing(2, 6, "100%", batchPartition=1)
    world.edit(new_image("shop:1", updateStrategy={"partition": "100%"}))
    world.settle()
    assert "was rolled back in mid-release" in world.gate[0]
    assert world.images() == {"shop:1": 4, "shop:2": 6}

    world.annotate(world.release, {ROLLBACK_ANNOTATION: "true"})
    world.replan(rolloutID="back", batchPartition=0, batches=[{"canaryReplicas": each} for each in ("50%", "100%")])
    assert world.release.progress["noNeedUpdateReplicas"] == 4
    assert sum(pod.labels.get(NO_NEED_LABEL) == "back" for pod in world.pods) == 4
    assert (world.images(), world.position) == ({"shop:1": 7, "shop:2": 3}, ("Progressing", 0, "Ready"))
    assert sum(pod.labels.get("rollouts.kruise.io/rollout-id") == "back" for pod in world.pods) == 5

    world.replan(batchPartition=1)
    assert (world.images(), world.position) == ({"shop:1": 10}, ("Progressing", 1, "Ready"))


def test_deleting_a_release_half_way_leaves_the_workload_held():
    world = ReleaseWorld.releasing(1, "100%")
    world.delete(world.release)
    world.settle()
    assert (world.release, world.partition, world.workload.annotations.get(CONTROL_ANNOTATION)) == (None, 9, None)


def test_a_release_completes_when_its_workload_goes_but_waits_for_one_that_never_came():
    world = ReleaseWorld.releasing(1)
    early = world.add(batch_release(1, name="early", workload="api"))
    world.delete(world.workload)
    world.settle()
    assert world.release.phase == "Completed"
    assert [wait.reason for wait in world.plan(early).waits] == ["there is no cloneset/api to release"]


def test_a_workload_that_cannot_be_read_is_not_taken_for_gone():
    world = ReleaseWorld.releasing(1)
    world.snapshot.remove(CloneSet, "default", "web")
    world.snapshot.unknown[CloneSet] = "forbidden"
    assert (world.plan(world.release).actions, world.gate) == ([], ["forbidden"])


def test_a_completed_release_ignores_later_edits():
    world = ReleaseWorld.releasing(1, batchPartition=None)
    world.log.clear()
    world.replan(batchPartition=0)
    assert (world.release.phase, world.log) == ("Completed", [])


@pytest.mark.parametrize("finalizers", [[], [FINALIZER]], ids=["new", "taken over"])
@pytest.mark.parametrize(
    ("batches", "fields", "words"),
    [
        ((), {}, "batches: is empty"),
        ((5, 2), {}, "decreases from 5 to 2"),
        (("50%", "20%"), {}, "decreases from 50% to 20%"),
        ((5, "20%"), {}, "decreases from 5 to 20% with 10 replicas"),
        ((1, 2), {"batchPartition": 2}, "batchPartition: 2 is not between 0 and 1"),
        ((1,), {"batchPartition": -1}, "batchPartition: -1 is not between 0 and 0"),
        (("half",), {}, "'half' is neither a count"),
        (("2.5%",), {}, "not a whole percentage"),
        ((1,), {"rolloutID": "a b"}, "cannot label a pod"),
        ((1,), {"rollingStyle": "Sideways"}, "'Sideways' is not one of"),
        ((1,), {"of": ("batch/v1", "Job")}, "Job.batch cannot be released in batches"),
        ((1,), {"of": ("apps/v1", "DaemonSet")}, "DaemonSet.apps cannot be released in batches"),
        ((1,), {"of": ("a/b/c", "CloneSet")}, "needs an apiVersion, a kind and a name"),
        ((1,), {"of": ("apps/v1", "StatefulSet"), "rollingStyle": "BlueGreen"}, "for a StatefulSet is not supported"),
        ((1,), {"of": DEPLOYMENT}, "partition style for a Deployment needs Kruise Rollouts' Advanced Deployment"),
    ],
)
def test_a_refused_release_touches_nothing_and_can_be_deleted(batches, fields, words, finalizers):
    world = ReleaseWorld.held(None, deployment())
    world.begin(*batches, metadata={"finalizers": finalizers}, **fields)
    assert words in str(world.plan(world.release).invalid)
    assert world.log == []

    world.patch(world.release, plan_patch(batchPartition=None) if batches == (5, 2) else {})
    world.delete(world.release)
    world.settle()
    assert world.release is None
    assert {type(action.target) for action in world.log} <= {BatchRelease}


def test_an_index_past_the_end_does_not_replay_the_plan():
    world = ReleaseWorld.releasing(1, 2, batchPartition=1)
    world.log.clear()
    world.replan(batchPartition=2)
    assert (world.position, world.log) == (("Progressing", 1, "Ready"), [])


@pytest.mark.parametrize("last_open", [0, None])
def test_a_second_release_neither_takes_the_workload_nor_lets_it_go(last_open):
    world = ReleaseWorld.releasing(1, "100%")
    controlled = world.workload
    second = world.begin("100%", name="a-second", batchPartition=last_open, metadata={"finalizers": [FINALIZER]})
    assert "cloneset/web is already being released by batchrelease/web" in str(world.plan(second).invalid)

    world.delete(second)
    world.settle()
    assert (world.get(second), world.workload.raw) == (None, controlled.raw)


def test_of_two_releases_that_arrive_together_only_one_runs():
    world = ReleaseWorld.held()
    world.add(batch_release(1, name="one"))
    world.add(batch_release(5, name="two"))
    world.settle()
    assert world.images()["shop:2"] == 1


def test_a_control_of_a_release_that_is_gone_is_taken_over():
    world = ReleaseWorld.releasing(1, 2)
    world.store.remove(world.release)
    world.begin(3)
    assert world.release.controls(world.workload)
    assert world.images()["shop:2"] == 3


def test_a_release_that_a_rollout_owns_is_never_written():
    world = ReleaseWorld.held()
    world.begin(1, metadata=owned_by_rollout())
    assert world.log == []
    assert "belongs to rollout/web" in world.gate[0]


def test_a_status_that_has_changed_is_planned_again_not_overwritten():
    world = ReleaseWorld.releasing(1, 2)
    world.patch(world.release, plan_patch(batchPartition=1))
    stale = world.plan(world.release)
    world.patch(world.release, plan_patch(batchPartition=0))
    assert [str(outcome.error) for outcome in world.apply(stale)] == ["batchrelease/web has changed"]
    assert world.position == ("Progressing", 0, "Ready")
