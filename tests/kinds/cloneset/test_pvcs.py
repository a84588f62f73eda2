"""When a CloneSet's PVCs stay, and when they go."""

import pytest

from kubectl_kruise.kinds.cloneset.view import INSTANCE_LABEL
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.planner.plan import Cause
from tests.support import builders
from tests.support.manifests import DATA_PVC, cloneset, new_image
from tests.support.world import World, causes, names, reasons, uids, written

NO_REUSE = {"disablePVCReuse": True}
LINGERING = {
    "Terminating": World.hang,
    "Failed": World.fail,
    "released": lambda world, pod: world.label(pod, {"app": "debug"}),
}


def running(replicas=3, **spec):
    pvcs = [DATA_PVC, DATA_PVC | {"metadata": {"name": "logs"}}]
    return World.running(cloneset(replicas=replicas, volumeClaimTemplates=pvcs, **spec))


def pvcs_of(world, pod):
    return [pvc for pvc in world.pvcs if pvc.name in pod.pvc_names]


def test_a_deleted_pod_comes_back_with_its_name_and_pvcs():
    world = running()
    pods, pvcs = names(world.pods), uids(world.pvcs)
    world.delete(world.pods[0])
    assert world.settle().is_settled
    assert (names(world.pods), uids(world.pvcs)) == (pods, pvcs)


def test_a_reused_id_gains_the_pvcs_of_new_templates():
    world = World.running(cloneset(replicas=1, pvcs=True))
    world.edit(volumeClaimTemplates=[DATA_PVC, DATA_PVC | {"metadata": {"name": "logs"}}])
    world.settle()
    assert not written(world.log, "create")
    pod = world.delete(world.pods[0])
    world.settle()
    assert written(world.log, "create") == [f"logs-{pod.name}", pod.name]


@pytest.mark.parametrize("edit", [{"spec": {"replicas": 0}}, new_image("shop:2")])
def test_a_retired_pod_takes_its_pvcs_along(edit):
    world = running()
    before = uids(world.pvcs)
    world.edit(edit)
    world.settle()
    assert not before & uids(world.pvcs)
    assert len(world.pvcs) == 2 * len(world.pods)


@pytest.mark.parametrize("why", LINGERING)
def test_a_lingering_pod_holds_its_own_slot_and_no_other(why):
    world = running()
    pod = world.pods[0]
    LINGERING[why](world, pod)
    world.edit(replicas=5)
    plan = world.settle()
    assert world.ready_images() == {"shop:1": 4}
    assert reasons(plan) == [f"1 replica waiting to reuse the name and PVCs of {pod.name} ({why})"]
    assert world.condition("FailedScale") is None


def test_a_held_slot_does_not_stop_a_rollout_that_has_budget_left():
    world = running(updateStrategy={"maxUnavailable": 2})
    world.hang(world.pods[0])
    world.edit(new_image("shop:2"))
    world.settle()
    assert world.ready_images() == {"shop:2": 2}


def test_a_terminating_pvc_holds_its_slot_until_it_is_gone():
    world = running()
    pod = world.pods[0]
    data, logs = pvcs_of(world, pod)
    world.hang(data)
    world.delete(pod)
    assert reasons(world.settle()) == [f"1 replica waiting for PVC {data.name} (Terminating) to go"]
    world.set_finalizers(data)
    world.settle()
    assert pod.name in names(world.pods)
    assert world.get(logs)


@pytest.mark.parametrize("why", LINGERING)
def test_with_reuse_off_a_lingering_pod_is_replaced_and_its_pvcs_go_only_after_it(why):
    world = running(scaleStrategy=NO_REUSE)
    pod = world.pods[0]
    LINGERING[why](world, pod)
    assert world.settle().is_settled
    assert world.ready_images() == {"shop:1": 3}
    assert [(pvc.is_deleting, pvc.owners) for pvc in pvcs_of(world, pod)] == [(False, [pod.owner_reference()])] * 2
    world.store.remove(world.get(pod))
    world.settle()
    assert not pvcs_of(world, pod)


def test_nothing_is_cleaned_up_while_the_cloneset_is_being_deleted():
    world = running(scaleStrategy=NO_REUSE)
    world.delete(world.set_finalizers(world.workload, "orphan"))
    world.patch(world.pods[0], {"metadata": {"ownerReferences": None}})
    world.store.remove(world.pods[0])
    plan = world.plan()
    assert (plan.actions, causes(plan)) == ([], {Cause.BEING_DELETED})


@pytest.mark.parametrize("strategy", [{}, NO_REUSE])
def test_a_pvc_without_an_id_is_left_alone_even_when_a_pod_without_one_goes(strategy):
    world = running(1, scaleStrategy=strategy)
    for item in (*world.pvcs, *world.pods):
        world.label(item, {INSTANCE_LABEL: None})
    world.edit(replicas=0)
    world.settle()
    assert (len(world.all_pods), len(world.pvcs)) == (0, 2)


