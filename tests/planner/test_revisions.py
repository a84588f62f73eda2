"""Finding, creating and truncating revisions."""

import pytest

from kubectl_kruise.common.times import format_time
from kubectl_kruise.model.manager import NEWEST_VERSION
from kubectl_kruise.model.pod import REVISION_LABEL, Pod
from kubectl_kruise.model.revision import HASH_LABEL, Revision
from kubectl_kruise.planner.plan import Cause
from kubectl_kruise.planner.truncation import excess_revisions
from tests.support.builders import patched
from tests.support.manifests import cloneset, new_image
from tests.support.world import World, causes, names, uids, written

FIRST = World(cloneset()).plan().first[0].actions[0].target


def through(world, *tags):
    for tag in tags:
        world.edit(new_image(f"shop:{tag}"))
        world.settle()
    return world


def tags(revisions):
    return [int(each.template["spec"]["containers"][0]["image"].partition(":")[2]) for each in revisions]


def deletable(world, keep=0):
    return tags(action.target for action in excess_revisions(world.workload, world.snapshot, NEWEST_VERSION, keep))


def test_a_rollback_renumbers_the_old_revision():
    world = through(World.running(cloneset()), 2, 1)
    assert [(tag, each.number) for tag, each in zip(tags(world.revisions), world.revisions, strict=True)] == [
        (2, 2),
        (1, 3),
    ]
    assert world.status["currentRevision"] == FIRST.name


def test_a_collision_moves_the_name_and_keeps_the_first_hash_label():
    squatter = FIRST.raw | {"metadata": {"name": FIRST.name}, "data": {"other": 1}}
    world = World.running(cloneset(), squatter)
    [ours] = [each for each in world.revisions if each.owners]
    assert ours.name != FIRST.name
    assert ours.labels[HASH_LABEL] == FIRST.labels[HASH_LABEL]
    assert (world.status["collisionCount"], world.status["updateRevision"]) == (1, ours.name)
    world.edit(replicas=4)
    world.settle()
    assert not written(world.log, "delete")
    assert not written(world.log, kind=Revision)


def test_an_ownerless_revision_with_the_same_bytes_is_used_and_adopted():
    world = World.running(cloneset(), patched(FIRST.raw, metadata={"ownerReferences": None}))
    assert [(each.name, each.controller_uid) for each in world.revisions] == [(FIRST.name, world.workload.uid)]


@pytest.mark.parametrize(("seconds_older", "is_adopted"), [(60, True), (0, True), (-1, False)])
def test_an_unused_orphan_is_adopted_unless_it_was_made_after_the_workload(seconds_older, is_adopted):
    world = World.running(cloneset(image="shop:2"))
    made_at = format_time(world.workload.created_at - seconds_older)
    orphan = patched(FIRST.raw, metadata={"ownerReferences": None, "creationTimestamp": made_at, "uid": "orphan"})
    world = World(objects=[*world.snapshot, Revision(orphan)])
    world.settle()
    assert (world.get(Revision(orphan)).controller_uid == world.workload.uid) == is_adopted


def test_a_deleted_revision_comes_back_and_no_pod_restarts():
    world = World.running(cloneset())
    world.delete(world.revisions[0])
    world.settle()
    assert written(world.log) == [FIRST.name]


def test_no_pod_is_made_while_its_revision_is_refused():
    world = World(cloneset())
    world.refuse(lambda action: isinstance(action.target, Revision))
    assert causes(world.settle()) == {Cause.REFUSED}
    assert not world.log


def test_the_template_is_recorded_without_defaults_and_never_rewritten():
    world = World.running(cloneset())
    assert world.workload.spec == cloneset()["spec"]
    assert world.revisions[0].template["spec"] == {"containers": [{"image": "shop:1", "name": "app", "resources": {}}]}


@pytest.fixture
def misjudged():
    """A 1.6 manager dropped a field that it does not know, and we take it for 1.9."""
    manifest = patched(cloneset(), spec={"template": {"spec": {"resources": {"limits": {"cpu": "1"}}}}})
    old = World.running(manifest, version=(1, 6))
    return World(objects=old.snapshot)


def test_the_revision_that_an_up_to_date_status_names_is_kept_whatever_our_bytes(misjudged):
    plan = misjudged.settle()
    assert "check --kruise-version" in plan.notices[0].message
    assert not written(misjudged.log, kind=Revision | Pod)


def test_scaling_starts_no_rollout_from_a_revision_whose_bytes_are_not_ours(misjudged):
    misjudged.settle()
    before = uids(misjudged.pods)
    misjudged.edit(replicas=4)
    misjudged.settle()
    assert before < uids(misjudged.pods)
    assert len(misjudged.revisions) == 1
    assert through(misjudged, 2).ready_images() == {"shop:2": 4}


def test_switching_to_short_hashes_restarts_nothing():
    world = World(objects=World.running(cloneset()).snapshot, gates=["CloneSetShortHash"])
    world.edit(replicas=4)
    world.settle()
    assert {pod.labels[REVISION_LABEL] for pod in world.pods} == {FIRST.name, FIRST.labels[HASH_LABEL]}
    assert not written(world.log, "delete")


def test_history_is_capped_oldest_first_and_only_from_a_fresh_read():
    world = through(World.running(cloneset()), 2, 3, 4, 5)
    world.edit(revisionHistoryLimit=2)
    assert world.step().needs_fresh_read
    assert tags(world.revisions) == [3, 4, 5]


def test_truncation_spares_what_the_status_names():
    world = through(World.running(cloneset(replicas=0)), 2, 3, 4)
    first, second = names(world.revisions[:2])
    world.patch(world.workload, {"status": {"currentRevision": first, "updateRevision": second}})
    assert deletable(world) == [3]


@pytest.mark.parametrize("mishap", [World.hang, World.fail, lambda world, pod: world.label(pod, {"app": "debug"})])
def test_truncation_spares_the_revision_of_a_terminating_finished_or_released_pod(mishap):
    world = World.running(cloneset())
    mishap(world, world.pods[0])
    assert deletable(through(world, 2, 3)) == [2]


def test_truncation_spares_a_revision_that_the_template_has_just_returned_to():
    world = through(World.running(cloneset()), 2, 3)
    world.edit(new_image("shop:1"))
    assert deletable(world) == [2]


@pytest.mark.parametrize("owners", [None, [{"uid": "other", "controller": True}]])
def test_revisions_that_merely_match_the_selector_are_never_deleted(owners):
    world = World.running(cloneset())
    world.advance(1)
    through(world, 2, 3)
    world.patch(world.revisions[1], {"metadata": {"ownerReferences": owners}})
    world.edit(revisionHistoryLimit=0)
    world.settle()
    assert tags(world.revisions) == [2, 3]


def test_an_unreadable_current_revision_is_named_and_makes_no_pod():
    world = World.running(cloneset(updateStrategy={"partition": "100%"}))
    through(world, 2).patch(world.revisions[0], {"data": {"spec": {"template": {"spec": {"volumes": 7}}}}})
    world.edit(replicas=4)
    plan = world.plan()
    assert FIRST.name in plan.invalid.path
    assert not plan.actions
