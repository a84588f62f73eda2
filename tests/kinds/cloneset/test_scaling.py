"""Which pods count, how many are made, and which go first."""

import pytest

from kubectl_kruise.common.times import format_time
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.model.pod import SPECIFIED_DELETE_LABEL, Pod
from kubectl_kruise.planner.plan import Cause
from tests.support import builders
from tests.support.manifests import cloneset, new_image
from tests.support.world import START, World, causes, names, reasons, written

COST = "controller.kubernetes.io/pod-deletion-cost"


def mark(world, *pods):
    for pod in pods:
        world.label(pod, {SPECIFIED_DELETE_LABEL: "false"})


def test_new_pods_have_their_gates_opened_and_turn_normal():
    world = World.running(cloneset(replicas=1))
    [pod] = world.pods
    assert [gate["conditionType"] for gate in pod.spec["readinessGates"]] == ["InPlaceUpdateReady", "KruisePodReady"]
    assert (pod.is_ready, pod.state) == (True, "Normal")


@pytest.mark.parametrize(("version", "state"), [((1, 6), "Normal"), ((1, 9), "PreparingNormal")])
def test_newer_managers_wait_for_a_node_before_a_pod_is_normal(version, state):
    world = World(cloneset(replicas=1), version=version)
    world.step(react=False)
    world.step(react=False)
    assert world.pods[0].state == state


def test_a_missing_replica_count_is_written_back():
    world = World.running(builders.patched(cloneset(), spec={"replicas": None}))
    assert (world.workload.spec["replicas"], len(world.pods)) == (1, 1)


@pytest.mark.slow
def test_an_absurd_replica_count_still_gives_a_plan_of_bounded_size():
    assert len(World(cloneset(replicas=2**31 - 1)).plan().steps) == 10_000


def test_a_relabelled_pod_is_released_and_replaced():
    world = World.running(cloneset())
    pod = world.label(world.pods[0], {"app": "debug"})
    world.settle()
    assert (world.get(pod).owners, world.get(pod).is_active, len(world.pods)) == ([], True, 3)


@pytest.mark.parametrize(("refers_to_it", "created"), [(False, 3), (True, 2)])
def test_only_an_orphan_that_already_refers_to_the_cloneset_is_adopted(refers_to_it, created):
    world = World(cloneset())
    owners = [world.workload.owner_reference() | {"controller": False}] if refers_to_it else []
    world.add(builders.pod("stray", labels={"app": "web"}, ownerReferences=owners))
    plan = world.plan()
    assert (len(written(plan, "create", Pod)), plan.needs_fresh_read) == (created, refers_to_it)


def ready_since(instant):
    return {"status": {"conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": format_time(instant)}]}}


# Each of these outranks all that follow it.
DOOMS = {
    "unscheduled": {"spec": {"nodeName": None}},
    "pending": {"status": {"phase": "Pending"}},
    "unknown": {"status": {"phase": "Unknown"}},
    "unready": {"status": {"conditions": []}},
    "unavailable": {"metadata": {"labels": {"lifecycle.apps.kruise.io/state": "Updating"}}},
    "cheap": {"metadata": {"annotations": {COST: "-1"}}},
    "lately ready": ready_since(START + 5),
    "restarted": {"status": {"containerStatuses": [{"name": "app", "restartCount": 3}]}},
    "young": {"metadata": {"creationTimestamp": format_time(START + 5)}},
}


@pytest.mark.parametrize("rank", range(len(DOOMS) - 1), ids=list(DOOMS)[:-1])
def test_scale_in_takes_the_pod_that_is_worth_least(rank):
    world = World.running(cloneset(), *(builders.node(name) for name in "abc"))
    _, runner_up, doomed = world.pods
    patches = list(DOOMS.values())
    world.patch(doomed, patches[rank])
    world.patch(runner_up, patches[rank + 1])
    world.edit(replicas=2, updateStrategy={"maxUnavailable": 3})
    assert written(world.plan(), "delete") == [doomed.name]


@pytest.mark.parametrize(("cost", "is_spared"), [("5", True), ("+5", False), ("007", False), ("2147483648", False)])
def test_a_deletion_cost_counts_only_when_it_is_a_plain_int32(cost, is_spared):
    world = World.running(cloneset(replicas=2))
    first, second = world.pods
    world.annotate(first, {COST: cost})
    world.edit(replicas=1)
    assert written(world.plan(), "delete") == [second.name if is_spared else first.name]


@pytest.mark.parametrize(("spreads", "crowded"), [(False, {"d"}), (True, {"a", "b", "c"})])
def test_scale_in_thins_out_the_most_crowded_node_or_zone(spreads, crowded):
    zones = {"a": "east", "b": "east", "c": "east", "d": "west"}
    constraints = [{"topologyKey": "zone", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}] * spreads
    manifest = builders.patched(
        cloneset(replicas=5), spec={"template": {"spec": {"topologySpreadConstraints": constraints}}}
    )
    world = World.running(manifest, *(builders.node(name, labels={"zone": zone}) for name, zone in zones.items()))
    for pod, node in zip(world.pods, "dabcd" if spreads else "abcdd", strict=True):
        world.patch(pod, {"spec": {"nodeName": node}})
    world.edit(replicas=4)
    assert world.plan().steps[0].actions[-1].target.node_name in crowded


