"""No PVC goes because something was late, or could not be read."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubectl_kruise.model.in_place_record import RUNTIME_ANNOTATION
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.planner.plan import Cause
from kubectl_kruise.simulate.node import DAEMON_ANNOTATION
from tests.support.builders import node, patched
from tests.support.in_place import MANIFESTS, READS_LABEL, each_kind, running_in_place
from tests.support.manifests import DATA_PVC, cloneset
from tests.support.statefulsets import retention, statefulset
from tests.support.world import World, causes, uids, written
from tests.support.world_machine import seeded

NO_DAEMON = Manager(is_daemon_absent=True)
RESIZING, RETENTION = "InPlaceWorkloadVerticalScaling", "StatefulSetAutoDeletePVC"
EPHEMERAL = {"name": "scratch", "ephemeral": {"volumeClaimTemplate": {"spec": DATA_PVC["spec"]}}}


def relabelled(kind, manager, volumes=None, **spec):
    template = {"metadata": {"labels": {"mode": "a"}}, "spec": {"containers": [READS_LABEL], "volumes": volumes}}
    world = World(patched(MANIFESTS[kind], spec={"template": template, **spec}), node("a"), manager=manager)
    world.settle()
    world.log.clear()
    world.edit(template={"metadata": {"labels": {"mode": "b"}}})
    return world


@each_kind
def test_a_pod_serves_on_until_the_daemon_reports_and_is_then_updated_in_place(kind):
    world = relabelled(kind, Manager())
    before = uids(world.pods + world.pvcs)
    assert causes(world.settle()) == {Cause.DAEMON_REPORT}
    assert (written(world.log, kind=Pod), world.pods[0].is_serving) == ([], True)
    world.annotate(world.pods[0], {DAEMON_ANNOTATION: "true"})
    assert world.settle().is_settled
    [pod] = world.pods
    assert (pod.labels["mode"], pod.container_statuses["app"]["restartCount"]) == ("b", 1)
    assert uids(world.pods + world.pvcs) == before


@pytest.mark.parametrize(
    ("kind", "options", "is_recreated"),
    [
        ("CloneSet", {}, False),
        ("CloneSet", {"volumeClaimTemplates": None}, True),
        ("CloneSet", {"volumeClaimTemplates": None, "volumes": [EPHEMERAL]}, False),
        ("CloneSet", {"volumeClaimTemplates": None, "updateStrategy": {"type": "InPlaceOnly"}}, False),
        ("StatefulSet", {}, True),
        ("StatefulSet", {"volumes": [EPHEMERAL]}, False),
        ("DaemonSet", {}, True),
        ("DaemonSet", {"volumes": [EPHEMERAL]}, False),
    ],
)
def test_with_no_daemon_installed_only_a_pod_that_takes_no_pvc_along_is_recreated(kind, options, is_recreated):
    world = relabelled(kind, NO_DAEMON, **options)
    pvcs = uids(world.pvcs)
    assert causes(world.settle(1)) == {Cause.DAEMON_REPORT}
    assert causes(world.settle()) == (set() if is_recreated else {Cause.DAEMON_REPORT})
    assert (bool(written(world.log, "delete", Pod)), uids(world.pvcs)) == (is_recreated, pvcs)


def test_the_other_pods_wait_for_that_one_and_not_for_the_budget():
    assert causes(relabelled("CloneSet", Manager(), replicas=3).settle()) == {Cause.DAEMON_REPORT}


@each_kind
def test_reverting_the_label_ends_the_wait(kind):
    world = relabelled(kind, Manager())
    world.settle()
    world.edit(template={"metadata": {"labels": {"mode": "a"}}})
    assert world.settle().is_settled


@each_kind
def test_a_revision_that_the_cache_lacks_is_looked_for_before_its_pod_is_recreated(kind):
    world = running_in_place(kind, {"name": "app", "image": "shop:1"})
    world.edit(template={"spec": {"containers": [{"name": "app", "image": "shop:2"}]}})
    assert not world.plan().needs_fresh_read
    world.store.remove(world.revisions[0])
    assert world.plan().needs_fresh_read


@pytest.mark.parametrize(("gates", "is_kept"), [({}, True), ({RESIZING: False}, False)])
def test_a_resize_waits_while_the_managers_gate_is_unread(gates, is_kept):
    world = World(
        cloneset(pvcs=True, updateStrategy={"type": "InPlaceIfPossible"}), manager=Manager(gates=gates).unread()
    )
    for cpu in "12":
        world.edit(template={"spec": {"containers": [READS_LABEL | {"resources": {"requests": {"cpu": cpu}}}]}})
        pvcs, plan = uids(world.pvcs), world.settle()
    assert (Cause.GATE_UNKNOWN in causes(plan), uids(world.pvcs) == pvcs) == (is_kept, is_kept)


EDITS = st.fixed_dictionaries(
    {},
    optional={
        "mode": st.sampled_from("abc"),
        "image": st.sampled_from(["shop:1", "shop:2", "shop:unpullable"]),
        "cpu": st.sampled_from("12"),
    },
)
MISHAPS = st.sampled_from([None, "report is lost", "scale in"])
STEPS = st.lists(
    st.tuples(EDITS, MISHAPS, st.sampled_from([0, 1, 600]), st.none() | st.integers(0, 4)), min_size=1, max_size=5
)


@seeded(80)
@given(
    is_cloneset=st.booleans(),
    surge=st.sampled_from([0, "50.5%"]),
    gates=st.fixed_dictionaries({RESIZING: st.booleans(), RETENTION: st.booleans()}),
    may_read=st.booleans(),
    has_daemon=st.booleans(),
    steps=STEPS,
)
def test_never_a_pvc_that_kruise_manager_would_keep(is_cloneset, surge, gates, may_read, has_daemon, steps):
    """The cluster has `gates` and perhaps a daemon, which the planner learns only if it `may_read`.

    What kruise-manager does is stated here, and asks the planner nothing. It deletes a CloneSet's PVCs only with a pod
    that it scales in or recreates; of these edits only a resize without its gate recreates one; and it reads a
    fractional surge as 0. It lets a StatefulSet's PVCs go only on scaling in, and under the retention gate.
    """
    if is_cloneset:
        strategy = {"type": "InPlaceIfPossible", "maxUnavailable": 1, "maxSurge": surge}
        manifest = cloneset(pvcs=True, updateStrategy=strategy)
    else:
        rolling = {"podUpdatePolicy": "InPlaceIfPossible"}
        manifest = statefulset(pvcs=True, parallel=True, rolling=rolling, **retention(scaled="Delete"))
    known = Manager(gates=gates, is_inspected=True, is_daemon_absent=not has_daemon)
    world = World(manifest, manager=known)
    values = {"mode": "a", "image": "shop:1", "cpu": "1"}

    def write_template():
        container = READS_LABEL | {"image": values["image"], "resources": {"requests": {"cpu": values["cpu"]}}}
        metadata = {"labels": {"mode": values["mode"]}, "annotations": {DAEMON_ANNOTATION: str(has_daemon).lower()}}
        world.edit(template={"metadata": metadata, "spec": {"containers": [container]}})

    write_template()
    world.settle(0)
    world.context = replace(world.context, manager=known if may_read else Manager().unread())
    original, may_go = uids(world.pvcs), 0
    assert len(original) == 3
    for edit, mishap, seconds, killed_after in [*steps, ({}, None, 3600, None)]:
        values |= edit
        write_template()
        if is_cloneset and values["cpu"] != "1" and not gates[RESIZING]:
            may_go = len(original)
        if mishap == "report is lost":
            for pod in world.pods:
                world.annotate(pod, {RUNTIME_ANNOTATION: None})
        elif mishap == "scale in" and world.workload.spec["replicas"] > 1:
            world.edit(replicas=world.workload.spec["replicas"] - 1)
            may_go += is_cloneset or gates[RETENTION]
        world.step(killed_after=killed_after)
        world.settle(seconds)
        kept = uids(pvc for pvc in world.pvcs if not pvc.is_deleting)
        assert len(original - kept) <= may_go
