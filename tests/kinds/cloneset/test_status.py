"""A CloneSet's status, its conditions and its deadline."""

import pytest

from kubectl_kruise.model.pod import Pod
from tests.support.manifests import cloneset, new_image
from tests.support.world import World


def progress(world):
    condition = world.condition("Progressing")
    return condition["status"], condition["reason"]


def test_the_status_counts_pods_by_revision_readiness_and_availability():
    world = World.running(
        cloneset(replicas=5, minReadySeconds=10, updateStrategy={"partition": 3, "maxUnavailable": 2})
    )
    first = world.status["updateRevision"]
    world.edit(new_image("shop:2"))
    world.settle(0)
    world.set_ready(next(pod for pod in world.pods if pod.revision_label != first), False)
    world.step()
    assert world.status == {
        "observedGeneration": 2,
        "replicas": 5,
        "readyReplicas": 4,
        "availableReplicas": 3,
        "updatedReplicas": 2,
        "updatedReadyReplicas": 1,
        "expectedUpdatedReplicas": 2,
        "currentRevision": first,
        "updateRevision": world.revisions[-1].name,
        "collisionCount": 0,
        "labelSelector": "app=web",
    }


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (new_image("shop:2"), ("True", "CloneSetAvailable")),
        (new_image("shop:2", updateStrategy={"paused": True}), ("True", "CloneSetPaused")),
        (new_image("shop:2", updateStrategy={"partition": 1}), ("True", "ProgressPartitionAvailable")),
        (new_image("shop:never-ready"), ("False", "ProgressDeadlineExceeded")),
    ],
)
def test_progressing_says_where_a_rollout_came_to_rest(edit, expected):
    world = World.running(cloneset(progressDeadlineSeconds=60))
    world.edit(edit)
    world.settle()
    assert progress(world) == expected


def test_the_deadline_runs_from_the_start_of_the_rollout_however_long_the_set_was_available():
    world = World.running(cloneset(progressDeadlineSeconds=60))
    world.advance(3600)
    world.edit(new_image("shop:never-ready"))
    plan = world.settle(0)
    assert (progress(world), plan.wake_at) == (("True", "CloneSetUpdated"), world.now + 61)


def test_a_new_revision_clears_a_timeout():
    world = World.running(cloneset(image="shop:never-ready", progressDeadlineSeconds=60))
    assert progress(world) == ("False", "ProgressDeadlineExceeded")
    world.edit(new_image("shop:unpullable"))
    world.settle(59)
    assert progress(world) == ("True", "CloneSetUpdated")


@pytest.mark.parametrize("deadline", [None, 2**31 - 1])
def test_progressing_is_removed_when_tracking_is_turned_off(deadline):
    world = World.running(cloneset(progressDeadlineSeconds=60))
    world.edit(progressDeadlineSeconds=deadline)
    world.settle()
    assert "conditions" not in world.status


@pytest.mark.parametrize(
    ("edit", "name"), [({"spec": {"replicas": 4}}, "FailedScale"), (new_image("shop:2"), "FailedUpdate")]
)
def test_a_failure_condition_follows_the_latest_refusal_and_ends_with_it(edit, name):
    world = World.running(cloneset())
    world.edit(edit)
    for message in ("over quota", "denied by policy"):
        world.stop_refusing()
        world.refuse(lambda action: isinstance(action.target, Pod), message)
        world.settle()
        assert world.condition(name)["message"] == message
    world.stop_refusing()
    world.settle()
    assert world.condition(name) is None