def test_scale_in_keeps_the_partitions_share_of_old_pods():
    world = World.running(cloneset(replicas=5))
    world.edit(new_image("shop:2", updateStrategy={"partition": 2}))
    world.settle()
    world.edit(replicas=3)
    world.settle()
    assert world.images() == {"shop:1": 2, "shop:2": 1}


@pytest.mark.parametrize("replicas", [2, 3])
def test_a_pod_in_pods_to_delete_is_the_one_to_go_and_its_name_is_then_dropped(replicas):
    world = World.running(cloneset())
    chosen = world.pods[2].name
    world.edit(replicas=replicas, scaleStrategy={"podsToDelete": [chosen]})
    world.settle()
    assert (written(world.log, "delete"), len(world.pods)) == ([chosen], replicas)
    assert world.workload.spec["scaleStrategy"] == {}


def test_a_stale_name_in_pods_to_delete_cannot_kill_the_replacement_of_that_name():
    world = World.running(cloneset(pvcs=True))
    pod = world.delete(world.pods[0])
    world.react()
    world.edit(scaleStrategy={"podsToDelete": [pod.name]})
    world.refuse(lambda action: isinstance(action.target, CloneSet))
    world.settle()
    assert len(world.pods) == 2
    world.stop_refusing()
    world.settle()
    assert pod.name in names(world.pods)
    assert not written(world.log, "delete")


def test_a_deletion_spares_a_later_pod_of_the_same_name():
    world = World.running(cloneset(replicas=1))
    pod = world.pods[0]
    world.edit(replicas=0)
    plan = world.plan()
    world.store.remove(pod)
    namesake = world.add(builders.pod(pod.name))
    world.apply(plan)
    assert world.get(namesake)


def test_marked_pods_go_no_faster_than_max_unavailable():
    world = World.running(cloneset(updateStrategy={"maxUnavailable": 1}))
    first, second, _ = world.pods
    mark(world, first, second)
    plan = world.plan()
    assert written(plan, "delete") == [first.name]
    assert reasons(plan) == [f"pod {second.name} to delete, but maxUnavailable is 1, and 2 of 3 pods will be available"]


@pytest.mark.parametrize("is_ready", [False, True], ids=["unready", "within minReadySeconds"])
def test_a_marked_pod_that_is_down_already_counts_against_the_budget(is_ready):
    world = World.running(cloneset(minReadySeconds=10, updateStrategy={"maxUnavailable": 1}))
    serving, down, _ = world.pods
    world.set_ready(down, False)
    world.set_ready(down, is_ready)
    mark(world, serving, down)
    assert written(world.plan(), "delete") == [down.name]


def test_with_a_surge_a_marked_pod_is_replaced_before_it_goes():
    world = World.running(cloneset(updateStrategy={"maxUnavailable": 0, "maxSurge": 1}))
    mark(world, world.pods[0])
    plan = world.step()
    assert (len(written(plan, "create")), written(plan, "delete")) == (1, [])
    assert world.settle().is_settled


def test_the_scale_limit_paces_creation():
    world = World(cloneset(replicas=5, image="shop:never-ready", scaleStrategy={"maxUnavailable": "40%"}))
    plan = world.settle()
    assert len(world.pods) == 2
    assert (
        reasons(plan)[0]
        == "3 more pods to create, but scaleStrategy.maxUnavailable (40% of 5) allows 2 unavailable pods"
    )
    assert [notice.event for notice in plan.notices] == ["ScaleUpLimited"]


def test_a_scale_limit_of_zero_is_given_as_the_reason_for_creating_nothing():
    plan = World(cloneset(scaleStrategy={"maxUnavailable": 0})).settle()
    assert causes(plan) == {Cause.SCALE_LIMIT}
    assert reasons(plan) == ["3 more pods to create, but scaleStrategy.maxUnavailable allows 0 unavailable pods"]


@pytest.mark.parametrize(
    ("will_plan_again", "seconds", "writes"),
    [(True, 0, 0), (True, 11, 1), (False, 0, 1)],
    ids=["a loop waits for the node", "but not for long", "a single shot cannot wait"],
)
def test_the_gates_of_an_unscheduled_pod_may_wait_to_share_a_write(will_plan_again, seconds, writes):
    world = World(cloneset(replicas=1), will_plan_again=will_plan_again)
    world.apply(world.plan(world.workload))
    world.store.now += seconds
    plan = world.plan(world.workload)
    assert (len(plan.steps), plan.wake_at) == (writes, None if writes else world.now + 10)
