import pytest

from kubectl_kruise.kinds.statefulset.view import RESIZE_GATE, RETENTION_GATE
from kubectl_kruise.model.pod import SPECIFIED_DELETE_LABEL, Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.planner.plan import Cause
from tests.support import builders
from tests.support.manifests import DATA_PVC, new_image
from tests.support.statefulsets import RETENTION, retention, statefulset
from tests.support.world import World, causes, names, reasons, uids, written


def running(gates=RETENTION, parallel=False, **policy):
    return World.running(statefulset(pvcs=True, parallel=parallel, **retention(**policy)), gates=gates)


def owners(world):
    return [[ref["name"] for ref in pvc.owners] for pvc in world.pvcs]


@pytest.mark.parametrize(
    ("deleted", "scaled", "seated", "surplus"),
    [
        ("Retain", "Retain", [], []),
        ("Delete", "Retain", ["db"], ["db"]),
        ("Retain", "Delete", [], ["db-2"]),
        ("Delete", "Delete", ["db"], ["db-2"]),
    ],
)
def test_the_policy_decides_who_owns_a_pvc(deleted, scaled, seated, surplus):
    world = running()
    world.edit(replicas=2, **retention(deleted=deleted, scaled=scaled))
    plan = world.step(react=False)
    assert owners(world) == [seated, seated, surplus]
    assert all(ref.keys() == {"apiVersion", "kind", "name", "uid"} for each in world.pvcs for ref in each.owners)
    assert plan.needs_fresh_read == bool(surplus)
    world.settle()
    assert len(world.pvcs) == (2 if scaled == "Delete" else 3)
    assert written(world.log, "delete", PVC) == []


def test_the_pods_deletion_names_its_pvcs_and_waits_for_their_owners():
    world = running(scaled="Delete")
    world.edit(reserveOrdinals=[2], replicas=2)
    assert world.plan().steps[0].actions[-1].reason == "scale in: ordinal 2 is reserved; deleted with it: data-db-2"
    world.refuse(lambda action: isinstance(action.target, PVC))
    world.settle()
    assert len(world.pods) == 3


def test_updates_marks_and_failures_never_cost_a_pvc():
    world = running(deleted="Delete", scaled="Delete")
    before = uids(world.pvcs)
    world.label(world.pods[0], {SPECIFIED_DELETE_LABEL: "true"})
    world.fail(world.pods[1])
    world.edit(new_image("shop:2"))
    assert world.settle().is_settled
    assert uids(world.pvcs) == before


@pytest.mark.parametrize("change", [{"replicas": 3}, retention()], ids=["scaled-back", "retain"])
def test_a_change_of_mind_saves_the_pvc_of_a_pod_that_is_still_terminating(change):
    world = running(scaled="Delete")
    before, pod = uids(world.pvcs), world.set_finalizers(world.pods[2], "example.com/slow")
    world.edit(replicas=2)
    world.settle()
    world.edit(**change)
    world.settle()
    world.set_finalizers(pod)
    world.settle()
    assert uids(world.pvcs) == before


def test_a_change_to_retain_also_frees_the_pvcs_that_have_no_pod():
    world = running(deleted="Delete")
    world.edit(replicas=1)
    world.settle()
    world.edit(**retention())
    world.settle()
    world.delete(world.workload)
    world.react()
    assert (world.all_pods, len(world.pvcs)) == ([], 3)


@pytest.mark.parametrize("mounts_first", [True, False])
def test_a_pvc_that_another_pod_mounts_is_kept(mounts_first):
    world = running(scaled="Delete")
    pod = world.set_finalizers(world.pods[2], "example.com/slow")
    world.edit(replicas=2)
    if not mounts_first:
        world.settle()
    world.add(builders.pod("backup", mounts=["data-db-2"]))
    assert "PVC data-db-2 is kept while in use by pod backup" in reasons(world.settle())
    world.set_finalizers(pod)
    world.settle()
    assert [pvc.is_deleting for pvc in world.pvcs] == [False] * 3


def test_other_owners_of_a_pvc_stay():
    world = running()
    theirs = {"apiVersion": "v1", "kind": "ConfigMap", "name": "keeper", "uid": "other"}
    world.patch(world.pvcs[0], {"metadata": {"ownerReferences": [theirs]}})
    for policy, expected in [("Delete", ["keeper", "db"]), ("Retain", ["keeper"])]:
        world.edit(**retention(deleted=policy))
        world.settle()
        assert owners(world)[0] == expected


def test_a_pod_is_not_created_on_a_pvc_that_is_about_to_be_collected():
    world = running(scaled="Delete")
    old = world.pvcs[2]
    world.edit(replicas=2)
    world.step(react=False)
    world.store.remove(world.all_pods[2])
    world.edit(replicas=3)
    assert (written(world.plan(), kind=Pod), causes(world.plan())) == ([], {Cause.PVC_GOING})
    world.settle()
    assert (len(world.pods), world.pvcs[2].uid != old.uid) == (3, True)


