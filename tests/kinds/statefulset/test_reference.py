"""The StatefulSet planner against what kruise-manager 1.6.2 really wrote."""

import json

import pytest

from kubectl_kruise.planner.plan import Cause
from tests.support import recordings
from tests.support.world import World, causes


def test_every_recorded_template_gets_the_managers_revision_byte_for_byte():
    cases = recordings.revisions("StatefulSet")
    assert len(cases) == 9
    for case in cases:
        plan = World(case["submitted"] | {"spec": case["storedSpec"]}, version=(1, 6)).plan()
        payload, theirs = plan.first[0].actions[0].payload, case["revision"]
        metadata = json.loads(payload)["metadata"]
        assert (metadata["name"], metadata["labels"]) == (theirs["name"], theirs["labels"]), case["case"]
        # The name is a hash of the bytes, so an equal name proves their order and spelling too.
        assert json.loads(payload)["data"] == theirs["data"], case["case"]


@pytest.fixture
def recording():
    def load(version):
        objects = recordings.objects("statefulset-at-partition")
        return World(objects=objects, version=version, now=max(each.created_at for each in objects) + 60)

    return load


@pytest.mark.parametrize("version", [(1, 6), (1, 9)])
def test_a_takeover_writes_to_no_pod_pvc_or_revision(recording, version):
    world = recording(version)
    theirs = world.status
    plan = world.step()
    assert (plan.first, plan.steps, causes(plan)) == ((), (), {Cause.PARTITION})
    assert {key: value for key, value in world.status.items() if key != "volumeClaims" or version < (1, 8)} == theirs


def test_replacement_pods_and_new_pvcs_look_like_the_managers(recording):
    def looks(item):
        return item.name, item.labels, item.owners, *(item.spec.get(key) for key in ("hostname", "subdomain"))

    world = recording((1, 6))
    pods, pvcs = world.pods, world.pvcs
    for item in pods + pvcs:
        world.store.remove(item)
    world.settle()
    assert [*map(looks, world.pods + world.pvcs)] == [*map(looks, pods + pvcs)]