def test_a_pod_that_lost_its_id_label_holds_up_no_other_replica():
    world = running(1)
    world.label(world.pods[0], {INSTANCE_LABEL: None})
    world.edit(replicas=2)
    assert world.settle().is_settled
    assert len(world.pods) == 2


def test_with_reuse_off_a_pvc_stays_while_another_pod_mounts_it():
    world = running(1, scaleStrategy=NO_REUSE)
    data = world.pvcs[0]
    backup = world.add(builders.pod("backup", mounts=[data.name]))
    world.delete(world.pods[0])
    assert reasons(world.settle()) == [f"PVC {data.name} is kept while in use by pod backup"]
    assert world.get(data).owners == data.owners
    world.delete(backup)
    world.settle()
    assert world.get(data) is None


def test_a_retired_pods_pvcs_are_kept_when_another_pod_mounts_one():
    world = running(1)
    world.add(builders.pod("backup", mounts=[world.pvcs[0].name]))
    world.edit(replicas=0)
    world.settle()
    assert [(pvc.is_deleting, pvc.retired_with) for pvc in world.pvcs] == [(False, "")] * 2


@pytest.mark.parametrize("writes", range(4))
def test_a_retirement_that_is_killed_anywhere_is_finished_later(writes):
    world = running(1)
    world.edit(replicas=0)
    world.step(killed_after=writes)
    world.step(killed_after=1)
    world.settle()
    assert world.all_pods + world.pvcs == []


@pytest.mark.parametrize("writes", [1, 2])
def test_marks_are_taken_back_when_the_pod_stays_after_all(writes):
    world = running(1)
    before = uids(world.pvcs)
    world.edit(replicas=0)
    world.step(killed_after=writes)
    world.edit(replicas=1)
    world.settle()
    world.delete(world.pods[0])
    world.settle()
    assert uids(world.pvcs) == before


def test_pvcs_stay_when_the_deletion_of_their_pod_is_refused():
    world = running(1)
    world.refuse(lambda action: isinstance(action.target, Pod))
    world.edit(replicas=0)
    assert causes(world.settle()) == {Cause.REFUSED}
    assert [(pvc.is_deleting, pvc.retired_with) for pvc in world.pvcs] == [(False, "")] * 2


def test_no_pvc_is_deleted_on_the_word_of_a_cache_or_after_it_changed():
    world = running(1)
    world.edit(replicas=0)
    assert not written(world.step(), "delete", PVC)
    plan = world.plan()
    assert plan.needs_fresh_read
    kept = world.annotate(world.pvcs[0], {"kubectl-kruise.io/retired-with": None})
    world.apply(plan)
    assert not world.get(kept).is_deleting


@pytest.mark.parametrize(
    ("version", "strategy", "is_reused"),
    [
        ("v1alpha1", {}, True),
        ("v1alpha1", NO_REUSE, False),
        ("v1beta1", {}, False),
        ("v1beta1", {"enablePVCReuse": True}, True),
    ],
)
def test_the_two_versions_have_opposite_defaults_for_reuse(version, strategy, is_reused):
    manifest = cloneset(replicas=1, pvcs=True, scaleStrategy=strategy) | {"apiVersion": f"apps.kruise.io/{version}"}
    world = World.running(manifest)
    [pvc] = world.pvcs
    world.delete(world.pods[0])
    world.settle()
    assert (world.get(pvc) is not None, len(world.pvcs)) == (is_reused, 1)
    assert world.pods[0].owners[0]["apiVersion"] == f"apps.kruise.io/{version}"


@pytest.mark.parametrize(
    ("spec", "act", "reason"),
    [
        ({}, lambda world: world.edit(replicas=0), "its pod was deleted: scale in: 1 pod for 0 replicas"),
        ({}, lambda world: world.edit(new_image("shop:2")), "the update strategy is ReCreate"),
        ({}, lambda world: world.edit(scaleStrategy={"podsToDelete": names(world.pods)}), "listed in podsToDelete"),
        ({"scaleStrategy": NO_REUSE}, lambda world: world.hang(world.pods[0]), "PVC reuse is off"),
    ],
)
def test_each_lost_pvc_is_told_once_with_its_reason(spec, act, reason):
    world, lost = running(1, **spec), []
    before = names(world.pvcs)
    act(world)
    world.settle(check=lambda plan: lost.extend(each for step in plan.steps for each in step.lost_pvcs))
    assert sorted(pvc.name for pvc, _ in lost) == before
    assert all(reason in why for _, why in lost)
