import pytest

from kubectl_kruise.kinds.statefulset.view import POD_NAME_LABEL, START_GATE
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.pod import KRUISE_GATE, Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.planner.actions import Verb
from kubectl_kruise.planner.plan import Cause
from tests.support import builders
from tests.support.manifests import DATA_PVC, new_image
from tests.support.statefulsets import hooked, release, statefulset
from tests.support.world import World, causes, names, reasons, uids, written


def test_ordered_ready_starts_one_pod_at_a_time():
    world = World(statefulset(rolling={"minReadySeconds": 10}))
    plan = world.settle(5)
    assert names(world.pods) == ["db-0"]
    assert "2 pods to create, but OrderedReady needs pod db-0 available first" in reasons(plan)
    assert world.settle().is_settled
    assert written(world.log, "create", Pod) == ["db-0", "db-1", "db-2"]


def test_parallel_starts_and_removes_all_at_once():
    world = World(statefulset(parallel=True))
    assert written(world.step(), "create", Pod) == ["db-0", "db-1", "db-2"]
    world.edit(replicas=0)
    assert written(world.step(), "delete") == ["db-2", "db-1", "db-0"]


def test_a_pod_has_a_stable_identity_and_gets_its_pvc_back():
    world = World.running(statefulset(pvcs=True))
    before = uids(world.pvcs)
    world.delete(world.pods[1])
    world.settle()
    pod = world.pods[1]
    assert (pod.spec["hostname"], pod.spec["subdomain"], pod.pvc_names) == ("db-1", "db", ["data-db-1"])
    assert (pod.labels[POD_NAME_LABEL], pod.labels["apps.kubernetes.io/pod-index"]) == ("db-1", "1")
    assert (uids(world.pvcs), pod.spec["readinessGates"]) == (before, [])


def test_a_hook_that_marks_pods_unready_gets_its_gate():
    world = World.running(statefulset(lifecycle={"preDelete": {"markPodNotReady": True}}))
    assert all(pod.has_gate(KRUISE_GATE) and pod.is_ready for pod in world.pods)


def test_a_pre_normal_hook_holds_a_new_pod_and_those_after_it():
    world = World(statefulset(lifecycle={"preNormal": {"labelsHandler": {"warm": "true"}}}))
    assert causes(world.settle()) == {Cause.HOOK, Cause.ORDINAL}
    world.label(world.pods[0], {"warm": "true"})
    world.settle()
    assert [pod.state for pod in world.pods] == [LifecycleState.NORMAL, LifecycleState.PREPARING_NORMAL]


@pytest.mark.parametrize(
    ("reserved", "expected"), [([10], [0, 1, 2]), ([1, 1], [0, 2, 3]), (["0-1", 3], [2, 4, 5])], ids=str
)
def test_a_reservation_skips_ordinals_and_never_adds_a_pod(reserved, expected):
    world = World.running(statefulset())
    world.edit(reserveOrdinals=reserved)
    assert world.settle().is_settled
    assert names(world.pods) == [f"db-{ordinal}" for ordinal in expected]


def test_one_malformed_range_refuses_the_spec_instead_of_discarding_the_reservations():
    world = World.running(statefulset(reserveOrdinals=[1]))
    world.edit(reserveOrdinals=[1, "7-"])
    assert (world.plan().actions, causes(world.plan())) == ([], {Cause.INVALID})


def test_a_mistyped_replica_count_plans_a_bounded_pass():
    assert written(World(statefulset(replicas=2**31 - 1)).plan(), "create", Pod) == ["db-0"]


@pytest.mark.parametrize(("is_on", "expected"), [(True, ["db-5", "db-6"]), (False, ["db-0", "db-1"])])
def test_the_start_ordinal_follows_its_gate(is_on, expected):
    world = World.running(statefulset(replicas=2, ordinals={"start": 5}), gates={START_GATE: is_on})
    assert names(world.pods) == expected


def taken_over(is_on):
    """Pods that a manager made with the gate on or off, seen by somebody who does not know which."""
    return World(objects=World.running(statefulset(ordinals={"start": 1}), gates={START_GATE: is_on}).snapshot)


def test_with_no_pods_to_go_by_an_unknown_start_gate_is_refused():
    plan = World(statefulset(ordinals={"start": 1})).plan()
    assert plan.actions == []
    assert f"--feature-gates {START_GATE}=" in plan.invalid.remedy


@pytest.mark.parametrize("is_on", [True, False])
def test_an_unknown_start_gate_is_read_from_the_pods_and_never_removes_one(is_on):
    world = taken_over(is_on)
    assert world.plan().is_settled
    world.edit(replicas=1)
    assert (world.plan().actions, causes(world.plan())) == ([], {Cause.INVALID})


def test_a_start_that_the_pods_showed_outlasts_the_recreation_of_the_pod_that_showed_it():
    world = taken_over(True)
    world.edit(new_image("shop:2"))
    assert world.settle().is_settled
    assert (names(world.pods), world.images()) == (["db-1", "db-2", "db-3"], {"shop:2": 3})


@pytest.mark.parametrize("parallel", [False, True])
@pytest.mark.parametrize("phase", ["Failed", "Succeeded"])
def test_a_finished_pod_is_recreated_only_once_it_is_gone(phase, parallel):
    world = World.running(statefulset(parallel=parallel))
    world.patch(world.pods[1], {"status": {"phase": phase}})
    plan = world.step(react=False)
    assert (written(plan, "delete"), written(plan, "create")) == (["db-1"], [])
    world.settle()
    assert world.ready_images() == {"shop:1": 3}


def test_a_finished_pod_that_takes_the_last_of_the_scale_limit_is_still_deleted():
    world = World.running(statefulset(parallel=True, scaleStrategy={"maxUnavailable": 1}))
    world.fail(world.pods[0])
    assert written(world.plan(), "delete") == ["db-0"]


