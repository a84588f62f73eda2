import pytest

from kubectl_kruise.model.eligibility import node_of
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import IN_PLACE_GATE, KRUISE_GATE, Pod
from kubectl_kruise.planner.actions import Verb
from kubectl_kruise.planner.plan import Cause
from tests.support.builders import node, patched
from tests.support.daemonsets import (
    ALPHA,
    BETA,
    HOLD,
    IN_PLACE,
    NodeWorld,
    daemonset,
    rolling_update,
    taint,
    with_pre_delete_hook,
)
from tests.support.manifests import new_image
from tests.support.world import causes, reasons, uids, written


def created_on(plan):
    return "".join(node_of(each.target) for each in plan.actions if each.verb is Verb.CREATE and each.target.spec)


@pytest.mark.parametrize(("version", "field"), [(BETA, "updateRevision"), (ALPHA, "daemonSetHash")])
def test_each_node_gets_one_pod_and_the_status_names_their_bare_hash(version, field):
    world = NodeWorld.running(daemonset(version=version))
    pod = world.pod_on("a")
    assert world.layout() == "a1 b1 c1"
    assert (world.revisions[0].name, pod.owners[0]["apiVersion"]) == (f"agent-{pod.revision_label}", version)
    assert (pod.state, pod.spec["readinessGates"], pod.metadata["generateName"]) == ("", [], "agent-")
    counts = ("desiredNumberScheduled", "currentNumberScheduled", "updatedNumberScheduled", "numberReady")
    assert world.status == dict.fromkeys((*counts, "numberAvailable"), 3) | {
        "numberMisscheduled": 0,
        "observedGeneration": 2,
        field: pod.revision_label,
    }


def test_a_long_name_is_cut_so_that_a_pods_name_is_a_host_name():
    manifest = patched(daemonset(), metadata={"name": "x" * 100})
    assert {len(pod.name) for pod in NodeWorld.running(manifest).pods} == {63}


def test_pods_follow_the_nodes_labels_and_taints():
    world = NodeWorld.running(daemonset(pod={"nodeSelector": {"pool": "gpu"}}), nodes="abcd")
    for name in "abc":
        world.label(world.node(name), {"pool": "gpu"})
    world.settle()
    assert world.layout() == "a1 b1 c1"

    world.label(world.node("a"), {"pool": None})
    world.patch(world.node("b"), taint("NoExecute"))
    world.patch(world.node("c"), taint("NoSchedule"))
    assert world.settle().is_settled
    assert world.layout() == "c1"
    assert (world.status["desiredNumberScheduled"], world.status["numberMisscheduled"]) == (0, 1)


def test_of_a_node_that_is_gone_only_the_unbound_pod_is_removed():
    world = NodeWorld.running(daemonset())
    world.add(node("d"))
    world.step(react=False)
    unbound = world.pod_on("d")
    for name in "ad":
        world.store.remove(world.node(name))
    assert written(world.plan(), "delete") == [unbound.name]


def test_while_nodes_are_unknown_no_pod_is_touched_and_no_status_is_written():
    world = NodeWorld(daemonset())
    world.step(react=False)
    world.edit(template={"spec": {"nodeSelector": {"no": "node"}}})
    world.snapshot.unknown[Node] = "forbidden"
    plan = world.plan()
    assert (written(plan, kind=Pod), plan.status) == ([], None)
    assert Cause.NODES_UNKNOWN in causes(plan)


def test_of_two_pods_on_a_node_the_senior_stays_whatever_its_revision():
    world = NodeWorld.running(daemonset(rolling={"paused": True}), nodes="a")
    world.roll_to(2)
    twin = world.add_twin(world.pod_on("a"), "a-first-by-name")
    world.label(twin, {"controller-revision-hash": world.status["updateRevision"]})
    assert written(world.plan(), "delete") == [twin.name]


@pytest.mark.parametrize(("rolling", "layout"), [(None, "b1 c1"), ({"maxSurge": 1}, "a1 b1 c1")])
def test_a_terminating_pod_holds_its_node_unless_the_set_surges(rolling, layout):
    world = NodeWorld.running(daemonset(rolling=rolling))
    world.hang(world.pod_on("a"))
    assert causes(world.settle()) == {Cause.NODE_HELD}
    assert world.layout() == layout


def test_a_matching_orphan_is_adopted_from_a_fresh_read_and_a_relabelled_pod_is_released():
    world = NodeWorld.running(daemonset())
    orphan, stray = world.pod_on("a"), world.pod_on("b")
    world.patch(orphan, {"metadata": {"ownerReferences": None}})
    world.label(stray, {"app": "debug"})
    assert world.plan().needs_fresh_read
    world.settle()
    assert (world.layout(), world.pod_on("a").uid, world.get(stray).owners) == ("a1 b1 c1", orphan.uid, [])


def test_a_pod_whose_owner_reference_has_the_other_api_version_is_a_member():
    world = NodeWorld.running(daemonset())
    pod = world.pod_on("a")
    world.patch(pod, {"metadata": {"ownerReferences": [pod.owners[0] | {"apiVersion": ALPHA}]}})
    assert world.plan().is_settled
    world.fail(pod)
    assert written(world.plan(), "delete") == [pod.name]


def test_a_set_that_is_being_deleted_gets_no_write():
    world = NodeWorld(patched(daemonset(), metadata={"finalizers": ["orphan"]}))
    world.delete(world.workload)
    assert world.plan().actions == []


