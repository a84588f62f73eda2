import pytest

from kubectl_kruise.model.lifecycle import STATE_LABEL, LifecycleState
from kubectl_kruise.model.pod import SPECIFIED_DELETE_LABEL, Pod
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.planner.actions import Verb
from kubectl_kruise.planner.plan import Cause
from tests.support.manifests import new_image
from tests.support.statefulsets import HOLD, hooked, release, rolling_update, statefulset
from tests.support.world import World, causes, reasons, uids, written

IN_PLACE = {"podUpdatePolicy": "InPlaceIfPossible"}
BEYOND_IMAGES = {"spec": {"template": {"spec": {"serviceAccountName": "other"}}}}


def versions(world):
    return "".join(pod.containers[0]["image"][-1] for pod in world.pods)


def rolled(manifest, image="shop:2", **options):
    world = World.running(manifest, **options)
    world.edit(new_image(image))
    world.settle()
    return world


def test_pods_are_recreated_from_the_highest_down():
    world = rolled(statefulset())
    assert written(world.log, "delete", Pod) == ["db-2", "db-1", "db-0"]
    assert (versions(world), world.status["currentRevision"]) == ("222", world.status["updateRevision"])


@pytest.mark.parametrize(("version", "expected"), [((1, 9), "1122"), ((1, 7), "1222")])
def test_the_partition_is_a_count_from_1_8_on_and_an_ordinal_before(version, expected):
    world = rolled(statefulset(replicas=4, reserveOrdinals=[1], rolling={"partition": 2}), version=version)
    assert versions(world) == expected
    assert "keeps 2 pods old from kruise-manager 1.8 on, and 1 before" in world.plan().notices[0].message


def test_a_pod_below_the_partition_comes_back_old_and_raising_it_reverts_nothing():
    world = rolled(statefulset(rolling={"partition": 1}))
    world.delete(world.pods[0])
    world.edit(**rolling_update(partition=9))
    assert causes(world.settle()) == {Cause.PARTITION}
    assert versions(world) == "122"


def test_a_rollout_is_not_complete_while_a_slot_is_vacant():
    world = rolled(statefulset(parallel=True, rolling={"partition": 1}))
    world.refuse(lambda action: action.verb is Verb.CREATE)
    world.delete(world.pods[0])
    world.settle()
    world.stop_refusing()
    world.settle()
    assert versions(world) == "122"


def test_an_in_place_update_keeps_every_pod_and_takes_its_grace_period():
    world = World.running(statefulset(rolling=IN_PLACE | {"inPlaceUpdateStrategy": {"gracePeriodSeconds": 10}}))
    before = uids(world.pods)
    world.edit(new_image("shop:2"))
    assert (Cause.GRACE_PERIOD in causes(world.settle(5)), versions(world)) == (True, "111")
    world.settle()
    assert (uids(world.pods), world.ready_images()) == (before, {"shop:2": 3})


def test_a_pod_with_no_lifecycle_state_gains_none():
    world = World.running(statefulset(replicas=1, rolling=IN_PLACE))
    world.label(world.pods[0], {STATE_LABEL: None})
    world.edit(new_image("shop:2"))
    world.settle()
    assert (versions(world), world.pods[0].state) == ("2", "")


@pytest.mark.parametrize("policy", ["InPlaceIfPossible", "InPlaceOnly"])
def test_a_failed_in_place_write_is_reported_and_never_becomes_a_deletion(policy):
    world = World.running(statefulset(rolling={"podUpdatePolicy": policy}))
    world.refuse(lambda action: isinstance(action.target, Pod) and "spec" in (action.patch or {}))
    world.edit(new_image("shop:2"))
    assert Cause.REFUSED in causes(world.settle())
    assert (written(world.log, "delete"), world.ready_images()) == ([], {"shop:1": 3})


@pytest.mark.parametrize(("policy", "deleted"), [("InPlaceIfPossible", 3), ("InPlaceOnly", 0)])
def test_a_change_beyond_images_recreates_pods_unless_in_place_only(policy, deleted):
    world = World.running(statefulset(rolling={"podUpdatePolicy": policy}))
    world.edit(BEYOND_IMAGES)
    assert causes(world.settle()) == (set() if deleted else {Cause.NOT_IN_PLACE})
    assert len(written(world.log, "delete", Pod)) == deleted


