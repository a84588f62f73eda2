import pytest

from kubectl_kruise.kinds.daemonset.view import GENERATION_ANNOTATION, GENERATION_LABEL
from kubectl_kruise.model.eligibility import node_of
from kubectl_kruise.model.lifecycle import STATE_LABEL, LifecycleState
from kubectl_kruise.model.pod import IN_PLACE_GATE, Pod
from kubectl_kruise.planner.actions import Verb
from kubectl_kruise.planner.plan import Cause
from tests.support.builders import node, patched
from tests.support.daemonsets import IN_PLACE, NodeWorld, daemonset, rolling_update, taint, with_pre_delete_hook
from tests.support.manifests import new_image
from tests.support.world import causes, reasons, uids, written


def running(nodes="abcde", **rolling):
    return NodeWorld.running(daemonset(rolling=rolling), nodes=nodes)


def touched(plan):
    """The nodes whose pods the plan writes to, in its order."""
    return "".join(dict.fromkeys(node_of(each.target) for each in plan.actions if isinstance(each.target, Pod)))


@pytest.mark.parametrize(
    ("rolling", "first"),
    [
        ({}, "e"),
        ({"maxUnavailable": "30%"}, "ed"),
        ({"maxSurge": "30%"}, "ed"),
        ({"maxUnavailable": 3, **IN_PLACE}, "edc"),
    ],
)
def test_a_rollout_starts_at_the_last_node_with_as_many_as_its_limit_rounded_up(rolling, first):
    world = running(**rolling)
    world.edit(new_image("shop:2"))
    assert touched(world.plan()) == first
    assert world.settle().is_settled
    assert world.layout() == "a2 b2 c2 d2 e2"


@pytest.mark.parametrize(
    ("rolling", "layout", "reason"),
    [
        ({}, "a1 b1 cnever-ready", "2 nodes to update, but maxUnavailable 1 is taken up by node c"),
        ({"maxSurge": 1}, "a1 b1 c1 cnever-ready", "2 nodes to update, but maxSurge 1 is taken up by node c"),
        (IN_PLACE, "a1 b1 cnever-ready", "2 nodes to update, but maxUnavailable 1 is taken up by node c"),
    ],
)
def test_a_bad_image_stops_at_one_node_and_going_back_recovers_it(rolling, layout, reason):
    world = running("abc", **rolling)
    assert reasons(world.roll_to("never-ready"))[0] == reason
    assert world.layout() == layout
    assert world.roll_to(1).is_settled
    assert world.ready_images() == {"shop:1": 3}


def test_the_window_holds_the_updated_nodes_first_and_raising_the_partition_reverts_nothing():
    world = running(partition=5)
    world.roll_to(2)
    world.delete(world.pod_on("b"))
    world.edit(**rolling_update(partition="50%"))
    assert reasons(world.settle()) == ["partition 50% of 5 keeps 2 pods from being updated"]
    assert world.layout() == "a1 b2 c1 d2 e2"
    world.edit(**rolling_update(partition=9))
    assert world.settle().is_settled
    assert world.layout() == "a1 b2 c1 d2 e2"


def test_a_node_outside_the_window_uses_no_budget():
    world = running(partition=3)
    world.set_ready(world.pod_on("a"), False)
    world.roll_to(2)
    assert world.layout() == "a1 b1 c1 d2 e2"


def test_a_node_selector_limits_the_update_to_its_nodes():
    world = running("abc", selector={"matchLabels": {"canary": "yes"}})
    world.label(world.node("a"), {"canary": "yes"})
    plan = world.roll_to(2)
    assert (world.layout(), plan.is_settled) == ("a2 b1 c1", True)
    assert reasons(plan) == ["the update's node selector canary=yes leaves out 2 nodes (b, c)"]


@pytest.mark.parametrize("strategy", [{"type": "OnDelete"}, {"rollingUpdate": {"paused": True, **IN_PLACE}}])
def test_a_hold_replaces_no_pod_but_any_new_pod_is_of_the_latest_template(strategy):
    world = NodeWorld.running(daemonset(updateStrategy=strategy))
    world.delete(world.pod_on("a"))
    world.add(node("d"))
    assert causes(world.roll_to(2)) == {Cause.PAUSED}
    assert (world.layout(), world.status["numberReady"]) == ("a2 b1 c1 d2", 4)


def test_each_new_pod_must_stay_ready_for_min_ready_seconds():
    world = NodeWorld.running(daemonset(minReadySeconds=10))
    world.edit(new_image("shop:2"))
    assert causes(world.settle(15)) == {Cause.UPDATE_BUDGET, Cause.MIN_READY}
    assert (world.layout(), world.status["numberUnavailable"]) == ("a1 b2 c2", 1)


def test_an_unavailable_old_pod_is_replaced_for_free_but_uses_the_budget():
    world = running()
    for name in "ab":
        world.set_ready(world.pod_on(name), False)
    world.edit(new_image("shop:2"))
    assert touched(world.plan()) == "ba"


