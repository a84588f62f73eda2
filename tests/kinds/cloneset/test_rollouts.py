"""Budgets, holds and the order of an update."""

import pytest

from kubectl_kruise.model.budget import BUDGET_ANNOTATION
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.planner.plan import Cause
from tests.support import builders
from tests.support.manifests import cloneset, new_image
from tests.support.world import World, causes, names, reasons, uids, written

POLICIES = ["ReCreate", "InPlaceIfPossible"]


def rolling(replicas=4, image="shop:2", gates=(), **strategy):
    world = World.running(cloneset(replicas=replicas, updateStrategy=strategy), gates=gates)
    world.edit(new_image(image))
    return world


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize(
    ("unavailable", "surge", "fewest", "most"),
    [(1, 0, 9, 10), ("25%", 0, 7, 10), ("25%", "15%", 8, 12), (0, 1, 10, 11), (0, "100%", 10, 20)],
)
def test_a_rollout_uses_its_budget_and_surge_and_no_more(policy, unavailable, surge, fewest, most):
    stuck = rolling(10, "shop:never-ready", type=policy, maxUnavailable=unavailable, maxSurge=surge)
    stuck.settle()
    assert (stuck.ready_images(), len(stuck.pods)) == ({"shop:1": fewest}, most)

    world = rolling(10, type=policy, maxUnavailable=unavailable, maxSurge=surge)
    seen = []
    plan = world.settle(
        check=lambda plan: seen.append((len(plan.replica_status.available), len(plan.replica_status.pods)))
    )
    assert all(fewest <= available <= pods <= most for available, pods in seen)
    assert plan.is_settled
    assert world.ready_images() == {"shop:2": 10}


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("image", ["shop:never-ready", "shop:unpullable", "shop:crashing"])
def test_a_bad_image_costs_one_pod_and_going_back_recovers_it(policy, image):
    world = rolling(image=image, type=policy, maxUnavailable=1)
    assert reasons(world.settle())[0] == "3 pods to update, but maxUnavailable is 1, and 3 of 4 pods are available"
    assert world.ready_images() == {"shop:1": 3}
    world.edit(new_image("shop:1"))
    assert world.settle().is_settled
    assert world.ready_images() == {"shop:1": 4}


def test_a_broken_old_pod_is_updated_although_the_budget_is_spent():
    world = rolling(maxUnavailable=1)
    broken = world.set_ready(world.pods[3], False)
    assert written(world.plan(), "patch", Pod) == [broken.name]


@pytest.mark.parametrize(("partition", "old"), [(3, 3), ("25%", 3), ("12.5%", 2), ("99%", 9), ("100%", 10), (50, 10)])
def test_a_partition_keeps_that_many_pods_old(partition, old):
    world = rolling(10, partition=partition)
    plan = world.settle()
    assert (world.images()["shop:1"], causes(plan), plan.is_settled) == (old, {Cause.PARTITION}, True)
    assert world.status.get("expectedUpdatedReplicas", 0) == 10 - old
    assert world.status["currentRevision"] != world.status["updateRevision"]


def test_a_canary_keeps_its_split_when_scaled_and_when_an_old_pod_is_lost():
    world = rolling(partition="50%")
    world.settle()
    world.edit(replicas=8)
    world.delete(next(pod for pod in world.pods if pod.containers[0]["image"] == "shop:1"))
    world.settle()
    assert world.ready_images() == {"shop:1": 4, "shop:2": 4}


@pytest.mark.parametrize(("gates", "old"), [([], 1), (["CloneSetPartitionRollback"], 3)])
def test_raising_the_partition_rolls_back_only_under_its_gate(gates, old):
    world = rolling(partition=1, gates=gates)
    world.settle()
    world.edit(updateStrategy={"partition": 3})
    assert world.settle().is_settled
    assert world.images()["shop:1"] == old


def test_a_pause_stops_updates_but_not_scaling():
    world = rolling(paused=True)
    world.edit(replicas=5)
    plan = world.settle()
    assert (world.ready_images(), plan.is_settled) == ({"shop:1": 4, "shop:2": 1}, True)
    assert reasons(plan) == ["the update is paused with 4 pods to go"]


@pytest.mark.parametrize(("version", "warnings"), [("v1alpha1", 1), ("v1beta1", 0)])
def test_on_delete_updates_only_deleted_pods_and_still_makes_them_ready(version, warnings):
    world = World.running(cloneset(updateStrategy={"type": "OnDelete"}) | {"apiVersion": f"apps.kruise.io/{version}"})
    world.edit(new_image("shop:2", scaleStrategy={"podsToDelete": [world.pods[0].name]}))
    plan = world.settle()
    assert (world.ready_images(), len(plan.notices)) == ({"shop:1": 2, "shop:2": 1}, warnings)


def test_a_fractional_budget_is_honoured_with_a_warning():
    plan = rolling(8, maxUnavailable="37.5%").plan()
    assert len(written(plan, "patch", Pod)) == 3
    assert "kruise-manager reads a fraction as 0" in plan.notices[0].message


def test_v1beta1_takes_a_surge_with_no_unavailability_and_its_policy_from_rolling_update():
    strategy = {"rollingUpdate": {"podUpdatePolicy": "InPlaceIfPossible", "maxUnavailable": 0, "maxSurge": 1}}
    world = World.running(cloneset(updateStrategy=strategy) | {"apiVersion": "apps.kruise.io/v1beta1"})
    before = uids(world.pods)
    world.edit(new_image("shop:2"))
    world.settle()
    assert (world.ready_images(), len(before & uids(world.pods))) == ({"shop:2": 3}, 2)