def test_a_pod_that_is_down_below_the_partition_uses_up_the_budget():
    world = World.running(statefulset(parallel=True, rolling={"partition": 1}))
    world.set_ready(world.pods[0], False)
    world.edit(new_image("shop:2"))
    assert "2 pods to update, but maxUnavailable is 1, and 1 of 3 pods is down" in reasons(world.settle())
    assert versions(world) == "111"


@pytest.mark.parametrize(("limit", "at_once"), [(2, 2), ("59%", 2), ("1%", 1)])
def test_max_unavailable_rounds_down_but_never_to_nothing(limit, at_once):
    world = World.running(statefulset(replicas=5, parallel=True, rolling={"maxUnavailable": limit}))
    world.edit(new_image("shop:2"))
    assert len(written(world.plan(), "delete")) == at_once


def test_a_pod_gets_one_disruptive_action_in_a_pass_and_only_if_it_was_observed():
    world = World.running(statefulset(parallel=True, rolling={"maxUnavailable": 4}))
    world.label(world.fail(world.pods[2]), {SPECIFIED_DELETE_LABEL: "true"})
    world.edit(new_image("shop:2", replicas=4))
    assert sorted(written(world.plan(), kind=Pod)) == ["db-0", "db-1", "db-2", "db-3"]
    assert written(world.plan(), "create", Pod) == ["db-3"]


def test_a_broken_ordered_rollout_says_that_the_pod_must_be_deleted_by_hand():
    world = rolled(statefulset(), "shop:never-ready")
    world.edit(new_image("shop:3"))
    assert any("db-2" in reason and "delete it once the template" in reason for reason in reasons(world.settle()))
    world.delete(world.pods[2])
    world.settle()
    assert versions(world) == "333"


def test_a_broken_parallel_rollout_recovers_with_the_template():
    world = rolled(statefulset(parallel=True), "shop:never-ready")
    world.edit(new_image("shop:3"))
    world.settle()
    assert versions(world) == "333"


BY_WEIGHT = {"weightPriority": [{"weight": 9, "matchSelector": {"matchLabels": {"rank": "r7"}}}]}


@pytest.mark.parametrize(
    ("priority", "expected"), [(None, "112"), (BY_WEIGHT, "211"), ({"orderPriority": [{"orderedKey": "rank"}]}, "211")]
)
def test_an_unordered_update_follows_priorities_and_keeps_the_count_of_old_pods(priority, expected):
    rolling = {"partition": 2, "unorderedUpdate": {"priorityStrategy": priority} if priority else {}}
    world = World.running(statefulset(parallel=True, rolling=rolling))
    for pod, rank in zip(world.pods, ["r7", "r2", "r1"], strict=True):
        world.label(pod, {"rank": rank})
    world.edit(new_image("shop:2"))
    world.settle()
    assert versions(world) == expected
    for pod in world.pods:
        world.delete(pod)
    world.settle()
    assert world.images() == {"shop:1": 2, "shop:2": 1}


def test_a_pause_holds_updates_and_marked_pods_but_not_scaling():
    world = World.running(statefulset(rolling={"paused": True}))
    world.label(world.pods[0], {SPECIFIED_DELETE_LABEL: "true"})
    world.edit(new_image("shop:2", replicas=4))
    assert causes(world.settle()) == {Cause.PAUSED}
    assert (versions(world), written(world.log, "delete")) == ("1112", [])


def test_on_delete_updates_only_what_somebody_else_deletes():
    world = rolled(statefulset(updateStrategy={"type": "OnDelete"}))
    world.label(world.pods[0], {SPECIFIED_DELETE_LABEL: "true"})
    world.delete(world.pods[1])
    assert (causes(world.settle()), versions(world)) == ({Cause.PAUSED}, "121")


