"""Where the first plan is taken to tell which PVCs go, a forecast finds the same ones."""

from dataclasses import replace
from random import Random

import pytest

from kubectl_kruise.simulate.forecast import Harm, forecast_each_way
from kubectl_kruise.simulate.forecast.evident_losses import evident_losses
from tests.support.manifests import cloneset, new_image
from tests.support.mixed_fleets import mixed_fleet, question, seeds
from tests.support.statefulsets import RETENTION, retention, statefulset
from tests.support.world import World, names

IN_PLACE = {"type": "InPlaceIfPossible"}
ALL, NONE, UNTOLD = 3, 0, None


@pytest.mark.hypothesis
@pytest.mark.parametrize("kind", ["CloneSet", "StatefulSet"])
def test_a_mixed_fleet_loses_the_same_pvcs_in_a_forecast(kind):
    answers = set()
    for seed in seeds(30):
        chance = Random(seed)
        change, snapshot, context = question(*mixed_fleet(kind, chance, pods=chance.randint(3, 5)))
        if chance.random() < 0.2:
            context = replace(context, manager=replace(context.manager, gates={}).unread())
        lost = evident_losses(change, snapshot, context)
        answers.add(None if lost is None else bool(lost))
        if lost is not None:
            [result] = forecast_each_way([change], snapshot, context)
            assert names(lost) == sorted(names(result.pvcs_lost)), f"seed {seed}"
            assert lost or not any(Harm.DATA_LOSS in each.harms for each in result.unknowns), f"seed {seed}"
    assert answers == {None, False, *([True] if kind == "CloneSet" else [])}


@pytest.mark.parametrize(
    ("manifest", "spec", "lost"),
    [
        (cloneset(pvcs=True), {}, ALL),
        (cloneset(pvcs=True, updateStrategy={"maxSurge": 1}), {}, ALL),
        (cloneset(pvcs=True, updateStrategy=IN_PLACE), {}, NONE),
        (cloneset(pvcs=True, updateStrategy=IN_PLACE | {"partition": 1}), {}, NONE),
        (cloneset(pvcs=True, updateStrategy={"paused": True}), {}, NONE),
        (cloneset(pvcs=True, updateStrategy={"partition": "100%"}), {}, NONE),
        (cloneset(pvcs=True, updateStrategy={"partition": 1}), {}, UNTOLD),
        (cloneset(pvcs=True, updateStrategy=IN_PLACE | {"maxSurge": 1}), {}, UNTOLD),
        (cloneset(pvcs=True, updateStrategy=IN_PLACE), {"replicas": 2}, UNTOLD),
        (statefulset(pvcs=True), {"replicas": 2}, NONE),
        (statefulset(pvcs=True, **retention(scaled="Delete")), {}, NONE),
        (statefulset(pvcs=True, **retention(scaled="Delete")), {"replicas": 2}, UNTOLD),
    ],
)
def test_what_a_new_image_is_seen_to_cost(manifest, spec, lost):
    found = evident_losses(*question(World.running(manifest, gates=RETENTION), new_image("shop:2", **spec)))
    assert (found if found is None else len(found)) == lost


def test_a_pod_that_is_down_calls_for_no_forecast():
    world = World.running(cloneset(pvcs=True))
    world.set_ready(world.pods[0], False)
    assert names(evident_losses(*question(world, new_image("shop:2")))) == names(world.pvcs)


def test_a_pvc_that_the_new_template_mounts_is_left_to_the_forecast():
    world = World.running(cloneset(pvcs=True))
    volume = {"name": "shared", "persistentVolumeClaim": {"claimName": world.pvcs[0].name}}
    assert evident_losses(*question(world, {"spec": {"template": {"spec": {"volumes": [volume]}}}})) is None