def test_a_terminating_pod_that_is_still_ready_is_down_and_is_not_deleted_again():
    world = running()
    assert world.hang(world.pod_on("e")).has_ready_condition
    world.edit(new_image("shop:2"))
    assert touched(world.plan()) == ""


def test_a_pod_just_patched_in_place_frees_no_budget_while_it_is_still_reported_ready():
    world = running(**IN_PLACE)
    world.edit(new_image("shop:2"))
    world.step(react=False)
    conditions = [{"type": "Ready", "status": "True"}, {"type": IN_PLACE_GATE, "status": "False"}]
    world.patch(world.pod_on("e"), {"status": {"conditions": conditions}})
    assert touched(world.plan()) == ""


def test_a_keep_only_node_keeps_its_old_pod_and_uses_no_budget():
    world = running("abc")
    world.patch(world.node("c"), taint("NoSchedule"))
    world.set_ready(world.pod_on("c"), False)
    assert world.roll_to(2).is_settled
    assert world.layout() == "a2 b2 c1"


def test_a_leaving_unavailable_new_pod_takes_one_unit_of_the_budget():
    world = NodeWorld.running(with_pre_delete_hook(daemonset(rolling={"maxUnavailable": 2, "partition": 2})))
    world.edit(new_image("shop:2"))
    world.delete(world.pod_on("c"))
    world.settle()
    world.set_ready(world.label(world.pod_on("c"), {STATE_LABEL: LifecycleState.PREPARING_DELETE}), False)
    world.edit(**rolling_update(partition=0))
    assert touched(world.plan()) == "b"


def test_with_surge_an_unready_old_pod_gets_a_successor_beyond_the_budget_and_goes_at_once():
    world = running("abc", maxSurge=1)
    world.roll_to("never-ready")
    world.set_ready(world.pod_on("a"), False)
    world.settle()
    assert world.layout() == "anever-ready b1 c1 cnever-ready"


def test_a_template_change_in_mid_surge_keeps_the_pod_that_serves_though_it_is_the_junior():
    world = running("a", maxSurge=1)
    senior = world.pod_on("a")
    world.add_twin(senior)
    world.set_ready(senior, False)
    world.edit(new_image("shop:2"))
    assert written(world.plan(), "delete") == [senior.name]


def test_a_surging_node_reports_its_old_pod():
    world = running("a", maxSurge=1)
    world.advance(1)
    world.roll_to("never-ready")
    assert (world.status["numberAvailable"], world.status["updatedNumberScheduled"]) == (1, 0)


def test_an_in_place_update_keeps_the_pod_and_writes_the_bare_hash_and_no_lifecycle_state():
    world = running("ab", **IN_PLACE)
    before = uids(world.pods)
    world.roll_to(2)
    pod = world.pod_on("a")
    assert (uids(world.pods), world.ready_images(), pod.state) == (before, {"shop:2": 2}, "")
    assert pod.revision_label == pod.in_place.state.revision == world.status["updateRevision"]


@pytest.mark.parametrize("obstacle", ["gate", "revision", "field"])
def test_a_pod_is_recreated_without_its_gate_or_its_revision_or_for_another_field(obstacle):
    world = running("a", **({} if obstacle == "gate" else IN_PLACE))
    world.edit(new_image("shop:2", **rolling_update(**IN_PLACE)))
    if obstacle == "revision":
        world.delete(world.revisions[0])
    if obstacle == "field":
        world.edit(template={"spec": {"hostPID": True}})
    assert written(world.plan(), "delete") == [world.pods[0].name]


def test_a_refused_in_place_update_never_becomes_a_deletion():
    world = running("ab", **IN_PLACE)
    world.refuse(lambda action: action.verb is Verb.PATCH and "spec" in action.patch)
    assert Cause.REFUSED in causes(world.roll_to(2))
    assert (world.ready_images(), written(world.log, "delete")) == ({"shop:1": 2}, [])


def test_a_copied_generation_annotation_is_honoured_with_a_warning():
    world = NodeWorld.running(patched(daemonset(), metadata={"annotations": {GENERATION_ANNOTATION: "4"}}))
    plan = world.roll_to(2)
    assert (world.layout(), world.pods[0].labels[GENERATION_LABEL]) == ("a1 b1 c1", "4")
    assert GENERATION_ANNOTATION in plan.notices[0].message
    world.annotate(world.workload, {GENERATION_ANNOTATION: None})
    world.settle()
    assert world.layout() == "a2 b2 c2"


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ({}, {"type": "RollingUpdate", "rollingUpdate": {}}),
        ({"rollingUpdate": {"maxSurge": 1}}, {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1}}),
        ({"type": "OnDelete"}, {"type": "OnDelete"}),
    ],
)
def test_a_set_that_no_webhook_admitted_gets_the_defaults_that_the_manager_needs(given, stored):
    assert NodeWorld.running(daemonset(updateStrategy=given)).workload.spec["updateStrategy"] == stored