@pytest.mark.parametrize("phase", ["Failed", "Succeeded"])
def test_a_pod_that_has_ended_either_way_is_replaced(phase):
    world = NodeWorld.running(daemonset())
    ended = world.patch(world.pod_on("a"), {"status": {"phase": phase}})
    assert [notice.event for notice in world.plan().notices] == ["FailedDaemonPod"]
    world.settle()
    assert (world.get(ended), world.layout()) == (None, "a1 b1 c1")


@pytest.mark.parametrize("rolling", [None, {"maxSurge": 1}])
def test_a_node_that_keeps_failing_pods_backs_off_and_gets_none_meanwhile(rolling):
    world, delays = NodeWorld.running(daemonset(rolling=rolling)), []
    for _ in range(13):
        began = world.now
        world.fail(world.pod_on("a"))
        if delays:
            plan = world.plan()
            assert (written(plan, kind=Pod), causes(plan)) == ([], {Cause.BACKOFF})
        world.settle()
        delays.append(world.now - began)
    assert delays == [0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 900, 900]

    elsewhere = world.fail(world.pod_on("b"))
    assert written(world.plan(), "delete") == [elsewhere.name]


def test_a_new_generation_starts_without_backoff():
    world = NodeWorld.running(daemonset())
    world.fail(world.pod_on("a"))
    world.settle()
    world.fail(world.pod_on("a"))
    world.edit(revisionHistoryLimit=3)
    world.settle(0)
    assert world.layout() == "a1 b1 c1"


@pytest.mark.parametrize(("burst", "first"), [(2, "ab"), ("50%", "ab"), ("1%", "a"), (0, "")])
def test_a_first_pass_creates_a_burst_in_name_order_and_a_small_percentage_is_not_zero(burst, first):
    plan = NodeWorld(daemonset(burstReplicas=burst), nodes="edcba").plan()
    assert (created_on(plan), causes(plan)) == (first, {Cause.SCALE_LIMIT})


@pytest.mark.parametrize("rolling", [{}, IN_PLACE])
def test_the_burst_limits_deletions_and_in_place_updates_too(rolling):
    world = NodeWorld.running(daemonset(burstReplicas=2, rolling={"maxUnavailable": "100%", **rolling}))
    world.edit(new_image("shop:2"))
    assert len(set(written(world.plan(), kind=Pod))) == 2


PROGRESSIVE = {"metadata": {"annotations": {"daemonset.kruise.io/progressive-create-pod": "true"}}}


@pytest.mark.parametrize(
    ("version", "switch", "layout"),
    [
        (BETA, {"spec": {"scaleStrategy": {"partitionedScaling": True}}}, "a1 b1 c1"),
        (ALPHA, PROGRESSIVE, "a1 b1 c1"),
        (BETA, PROGRESSIVE, "a1 b1 c1 d1 e1"),
    ],
)
def test_partitioned_scaling_takes_its_percentage_of_the_nodes_from_the_first_pass(version, switch, layout):
    world = NodeWorld(patched(daemonset(version=version, rolling={"partition": "50%"}), **switch), nodes="abcde")
    assert world.settle().is_settled
    assert world.layout() == layout
    world.edit(**rolling_update(partition=0))
    world.settle()
    assert len(world.pods) == 5


def test_refused_creations_still_get_a_status_but_no_observed_generation_and_cost_no_old_pod():
    world = NodeWorld.running(daemonset(rolling={"maxUnavailable": 3}))
    before = uids(world.pods)
    world.refuse(lambda action: action.verb is Verb.CREATE and isinstance(action.target, Pod))
    world.add(node("d"))
    assert reasons(world.roll_to(2)) == ["denied by policy"]
    assert (world.status["desiredNumberScheduled"], world.status["observedGeneration"]) == (
        4,
        world.workload.generation - 1,
    )
    assert uids(world.pods) == before


def test_a_pod_that_cannot_be_deleted_does_not_stop_the_update_elsewhere():
    world = NodeWorld.running(daemonset())
    stuck = world.pod_on("a")
    world.refuse(lambda action: action.target.uid == stuck.uid)
    world.patch(world.node("a"), taint("NoExecute"))
    world.roll_to(2)
    assert world.layout() == "a1 b2 c2"


def test_a_gate_that_the_template_has_is_not_added_again():
    gates = [{"conditionType": IN_PLACE_GATE}]
    world = NodeWorld.running(daemonset(rolling=IN_PLACE, pod={"readinessGates": gates}))
    assert (world.pods[0].spec["readinessGates"], world.ready_images()) == (gates, {"shop:1": 3})


@pytest.mark.parametrize("marks", [True, False])
def test_a_pod_once_handed_to_its_hook_goes_even_if_its_node_is_eligible_again(marks):
    world = NodeWorld.running(with_pre_delete_hook(daemonset(), markPodNotReady=marks))
    pod = world.pod_on("a")
    world.patch(world.node("a"), taint("NoExecute"))
    world.settle()
    world.patch(world.node("a"), taint(None))
    assert causes(world.settle()) == {Cause.HOOK}
    held = world.pod_on("a")
    assert (held.state, held.has_gate(KRUISE_GATE), held.is_ready) == (
        LifecycleState.PREPARING_DELETE,
        marks,
        not marks,
    )

    world.label(pod, {HOLD: None})
    assert world.settle().is_settled
    assert (world.get(pod), world.layout()) == (None, "a1 b1 c1")