def test_min_ready_seconds_spaces_a_rollout_by_timer():
    world = World.running(cloneset(minReadySeconds=30, updateStrategy={"maxUnavailable": 1}))
    world.edit(new_image("shop:2"))
    plan = world.settle(0)
    assert causes(plan) == {Cause.UPDATE_BUDGET, Cause.MIN_READY}
    assert plan.wake_at - world.now == pytest.approx(30, abs=1)
    world.settle(45)
    assert world.images() == {"shop:1": 1, "shop:2": 2}


def order_of(labels, at_once="100%", **strategy):
    """The positions in `labels` of the pods, in the order in which they are updated."""
    world = rolling(len(labels), type="InPlaceOnly", maxUnavailable=at_once, **strategy)
    pods = names(world.pods)
    for pod, own in zip(world.pods, labels, strict=True):
        world.label(pod, own)
    world.settle()
    return [pods.index(action.target.name) for action in world.log if "spec" in (action.patch or ())]


def test_the_highest_sum_of_weights_is_updated_first():
    terms = [{"weight": weight, "matchSelector": {"matchLabels": {key: "y"}}} for key, weight in (("a", 30), ("b", 20))]
    labels = [{}, {"b": "y"}, {"a": "y"}, {"a": "y", "b": "y"}]
    assert order_of(labels, priorityStrategy={"weightPriority": terms}) == [3, 2, 1, 0]


def test_ordered_keys_put_pods_without_any_first_then_the_higher_number():
    labels = [{"rack": "r9"}, {"cell": "c2"}, {"cell": "c10"}, {}]
    keys = [{"orderedKey": "cell"}, {"orderedKey": "rack"}]
    assert order_of(labels, priorityStrategy={"orderPriority": keys}) == [3, 2, 1, 0]


@pytest.mark.parametrize(("pods", "expected"), [("hhhmmmmmm", "hmmmhmmmh"), ("mmmmhh", "hmmmmh"), ("mmmh", "mmmh")])
def test_scatter_spreads_labelled_pods_over_the_whole_rollout(pods, expected):
    order = order_of([{"role": each} for each in pods], scatterStrategy=[{"key": "role", "value": "h"}])
    assert "".join(pods[position] for position in order) == expected


def test_scatter_keeps_its_rhythm_from_one_pass_to_the_next():
    pods = "hhhhmmmmmm"
    order = order_of([{"role": each} for each in pods], 1, scatterStrategy=[{"key": "role", "value": "h"}])
    assert "".join(pods[position] for position in order).startswith("hmmhmmh")


def under_budget(gates, pod_annotations=None, **budget):
    world = rolling(type="InPlaceIfPossible", maxUnavailable=3, gates=gates)
    for pod in world.pods:
        world.annotate(pod, {BUDGET_ANNOTATION: "pub", **(pod_annotations or {})})
    return world, world.add(builders.budget("pub", **{"allowed": 1, **budget}))


def test_an_unavailable_budget_is_booked_before_a_pod_is_touched():
    world, budget = under_budget(["PodUnavailableBudgetUpdateGate"])
    first = world.pods[0].name
    assert causes(world.settle()) == {Cause.DISRUPTION_BUDGET}
    assert written(world.log)[1:3] == ["pub", first]
    assert (world.get(budget).allowance, world.get(budget).recorded_pods) == (0, {first})
    assert world.images() == {"shop:1": 3, "shop:2": 1}


def test_no_pod_is_touched_when_the_booking_loses_a_race():
    world, budget = under_budget(["PodUnavailableBudgetUpdateGate"])
    plan = world.plan()
    world.patch(budget, {"status": {"unavailableAllowed": 0}})
    world.apply(plan)
    assert not written(world.log, kind=Pod)


@pytest.mark.parametrize(
    ("gates", "options"),
    [
        ([], {}),
        (["PodUnavailableBudgetUpdateGate"], {"desired": 0}),
        (["PodUnavailableBudgetUpdateGate"], {"annotations": {"kruise.io/pub-protect-operations": "DELETE"}}),
        (["PodUnavailableBudgetUpdateGate"], {"pod_annotations": {"pub.kruise.io/no-protect": "true"}}),
    ],
)
def test_a_budget_that_does_not_apply_is_neither_asked_nor_written(gates, options):
    world, _ = under_budget(gates, allowed=0, **options)
    assert world.settle().is_settled
    assert "pub" not in written(world.log)


@pytest.mark.parametrize(
    ("spec", "annotated", "holds"),
    [
        ({"protectOperations": ["DELETE"]}, "UPDATE", False),
        ({"protectOperations": ["UPDATE"]}, "DELETE", True),
        ({"ignoredPodSelector": {"matchExpressions": [{"key": "canary", "operator": "DoesNotExist"}]}}, "", False),
        ({"ignoredPodSelector": {"matchLabels": {"canary": "yes"}}}, "", True),
        ({"ignoredPodSelector": {}}, "", True),
    ],
)
def test_a_budgets_own_fields_say_what_it_protects(spec, annotated, holds):
    annotations = {"kruise.io/pub-protect-operations": annotated}
    world, budget = under_budget(["PodUnavailableBudgetUpdateGate"], allowed=0, annotations=annotations)
    world.patch(budget, {"spec": spec})
    assert (Cause.DISRUPTION_BUDGET in causes(world.settle())) == holds