def test_marked_pods_go_within_the_budget_whatever_the_partition_or_the_labels_value():
    world = World.running(statefulset(parallel=True, pvcs=True, rolling={"partition": 3}))
    pvcs = uids(world.pvcs)
    for pod in world.pods[:2]:
        world.label(pod, {SPECIFIED_DELETE_LABEL: "false"})
    assert (written(world.plan(), "delete"), causes(world.plan())) == (["db-1"], {Cause.DELETE_BUDGET})
    world.settle()
    assert (written(world.log, "delete"), uids(world.pvcs), len(world.pods)) == (["db-1", "db-0"], pvcs, 3)


@pytest.mark.parametrize(("hook", "rolling"), [("preDelete", None), ("inPlaceUpdate", IN_PLACE)])
def test_an_ordered_update_finishes_the_pod_that_its_hook_released_and_no_other(hook, rolling):
    world = rolled(hooked(hook, rolling=rolling))
    assert (versions(world), Cause.HOOK in causes(world.plan())) == ("111", True)
    release(world, world.pods[2])
    assert set(written(world.plan(), kind=Pod)) == {"db-2"}
    world.settle()
    world.label(world.pods[2], {HOLD: "true"})
    world.settle()
    assert (versions(world), world.pods[1].state.startswith("Preparing")) == ("112", True)


@pytest.mark.parametrize(("hook", "rolling"), [("preDelete", None), ("inPlaceUpdate", IN_PLACE)])
@pytest.mark.parametrize("withdrawal", [new_image("shop:1"), {"spec": rolling_update(partition=3)}], ids=str)
def test_a_pod_returns_to_normal_when_its_update_is_withdrawn(hook, rolling, withdrawal):
    world = rolled(hooked(hook, rolling=rolling))
    world.edit(withdrawal)
    assert world.settle().is_settled
    assert {pod.state for pod in world.pods} == {LifecycleState.NORMAL}


def test_the_status_counts_what_was_observed_and_not_what_is_planned():
    world = World.running(statefulset(parallel=True, rolling={"maxUnavailable": 3}))
    world.label(world.hang(world.pods[0]), {SPECIFIED_DELETE_LABEL: "true"})
    world.label(world.pods[0], {SPECIFIED_DELETE_LABEL: "true"})
    assert written(world.step(react=False), "delete") == ["db-1"]
    assert [world.status[key] for key in ("replicas", "currentReplicas", "updatedReplicas")] == [3, 2, 2]


@pytest.mark.parametrize(
    "wrong",
    [
        {"updatedReadyReplicas": 1},
        {"updatedAvailableReplicas": None},
        {"collisionCount": None},
        {"conditions": [{"type": "FailedUpdatePod", "status": "True"}]},
    ],
    ids=str,
)
def test_a_difference_in_any_one_field_of_the_status_is_written(wrong):
    world = World.running(statefulset())
    right = world.status
    world.patch(world.workload, {"status": wrong})
    world.step()
    assert world.status == right


@pytest.mark.parametrize("edit", [{"replicas": 2}, rolling_update(paused=True)], ids=["surplus", "paused"])
def test_the_wake_up_for_min_ready_seconds_is_always_scheduled(edit):
    world = World.running(hooked("preDelete", parallel=True, rolling={"minReadySeconds": 30}))
    world.refuse(lambda action: isinstance(action.target, Pod))
    world.set_ready(world.pods[2], False)
    world.set_ready(world.pods[2], True)
    world.edit(**edit)
    assert world.settle(0).wake_at == pytest.approx(world.now + 30, abs=1)


def with_old_revisions():
    world = World.running(statefulset(replicas=1))
    for image in ("shop:2", "shop:3"):
        world.edit(new_image(image))
        world.settle()
    world.edit(revisionHistoryLimit=0)
    return world


def test_history_is_truncated_even_when_a_write_to_a_pod_fails():
    world = with_old_revisions()
    world.refuse(lambda action: isinstance(action.target, Pod))
    world.edit(replicas=2)
    world.settle()
    assert [revision.number for revision in world.revisions] == [3]


def test_history_is_not_truncated_while_the_update_revision_cannot_be_made():
    world = with_old_revisions()
    world.refuse(lambda action: action.verb is Verb.CREATE and isinstance(action.target, Revision))
    world.edit(new_image("shop:4"))
    world.settle()
    assert (len(world.revisions), versions(world)) == (3, "3")
