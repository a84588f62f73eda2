"""A change is played as it was written, and at the pace that its spec sets."""

import pytest

from kubectl_kruise.common.patches import patched
from kubectl_kruise.kinds.daemonset.view import GENERATION_ANNOTATION
from kubectl_kruise.simulate.forecast import Change, forecast
from kubectl_kruise.simulate.forecast import run as playing
from tests.support.daemonsets import NodeWorld, daemonset
from tests.support.manifests import cloneset, new_image
from tests.support.statefulsets import statefulset
from tests.support.world import World, names


def foresee(world, patch):
    live = world.workload
    [result] = forecast([Change(live, type(live)(patched(live.raw, patch)))], world.snapshot, world.context)
    return result


@pytest.mark.parametrize(
    ("manifest", "created"),
    [
        (statefulset(replicas=0), [1, 1, 1, 1]),
        (statefulset(replicas=0, parallel=True), [4]),
        (statefulset(replicas=0, parallel=True, scaleStrategy={"maxUnavailable": 2}), [2, 2]),
        (cloneset(replicas=0), [4]),
        (cloneset(replicas=0, scaleStrategy={"maxUnavailable": 3}), [3, 1]),
    ],
)
def test_pods_that_wait_for_earlier_ones_start_in_a_wave_of_their_own(manifest, created):
    result = foresee(World.running(manifest), {"spec": {"replicas": 4}})
    assert [wave.created for wave in result.waves] == created


def test_a_replacement_belongs_to_the_wave_that_deleted_its_pod():
    result = foresee(World.running(statefulset(replicas=2)), new_image("shop:2"))
    assert [(wave.deleted, wave.created) for wave in result.waves] == [(("db-1",), 1), (("db-0",), 1)]


def test_pods_that_start_after_the_last_wave_played_in_full_are_counted(monkeypatch):
    monkeypatch.setattr(playing, "_PASSES_IN_FULL", 4)
    monkeypatch.setattr(playing, "_POD_VISITS_IN_FULL", 0)
    result = foresee(
        World.running(cloneset(replicas=0, scaleStrategy={"maxUnavailable": 1})), {"spec": {"replicas": 9}}
    )
    assert 0 < result.pods_in_later_waves == 9 - len(result.waves)


def test_an_annotation_that_the_change_removes_stays_removed():
    manifest = patched(daemonset(), {"metadata": {"annotations": {GENERATION_ANNOTATION: "1"}}})
    world = NodeWorld.running(manifest)
    world.roll_to(2)
    assert world.layout() == "a1 b1 c1"
    pods, removal = names(world.pods), {"metadata": {"annotations": {GENERATION_ANNOTATION: None}}}

    result = foresee(world, removal)

    world.patch(world.workload, removal)
    world.settle()
    assert (result.recreated, world.layout()) == (pods, "a2 b2 c2")
