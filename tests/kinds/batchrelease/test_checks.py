import pytest

from kubectl_kruise.diagnose.report import examine
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kinds.registry import KINDS
from tests.diagnose.stories.release_stories import a_batch_that_crashes, a_rollout_whose_batch_crashes
from tests.diagnose.stories.setups import led
from tests.support.evidence import LONG, report_of
from tests.support.manifests import cloneset
from tests.support.release_world import ReleaseWorld


def commands_of(world, code):
    return next(each.commands for each in report_of(world, after=LONG).all_findings if each.code == code)


@pytest.mark.parametrize(
    ("story", "way"), [(a_batch_that_crashes, "release abort"), (a_rollout_whose_batch_crashes, "rollout undo")]
)
def test_unhealthy_new_pods_are_sent_back_in_the_way_that_their_release_allows(story, way):
    assert f"kruise {way} cloneset/web" in commands_of(story(), "new-pods-unhealthy")[-1].line


@pytest.mark.parametrize(("last_open", "following"), [(0, "2"), (1, "end")])
def test_the_suggested_promotion_names_its_batch(last_open, following):
    world = ReleaseWorld.releasing(1, 2, batchPartition=last_open)
    assert f"release promote cloneset/web --to {following} " in commands_of(world, "update-paused")[0].line


@pytest.mark.parametrize("pvcs", [False, True])
def test_both_ways_from_a_gate_say_when_pvcs_are_at_stake(pvcs):
    world = ReleaseWorld.releasing(1, "100%", manifest=cloneset(pvcs=pvcs))
    assert ["PVCs" in each.destroys for each in commands_of(world, "update-paused")] == [pvcs, pvcs]
    captions = [each.caption for each in commands_of(world, "update-paused")]
    assert [("DESTROYS" in each, "Restarts" in each) for each in captions] == [(pvcs, not pvcs)] * 2


@pytest.mark.parametrize(
    ("policy", "destroyed"),
    [
        ("ReCreate", "the pods on the old template, with their PVCs"),
        ("InPlaceIfPossible", "the pods on the old template that are not updated in place, with their PVCs"),
    ],
)
def test_going_on_and_cleaning_up_say_what_the_update_destroys(policy, destroyed):
    world = ReleaseWorld.releasing(1, "100%", manifest=cloneset(pvcs=True, updateStrategy={"type": policy}))
    assert commands_of(world, "update-paused")[0].destroys == destroyed
    world.delete(world.release)
    assert commands_of(led(world), "release-leftover")[0].destroys == destroyed


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_release_whose_workload_has_an_invalid_strategy_is_still_examined(is_deleted):
    world = ReleaseWorld.releasing(1, "100%")
    world.edit(updateStrategy={"type": "Sideways"})
    if is_deleted:
        world.delete(world.release)
    report = examine([world.workload, world.release], world.snapshot, Context(world.now + LONG, kinds=KINDS))
    assert report.workloads[0].verdict.value == "Invalid"


def test_what_a_release_and_its_workload_both_report_is_listed_once():
    world = a_batch_that_crashes()
    report = examine([world.workload, world.release], world.snapshot, Context(world.now + LONG, kinds=KINDS))
    assert [each.code for each in report.all_findings].count("batch-not-ready") == 2
    assert [each.code for each in report.distinct_findings].count("batch-not-ready") == 1
