"""Timelines of the states that were recorded beside kruise-manager 1.9.0 and kruise-rollout 0.6.2."""

from pathlib import Path

import pytest

from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.render.timeline import timeline_json
from kubectl_kruise.source.timeline.from_dump import trail_in_dump
from kubectl_kruise.timeline.story import story_of
from kubectl_kruise.timeline.target import parse_target
from tests.support.timelines import told

DATA = Path(__file__).parents[1] / "data"


@pytest.mark.parametrize(
    ("state", "target", "saying", "expected"),
    [
        ("rollouts/deployment-crash", "deploy/web", "rollout began, to replicaset", ("21:20:28", "deployment/web")),
        ("sidecars/hot-upgraded", "web", "sidecars of sidecarset/hot updated", ("21:20:32", "2 pods")),
        ("sidecars/undone", "sidecarset/crash", "updated to revision crash-7d44b88555", ("21:22:29", "2 pods")),
        ("subsets/subset-partition", "ud/web", "rollout had ended", ("21:27:17", "cloneset/web-b-qgvqg")),
    ],
)
def test_other_kinds_add_their_part_and_an_older_dump_proves_no_absence(state, target, saying, expected):
    trail, now = trail_in_dump(KINDS, str(DATA / f"{state}.json"), parse_target([target], KINDS, ""))
    document = timeline_json(story_of(trail), now)
    assert [(each["time"][11:19], each["object"]) for each in told(document, saying)] == [expected]
    assert not told(document, "gone")
    assert any(gap.startswith("Not read: events") for gap in document["gaps"])
