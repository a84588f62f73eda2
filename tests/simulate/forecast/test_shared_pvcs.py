"""kruise-manager deletes a PVC that another pod mounts. Only our own controller keeps it."""

from dataclasses import replace

import pytest

from kubectl_kruise.common.patches import patched
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.simulate.forecast import Change, forecast_each_way
from tests.support import builders
from tests.support.manifests import cloneset
from tests.support.statefulsets import retention, statefulset
from tests.support.world import World

GATES = {"StatefulSetAutoDeletePVC": True}


@pytest.mark.parametrize(
    "manifest", [cloneset(replicas=1, pvcs=True), statefulset(replicas=1, pvcs=True, **retention(scaled="Delete"))]
)
@pytest.mark.parametrize(
    ("manager", "is_lost"),
    [(Manager(), False), (Manager(is_inspected=True), True), (Manager(are_gates_guessed=True), True)],
)
def test_a_shared_pvc_is_lost_wherever_kruise_manager_may_act(manifest, manager, is_lost):
    world = World.running(manifest, gates=GATES)
    [data] = world.pvcs
    world.add(builders.pod("backup", mounts=[data.name]))
    live = world.workload
    change = Change(live, type(live)(patched(live.raw, {"spec": {"replicas": 0}})))

    [result] = forecast_each_way(
        [change], world.snapshot, replace(world.context, manager=manager.overridden(None, GATES))
    )

    assert [pvc.name for pvc in result.pvcs_lost] == [data.name] * is_lost
