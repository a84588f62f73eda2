"""Claims at risk, unusable or left over."""

from kubectl_kruise.model.claim import Claim
from tests.insight.stories.setups import IN_PLACE, edited, gives, unreadable
from tests.support import builders
from tests.support.evidence import (
    running,
)
from tests.support.manifests import DATA_CLAIM, new_image, template


@gives("pvc-loss-ahead", after=0)
def recreation_with_claims():
    world = running(claims=True)
    world.edit(new_image("shop:2"))
    return world


@gives("pvc-loss-ahead", after=0)
def scale_in_with_claims():
    world = running(claims=True)
    world.edit(replicas=2)
    return world


@gives("pvc-loss-ahead", after=0)
def pod_named_for_deletion():
    world = running(claims=True)
    world.edit(scaleStrategy={"podsToDelete": [world.pods[0].name]})
    return world


@gives(after=0)
def in_place_update_with_claims():
    world = running(claims=True, updateStrategy=IN_PLACE)
    world.edit(new_image("shop:2"))
    return world


@gives(after=0)
def manual_delete_with_reuse_on():
    world = running(claims=True)
    world.delete(world.pods[0])
    return world


@gives(after=0)
def recreation_with_a_claim_that_is_only_referenced():
    world = running()
    world.add(builders.claim("shared"))
    world.edit(template=template("web", volumes=[{"name": "s", "persistentVolumeClaim": {"claimName": "shared"}}]))
    world.settle()
    world.edit(new_image("shop:2"))
    return world


def resized(size):
    changed = builders.patched(DATA_CLAIM, spec={"resources": {"requests": {"storage": size}}})
    return edited(given={"claims": True}, volumeClaimTemplates=[changed])


@gives("claim-template-drift")
def larger_claim_template():
    return resized("2Gi")


@gives("claim-template-drift")
def renamed_claim_template():
    return edited(given={"claims": True}, volumeClaimTemplates=[builders.patched(DATA_CLAIM, metadata={"name": "new"})])


@gives()
def same_size_spelt_differently_with_defaults_and_spare_capacity():
    world = resized("1024Mi")
    world.patch(world.claims[0], {"spec": {"storageClassName": "standard"}, "status": {"capacity": {"storage": "5Gi"}}})
    return world


@gives()
def resize_in_progress():
    world = running(claims=True)
    growing = {
        "spec": {"resources": {"requests": {"storage": "2Gi"}}},
        "status": {"conditions": [{"type": "Resizing"}]},
    }
    world.patch(world.claims[0], growing)
    return world


@gives("pvc-unusable")
def running_on_a_claim_that_is_being_deleted():
    world = running(claims=True)
    world.delete(world.claims[0])
    return world


@gives("pvc-unusable")
def pending_on_a_missing_claim():
    return running(template=template("web", volumes=[{"name": "s", "persistentVolumeClaim": {"claimName": "gone"}}]))


@gives(after=0)
def claim_terminating_with_its_pod():
    world = running(claims=True)
    world.edit(replicas=2)
    world.step(react=False)
    world.step(react=False)
    assert any(claim.is_deleting for claim in world.claims)
    return world


@gives()
def claims_that_may_not_be_read():
    return unreadable(running(claims=True), Claim)


@gives("pvc-leftover")
def claim_of_a_replica_that_is_no_longer_wanted():
    world = running(claims=True)
    world.delete(world.pods[0])
    world.edit(replicas=2)
    world.react()
    world.settle()
    return world


@gives(after=0)
def claim_awaiting_its_replacement_pod():
    world = manual_delete_with_reuse_on()
    world.react()
    return world
