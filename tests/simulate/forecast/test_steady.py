"""Waves that are played side by side give the forecast that playing each of them gives."""

import re
from dataclasses import fields
from itertools import count
from random import Random

import pytest

from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.simulate.forecast import Forecast, forecast
from kubectl_kruise.simulate.forecast.simulation import Simulation
from kubectl_kruise.simulate.forecast.steady import SteadyWaves
from tests.support.daemonsets import IN_PLACE, NodeWorld, daemonset
from tests.support.manifests import cloneset, new_image
from tests.support.mixed_fleets import KINDS, mixed_fleet, question, seeds
from tests.support.statefulsets import statefulset
from tests.support.world import World

SEEDS = seeds(20)


def foresee(world, patch):
    """The forecast in plain terms, and how many plans it took."""
    plans, plan, serials = [], Simulation.plan, count()
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(Simulation, "plan", lambda *arguments: plans.append(1) or plan(*arguments))
        # The names of pods that do not exist yet are drawn at random, so they are no part of a forecast.
        monkeypatch.setattr(Draft, "random_suffix", lambda _: f"new{next(serials):04}")
        change, snapshot, context = question(world, patch)
        [result] = forecast([change], snapshot, context)
    if not isinstance(result, Forecast):
        return str(result), len(plans)
    return {field.name: plain(getattr(result, field.name)) for field in fields(result)}, len(plans)


def plain(value):
    return re.sub(r"new\d{4}", "new", repr(value))


def foresee_each_wave(world, patch):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(SteadyWaves, "play_ahead", lambda *_: None)
        return foresee(world, patch)


@pytest.mark.hypothesis
@pytest.mark.parametrize("kind", KINDS)
def test_a_mixed_fleet_has_the_same_forecast_either_way(kind):
    shortened = 0
    for seed in SEEDS:
        chance = Random(seed)
        world, patch = mixed_fleet(kind, chance, pods=chance.randint(7, 12))
        (quick, few), (full, many) = foresee(world, patch), foresee_each_wave(world, patch)
        assert quick == full, f"seed {seed}"
        shortened += few < many
    assert len(SEEDS) / 5 < shortened < len(SEEDS)


def plain_fleet(kind, pods, in_place):
    if kind == "DaemonSet":
        return NodeWorld.running(daemonset(rolling=IN_PLACE if in_place else None), nodes=[*map(str, range(pods))])
    policy = "InPlaceIfPossible" if in_place else "ReCreate"
    if kind == "CloneSet":
        return World.running(cloneset(replicas=pods, pvcs=True, updateStrategy={"type": policy, "maxUnavailable": 1}))
    return World.running(statefulset(replicas=pods, pvcs=True, rolling={"podUpdatePolicy": policy}))


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_more_pods_take_no_more_plans(kind, in_place):
    (_, few), (result, many) = (foresee(plain_fleet(kind, pods, in_place), new_image("shop:2")) for pods in (6, 24))
    assert (result["waves"].count("Wave("), many) == (24, few)


def test_a_pvc_that_a_later_pod_mounts_is_kept():
    """Were the two pods deleted together, nobody would be left to keep it."""
    world = World.running(cloneset(replicas=8, pvcs=True, updateStrategy={"maxUnavailable": 1}))
    earlier, later = world.pods[3], world.pods[5]
    volume = {"name": "other", "persistentVolumeClaim": {"claimName": earlier.pvc_names[0]}}
    world.patch(later, {"spec": {"volumes": [*later.spec["volumes"], volume]}})

    result, _ = foresee(world, new_image("shop:2"))

    assert result == foresee_each_wave(world, new_image("shop:2"))[0]
    assert earlier.pvc_names[0] not in result["pvcs_deleted"]
