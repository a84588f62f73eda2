import json

import pytest

from kubectl_kruise.common.times import parse_time
from kubectl_kruise.model.pod import REVISION_LABEL, Pod
from kubectl_kruise.model.revision import Revision, short_hash
from kubectl_kruise.planner.plan import Cause
from kubectl_kruise.planner.truncation import excess_revisions
from tests.support import builders, recordings
from tests.support.daemonsets import NATIVE, NodeWorld, daemonset, duplicate_of
from tests.support.manifests import new_image
from tests.support.world import World, causes, names, reasons, uids, written

PAUSED = {"paused": True}


def numbers(world):
    return [revision.number for revision in world.revisions]


def test_every_recorded_template_gets_the_managers_bytes_and_its_revision_is_used_as_it_is():
    cases = recordings.revisions("DaemonSet")
    assert len(cases) == 9
    for case in cases:
        manifest, theirs = case["submitted"] | {"spec": case["storedSpec"]}, case["revision"]
        [action] = World(manifest, version=(1, 6)).plan().first[0].actions
        text = json.dumps(theirs["data"], separators=(",", ":"), sort_keys=True, ensure_ascii=False)
        exact = text.translate({ord(each): f"\\u{ord(each):04x}" for each in "<>&\u2028\u2029"}).encode()
        assert exact in action.payload, case["case"]
        assert action.target.labels == theirs["labels"] | {REVISION_LABEL: short_hash(action.target.name)}

        metadata = {key: theirs[key] for key in ("name", "labels")}
        stored = action.target.raw | {"metadata": metadata, "data": theirs["data"]}
        world = World.running(manifest, stored, version=(1, 6))
        assert names(world.revisions) == [theirs["name"]]
        assert world.status["daemonSetHash"] == theirs["labels"][REVISION_LABEL]


@pytest.mark.parametrize("version", [(1, 6), (1, 9)])
def test_a_takeover_writes_nothing_and_a_replacement_pod_is_made_as_the_managers(version):
    objects = recordings.objects("daemonset-steady")
    world = NodeWorld(objects=objects, nodes="", version=version, now=parse_time("2026-12-25T04:52:00Z"))
    plan = world.plan()
    assert (plan.actions, plan.waits, plan.notices) == ([], (), ())

    theirs = world.pods[0]
    world.delete(theirs)
    world.settle()
    ours = world.pod_on(theirs.node_name)
    assert (ours.labels, ours.owners) == (theirs.labels, theirs.owners)
    assert (ours.spec["affinity"], ours.spec["tolerations"]) == (theirs.spec["affinity"], theirs.spec["tolerations"])


def test_going_back_renumbers_the_revision_and_keeps_its_hash():
    world = NodeWorld.running(daemonset())
    first = world.status["updateRevision"]
    world.roll_to(2, 1)
    assert (numbers(world), world.status["updateRevision"]) == ([2, 3], first)


def test_a_deleted_revision_comes_back_under_the_hash_that_the_status_names():
    world = NodeWorld.running(daemonset())
    world.add(duplicate_of(world.revisions[0].raw, "theirs", 2))
    world.settle()
    before = uids(world.pods)
    world.delete(world.revisions[0])
    world.settle()
    assert (names(world.revisions), uids(world.pods)) == (["agent-theirs"], before)


def test_the_revision_that_the_status_names_is_kept_with_a_warning_though_its_bytes_differ():
    world = NodeWorld.running(daemonset())
    world.patch(world.revisions[0], {"data": {"spec": {"template": {"spec": {"hostPID": True}}}}})
    assert "keeping it so that no pod restarts" in world.settle().notices[0].message
    world.edit(revisionHistoryLimit=5)
    world.settle()
    assert (len(world.revisions), written(world.log, kind=Pod)) == (1, [])


def test_a_name_collision_raises_the_sets_own_count_and_leaves_the_holder_alone():
    taken = NodeWorld(daemonset()).plan().first[0].actions[0].target.name
    holder = {"apiVersion": "apps/v1", "kind": "ControllerRevision", "metadata": {"name": taken}, "data": {}}
    world = NodeWorld(daemonset(), holder)
    assert world.plan().status.actions[0].is_guarded
    world.settle()
    assert (world.status["collisionCount"], world.layout()) == (1, "a1 b1 c1")
    assert world.revisions[1].name == f"agent-{world.pods[0].revision_label}"
    assert taken not in written(world.log)
    assert world.workload.labels == {}