def test_with_the_gate_off_owners_are_not_touched():
    world = running(gates={RETENTION_GATE: False}, deleted="Delete", scaled="Delete")
    world.edit(replicas=1)
    assert (world.settle().is_settled, owners(world)) == (True, [[], [], []])


def test_with_the_gate_unknown_its_default_puts_the_policy_in_force():
    world = running(gates=(), deleted="Delete", scaled="Delete")
    world.edit(replicas=2)
    assert (world.settle().is_settled, len(world.pods), len(world.pvcs)) == (True, 2, 2)


def test_with_the_gate_unknown_retain_needs_no_flag():
    world = running(gates=())
    world.edit(replicas=2)
    assert (world.settle().is_settled, len(world.pods), len(world.pvcs)) == (True, 2, 3)


def sized(size, **spec):
    resources = {"requests": {"storage": size}}
    return [builders.patched(DATA_PVC, spec={"storageClassName": "fast", "resources": resources, **spec})]


def resizable(*, expands=True, gates=(RESIZE_GATE,)):
    storage_class = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "fast"}}
    manifest = statefulset(volumeClaimTemplates=sized("1Gi"), volumeClaimUpdateStrategy={"type": "OnPodRollingUpdate"})
    world = World.running(manifest, storage_class | {"allowVolumeExpansion": expands}, gates=gates)
    provide(world)
    return world


def provide(world):
    for pvc in world.pvcs:
        world.patch(pvc, {"status": {"capacity": {"storage": pvc.requested_size}}})
    return world.settle()


def sizes(world):
    return [pvc.requested_size for pvc in world.pvcs]


def test_pvcs_grow_within_the_budget_with_no_revision_and_no_restart():
    world = resizable()
    before = uids(world.pods + world.revisions)
    world.edit(volumeClaimTemplates=sized("2Gi"))
    assert Cause.PVC_RESIZE in causes(world.settle())
    assert sizes(world) == ["1Gi", "1Gi", "2Gi"]
    counts = {"volumeClaimName": "data", "compatibleReplicas": 1, "compatibleReadyReplicas": 0}
    assert world.status["volumeClaims"] == [counts]
    assert [provide(world).is_settled for _ in range(3)] == [False, False, True]
    assert (sizes(world), uids(world.pods + world.revisions)) == (["2Gi"] * 3, before)
    assert world.pvcs[0].annotations["apps.kruise.io/owned-by-asts"] == "db"


def test_a_pod_is_updated_only_once_its_volume_has_grown():
    world = resizable()
    world.edit(new_image("shop:2", volumeClaimTemplates=sized("2Gi")))
    world.settle()
    assert world.images() == {"shop:1": 3}
    world.patch(world.pvcs[2], {"status": {"conditions": [{"type": "FileSystemResizePending", "status": "True"}]}})
    world.settle()
    assert world.images() == {"shop:1": 2, "shop:2": 1}


@pytest.mark.parametrize(
    ("expands", "templates"), [(False, sized("2Gi")), (True, sized("2Gi", accessModes=["ReadWriteMany"]))]
)
def test_a_pvc_that_cannot_be_made_to_fit_halts_the_update(expands, templates):
    world = resizable(expands=expands)
    world.edit(new_image("shop:2", volumeClaimTemplates=templates))
    assert Cause.PVC_UNFIT in causes(world.settle())
    assert (sizes(world), world.images()) == (["1Gi"] * 3, {"shop:1": 3})


@pytest.mark.parametrize(("gates", "size"), [((), "2Gi"), ((RESIZE_GATE,), "500Mi")])
def test_pvcs_never_shrink_and_grow_only_under_the_gate(gates, size):
    world = resizable(gates=gates)
    world.edit(volumeClaimTemplates=sized(size))
    assert (world.settle().is_settled, sizes(world)) == (True, ["1Gi"] * 3)


def test_the_pvcs_of_a_set_are_found_by_name_and_not_confused_with_a_neighbours():
    world = World.running(statefulset(replicas=1, pvcs=True), statefulset("db-0", replicas=1, pvcs=True))
    assert names(world.workload.pvcs(world.snapshot)) == ["data-db-0"]


@pytest.mark.parametrize(("scaled", "told"), [("Delete", ["data-db-2"]), ("Retain", [])])
def test_a_pvc_that_is_left_to_the_garbage_collector_is_told_once(scaled, told):
    world, lost = running(scaled=scaled), []
    world.edit(new_image("shop:2", replicas=2))
    world.settle(check=lambda plan: lost.extend(each for step in plan.steps for each in step.lost_pvcs))
    assert [pvc.name for pvc, why in lost if "scale in: ordinal 2" in why] == names(pvc for pvc, _ in lost) == told