def test_a_terminating_pod_takes_one_unit_of_the_scale_limit():
    world = World.running(statefulset(replicas=1, parallel=True, scaleStrategy={"maxUnavailable": "50%"}))
    world.hang(world.pods[0])
    world.edit(replicas=5)
    assert written(world.plan(), "create") == ["db-1"]


def test_the_scale_limit_says_what_it_holds_back():
    world = World(statefulset(replicas=5, image="shop:never-ready", parallel=True, scaleStrategy={"maxUnavailable": 2}))
    assert "3 more pods to create, but scaleStrategy.maxUnavailable allows 2 unavailable pods" in reasons(
        world.settle()
    )


def test_ordered_scale_in_goes_from_the_top_and_waits_for_min_ready_seconds():
    world = World.running(statefulset(rolling={"minReadySeconds": 30}))
    world.set_ready(world.pods[0], False)
    world.set_ready(world.pods[0], True)
    world.edit(replicas=1)
    world.settle(20)
    assert len(world.pods) == 3
    world.settle()
    assert written(world.log, "delete") == ["db-2", "db-1"]


def test_ordered_scale_in_keeps_an_unready_pod_while_a_lower_one_is_unhealthy():
    world = World.running(statefulset())
    for pod in world.pods[1:]:
        world.set_ready(pod, False)
    world.edit(replicas=1)
    assert "1 pod to remove, but OrderedReady needs pod db-1 available first" in reasons(world.settle())
    assert len(world.pods) == 3


def test_ordered_scale_in_stops_at_a_held_pod_and_deletes_it_once_released():
    world = World.running(hooked("preDelete"))
    world.edit(replicas=1)
    world.settle()
    assert [pod.state for pod in world.pods] == [
        LifecycleState.NORMAL,
        LifecycleState.NORMAL,
        LifecycleState.PREPARING_DELETE,
    ]
    world.set_ready(world.pods[1], False)
    release(world, world.pods[2])
    assert written(world.plan(), "delete") == ["db-2"]


def test_a_pod_leaves_preparing_delete_when_its_replica_is_wanted_again():
    world = World.running(hooked("preDelete", marks_not_ready=True))
    world.edit(replicas=2)
    world.settle()
    assert not world.pods[2].is_ready
    world.edit(replicas=3)
    assert world.settle().is_settled
    assert all(pod.is_serving for pod in world.pods)


def test_an_orphan_is_adopted_after_a_fresh_read_and_restarts_nothing():
    world = World.running(statefulset())
    before = uids(world.pods + world.revisions)
    for item in world.pods + world.revisions:
        world.patch(item, {"metadata": {"ownerReferences": None}})
    assert world.plan().needs_fresh_read
    world.settle()
    assert uids(world.pods + world.snapshot.controlled_by(type(world.revisions[0]), world.workload)) == before


def test_a_relabelled_pod_is_released_and_its_ordinal_waits():
    world = World.running(statefulset(parallel=True))
    pod = world.label(world.pods[1], {"app": "debug"})
    assert reasons(world.settle()) == ["ordinal 1 waits for its name: pod db-1 is not its own"]
    assert world.get(pod).owners == []


def test_a_matching_pod_without_an_ordinal_is_left_alone():
    world = World.running(statefulset(), builders.pod("db-debug", labels={"app": "db"}))
    assert names(world.pods) == ["db-0", "db-1", "db-2"]


def test_the_pod_name_label_is_restored():
    world = World.running(statefulset())
    world.label(world.pods[0], {POD_NAME_LABEL: None})
    world.settle()
    assert world.pods[0].labels[POD_NAME_LABEL] == "db-0"


def test_a_pending_pod_gets_its_missing_pvc():
    world = World(statefulset(replicas=1, pvcs=True))
    world.step(react=False)
    world.store.remove(world.pvcs[0])
    assert written(world.plan(), "create") == ["data-db-0"]


def test_a_pvc_template_added_later_is_reported_and_blocks_nothing():
    world = World.running(statefulset())
    world.edit(volumeClaimTemplates=[DATA_PVC], replicas=4)
    plan = world.settle()
    assert (plan.is_settled, names(world.pvcs)) == (True, ["data-db-3"])
    assert "PVC template data is newer than db-0, db-1" in plan.notices[0].message


def test_a_refused_creation_is_a_condition_until_it_succeeds_and_removes_no_pod():
    world = World.running(statefulset(pvcs=True))
    world.refuse(lambda action: action.verb is Verb.CREATE and isinstance(action.target, PVC), "over quota")
    world.edit(reserveOrdinals=[0])
    world.settle()
    assert (world.condition("FailedCreatePod")["message"], len(world.pods)) == ("over quota", 3)
    world.stop_refusing()
    world.settle()
    assert (world.condition("FailedCreatePod"), names(world.pods)) == (None, ["db-1", "db-2", "db-3"])


def test_a_set_that_no_webhook_admitted_gets_the_defaults_that_the_manager_needs():
    manifest = statefulset(rolling={"paused": True})
    del manifest["spec"]["replicas"]
    assert World.running(manifest).workload.spec == manifest["spec"] | {
        "replicas": 1,
        "revisionHistoryLimit": 10,
        "podManagementPolicy": "OrderedReady",
        "updateStrategy": {"type": "RollingUpdate", "rollingUpdate": {"paused": True, "partition": 0}},
    }


def test_defaults_that_may_not_be_written_hold_nothing_up():
    world = World(statefulset())
    world.refuse(lambda action: "spec" in (action.patch or {}))
    assert (world.settle().is_settled, len(world.pods)) == (True, 3)