def test_orphaned_revisions_and_pods_are_adopted_by_a_successor_with_no_restart():
    first = NodeWorld.running(daemonset())
    orphans = [first.patch(each, {"metadata": {"ownerReferences": None}}) for each in first.revisions + first.pods]
    world = NodeWorld(daemonset(), objects=orphans)
    assert world.settle().is_settled
    assert written(world.log, "create") + written(world.log, "delete") == []
    assert {each.controller_uid for each in world.revisions + world.all_pods} == {world.workload.uid}


def test_a_revision_with_no_labels_at_all_gets_them_and_restarts_nothing():
    world = NodeWorld.running(daemonset(rolling=PAUSED))
    world.roll_to(2)
    old, update = world.revisions
    for revision in (old, update):
        world.patch(revision, {"metadata": {"labels": None}})
    world.settle()
    assert world.get(old).labels == {"app": "agent", REVISION_LABEL: old.name}
    assert (world.get(update).labels, written(world.log, kind=Pod)) == (update.labels, [])


def test_a_revision_that_holds_a_bare_template_is_only_an_old_one():
    world = NodeWorld.running(daemonset())
    world.add(duplicate_of(world.revisions[0].raw, "123", 0) | {"data": world.workload.template})
    assert world.plan().is_settled


def test_merging_relabels_only_the_duplicates_pods_and_deletes_it_once_that_is_seen():
    world = NodeWorld.running(daemonset(rolling={"partition": 1}))
    world.roll_to(2)
    old, duplicate = world.revisions
    kept = world.add(duplicate_of(duplicate.raw, "theirs", 3))
    before = uids(world.pods)
    assert written(world.step(), "delete") == []
    plan = world.step()
    assert (written(plan, "delete"), plan.needs_fresh_read) == ([duplicate.name], True)
    assert [world.pod_on(name).revision_label for name in "abc"] == [short_hash(old.name), "theirs", "theirs"]
    assert (uids(world.pods), names(world.revisions)) == (before, [old.name, kept.name])


def test_a_duplicate_stays_while_one_of_its_pods_cannot_be_relabelled():
    world = NodeWorld.running(daemonset())
    stuck = world.pod_on("a")
    world.refuse(lambda action: action.target.uid == stuck.uid)
    world.add(duplicate_of(world.revisions[0].raw, "theirs", 2))
    assert causes(world.settle()) == {Cause.REFUSED}
    assert (numbers(world), written(world.log, "delete")) == ([1, 2], [])


def test_of_duplicates_with_one_number_the_one_that_the_status_names_stays():
    world = NodeWorld.running(daemonset())
    [original] = world.revisions
    world.add(duplicate_of(original.raw, "0", 1))
    world.settle()
    assert (world.revisions, written(world.log, kind=Pod)) == ([original], [])


def test_old_revisions_in_use_count_against_the_limit():
    world = NodeWorld.running(daemonset(rolling=PAUSED), nodes="ab")
    world.delete(world.pod_on("b"))
    world.roll_to(2, 3, 4, 5)
    world.edit(revisionHistoryLimit=2)
    world.settle()
    assert (world.layout(), numbers(world)) == ("a1 b2", [1, 2, 5])


def test_a_revision_with_a_further_owner_is_never_deleted():
    world = NodeWorld.running(daemonset())
    [shared] = world.revisions
    world.patch(shared, {"metadata": {"ownerReferences": [*shared.owners, {"uid": "backup", "kind": "Backup"}]}})
    world.add(duplicate_of(shared.raw, "theirs", 2))
    world.edit(revisionHistoryLimit=0)
    world.roll_to(1, 2, 3)
    assert numbers(world) == [1, 4]


@pytest.fixture
def native():
    """What Kubernetes would have left: revisions 1 to 3, and three pods at the last."""
    world = NodeWorld.running(daemonset())
    world.roll_to(2, 3)
    world.react()
    others = [each for each in world.snapshot if each is not world.workload]
    stored = builders.view_of(world.workload.raw | {"apiVersion": NATIVE, "status": {"observedGeneration": 3}})
    return NodeWorld(objects=[stored, *others], nodes="", now=world.now)


def test_a_native_set_is_judged_by_its_matching_revision_and_never_written_to(native):
    assert native.plan().is_settled
    native.edit(new_image("shop:2"))
    native.add(builders.node("d"))
    plan = native.plan()
    assert (plan.actions, plan.replica_status.history.update.number) == ([], 2)
    assert reasons(plan) == [
        "3 nodes to update, but maxUnavailable 1 is taken up by node d",
        "kube-controller-manager has yet to give a pod to node d",
    ]


def test_a_native_sets_highest_numbered_revision_is_always_kept(native):
    native.add(duplicate_of(native.revisions[0].raw, "newest", 9))
    excess = excess_revisions(native.workload, native.snapshot, (1, 9), 0)
    assert written(excess, kind=Revision) == names(native.revisions[:2])
