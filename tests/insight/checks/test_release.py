import pytest

from tests.insight.stories.release_stories import a_batch_that_crashes, a_rollout_whose_batch_crashes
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


@pytest.mark.parametrize("claims", [False, True])
def test_both_ways_from_a_gate_say_when_claims_are_at_stake(claims):
    world = ReleaseWorld.releasing(1, "100%", manifest=cloneset(claims=claims))
    assert ["claims" in each.destroys for each in commands_of(world, "update-paused")] == [claims, claims]
