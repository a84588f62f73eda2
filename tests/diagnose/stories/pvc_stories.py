"""PVCs at risk, unusable or left over."""

from kubectl_kruise.model.pvc import PVC
from tests.diagnose.stories.setups import IN_PLACE, edited, gives, unreadable
from tests.support import builders
from tests.support.evidence import (
    running,
)
from tests.support.manifests import DATA_PVC, new_image, template
from tests.support.timelines import add_event


@gives("pvc-loss-ahead", after=0)
def recreation_with_pvcs():
    world = running(pvcs=True)
    world.edit(new_image("shop:2"))
    return world


@gives("pvc-loss-ahead", after=0)
def scale_in_with_pvcs():
    world = running(pvcs=True)
    world.edit(replicas=2)
    return world


@gives("pvc-loss-ahead", after=0)
def pod_named_for_deletion():
    world = running(pvcs=True)
    world.edit(scaleStrategy={"podsToDelete": [world.pods[0].name]})
    return world


@gives(after=0)
def in_place_update_with_pvcs():
    world = running(pvcs=True, updateStrategy=IN_PLACE)
    world.edit(new_image("shop:2"))
    return world


@gives(after=0)
def manual_delete_with_reuse_on():
    world = running(pvcs=True)
    world.delete(world.pods[0])
    return world


@gives(after=0)
def recreation_with_a_pvc_that_is_only_referenced():
    world = running()
    world.add(builders.pvc("shared"))
    world.edit(template=template("web", volumes=[{"name": "s", "persistentVolumeClaim": {"claimName": "shared"}}]))
    world.settle()
    world.edit(new_image("shop:2"))
    return world


def resized(size):
    changed = builders.patched(DATA_PVC, spec={"resources": {"requests": {"storage": size}}})
    return edited(given={"pvcs": True}, volumeClaimTemplates=[changed])


@gives("claim-template-drift")
def larger_pvc_template():
    return resized("2Gi")


@gives("claim-template-drift")
def renamed_pvc_template():
    return edited(given={"pvcs": True}, volumeClaimTemplates=[builders.patched(DATA_PVC, metadata={"name": "new"})])


@gives()
def same_size_written_differently_with_defaults_and_spare_capacity():
    world = resized("1024Mi")
    world.patch(world.pvcs[0], {"spec": {"storageClassName": "standard"}, "status": {"capacity": {"storage": "5Gi"}}})
    return world


@gives()
def resize_in_progress():
    world = running(pvcs=True)
    growing = {
        "spec": {"resources": {"requests": {"storage": "2Gi"}}},
        "status": {"conditions": [{"type": "Resizing"}]},
    }
    world.patch(world.pvcs[0], growing)
    return world


@gives("pvc-unusable")
def running_on_a_pvc_that_is_being_deleted():
    world = running(pvcs=True)
    world.delete(world.pvcs[0])
    return world


@gives("pvc-unusable")
def pending_on_a_missing_pvc():
    return running(template=template("web", volumes=[{"name": "s", "persistentVolumeClaim": {"claimName": "gone"}}]))


@gives(after=0)
def pvc_terminating_with_its_pod():
    world = running(pvcs=True)
    world.edit(replicas=2)
    world.step(react=False)
    world.step(react=False)
    assert any(pvc.is_deleting for pvc in world.pvcs)
    return world


@gives()
def pvcs_that_may_not_be_read():
    return unreadable(running(pvcs=True), PVC)


@gives("pvc-leftover")
def pvc_of_a_replica_that_is_no_longer_wanted():
    world = running(pvcs=True)
    world.delete(world.pods[0])
    world.edit(replicas=2)
    world.react()
    world.settle()
    return world


@gives(after=0)
def pvc_awaiting_its_replacement_pod():
    world = manual_delete_with_reuse_on()
    world.react()
    return world


@gives("pvc-deleted")
def scaled_in_by_kruise_manager():
    world = running(pvcs=True, replicas=1)
    add_event(world, world.workload, "SuccessfulDelete", f"succeed to delete pod {world.pods[0].name}")
    world.edit(replicas=0)
    world.settle()
    return world
