import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from kubectl_kruise.kinds.statefulset.view import RESIZE_GATE, START_GATE
from tests.support.bad_input import JUNK, assert_answers, one_field_each, places, spoilt
from tests.support.builders import patched
from tests.support.evidence import LONG, report_of
from tests.support.statefulsets import RETENTION, hooked, retention, statefulset
from tests.support.world import World
from tests.support.world_machine import seeded

GATES = RETENTION | {RESIZE_GATE: True, START_GATE: True}
RICH = hooked(
    "preDelete",
    pvcs=True,
    parallel=True,
    rolling={
        "podUpdatePolicy": "InPlaceIfPossible",
        "partition": 1,
        "maxUnavailable": "50%",
        "minReadySeconds": 1,
        "unorderedUpdate": {"priorityStrategy": {"orderPriority": [{"orderedKey": "rank"}]}},
    },
    ordinals={"start": 1},
    reserveOrdinals=[2, "5-6"],
    scaleStrategy={"maxUnavailable": 3},
    volumeClaimUpdateStrategy={"type": "OnPodRollingUpdate"},
    **retention(deleted="Delete", scaled="Delete"),
)
SETTLED = list(World.running(RICH, gates=GATES).snapshot)


@seeded(250)
@given(st.sampled_from(places(RICH["spec"])), JUNK, st.sampled_from([0, 5]))
def test_junk_anywhere_in_a_spec_can_be_both_shown_and_planned_for(place, junk, replicas):
    world = World(objects=SETTLED, gates=GATES)
    spec = spoilt(RICH["spec"] | {"replicas": replicas}, place, junk)
    world.store.replace(world.workload, world.workload.raw | {"spec": spec})
    assert report_of(world, after=LONG).workloads[0].inventory.pvcs
    assert_answers(world)


@pytest.mark.parametrize("release", ["kruise-1.6.2", "kruise-1.9.0", "kruise-next"])
def test_every_field_of_the_official_crds_is_known(reference, release):
    crd = yaml.safe_load((reference / "crds" / release / "apps.kruise.io_statefulsets.yaml").read_text())
    [stored] = [version for version in crd["spec"]["versions"] if version["storage"]]
    specs = one_field_each(stored["schema"]["openAPIV3Schema"]["properties"]["spec"])
    assert len(specs) > 25
    for spec in specs:
        assert "not supported" not in str(World(patched(statefulset(), spec=spec)).plan().invalid)
