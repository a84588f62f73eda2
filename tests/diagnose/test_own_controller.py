"""What a report makes of the Leases of a running `reconcile`, and of a namespace that is being deleted."""

import pytest

from kubectl_kruise.common.times import format_time
from kubectl_kruise.diagnose.own_controller import acting_manager, common_manager, held_lease
from kubectl_kruise.diagnose.report import Verdict
from kubectl_kruise.model.lease import HEARTBEAT_ANNOTATION, HOLDER_ANNOTATION, Lease, manager_annotations
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.namespace import Namespace
from kubectl_kruise.model.snapshot import Snapshot
from tests.support.evidence import LONG, codes, report_of, running

NOW = 1_800_000_000
GATE = "CloneSetShortHash"
SAID = manager_annotations(Manager((1, 7), {GATE: True}))


def lease(namespace, *, age=0, duration=15, holder="us", **annotations):
    spec = {"holderIdentity": holder, "leaseDurationSeconds": duration, "renewTime": format_time(NOW - age)}
    metadata = {
        "name": "kubectl-kruise",
        "namespace": namespace,
        "annotations": {HOLDER_ANNOTATION: "us"} | annotations,
    }
    return Lease({"metadata": metadata, "spec": spec})


def snapshot_of(*items):
    snapshot = Snapshot()
    for item in filter(None, items):
        snapshot.put(item)
    return snapshot


@pytest.mark.parametrize(
    ("age", "heartbeat", "is_held"),
    [
        (40, lease("first"), True),
        (40, None, True),
        (40, lease("first", age=16), False),
        (40, lease("first", holder="another"), False),
        (14, lease("first", age=60), True),
        (63, lease("first"), False),
    ],
)
def test_a_long_lease_ends_with_its_holders_heartbeat_but_never_within_15s_of_a_renewal(age, heartbeat, is_held):
    idle = lease("shop", age=age, duration=62, **{HEARTBEAT_ANNOTATION: "first"})
    assert bool(held_lease(snapshot_of(idle, heartbeat), "shop", NOW)) == is_held


@pytest.mark.parametrize(
    ("found", "manager", "expected"),
    [
        (lease("shop", **SAID), Manager(), ((1, 7), True)),
        (lease("shop", **SAID), Manager().unread(), ((1, 7), True)),
        (lease("shop", **SAID), Manager().overridden((1, 8), {}), ((1, 8), True)),
        (lease("shop", **SAID), Manager().overridden(None, {GATE: False}), ((1, 7), False)),
        (lease("shop", age=16, **SAID), Manager(), ((1, 9), False)),
        (lease("other", **SAID), Manager(), ((1, 9), False)),
        (lease("shop", holder="the earlier release", **SAID), Manager(), ((1, 9), False)),
        (lease("shop", **dict.fromkeys(SAID, "nonsense")), Manager(), ((1, 9), False)),
    ],
)
def test_the_holders_settings_count_unless_a_flag_says_otherwise(found, manager, expected):
    acting = acting_manager(manager, snapshot_of(found), "shop", NOW)
    assert (acting.version, acting.has(GATE)) == expected
    assert (acting.unknown_version, acting.are_gates_guessed) == (None, False)


def test_what_the_controllers_of_several_namespaces_disagree_on_is_unknown():
    ours = Manager((1, 7), {GATE: True})
    assert common_manager([ours, ours]) == ours
    mixed = common_manager([ours, Manager()])
    assert (mixed.possible_versions, mixed.are_gates_guessed, mixed.gates) == (((1, 7), (1, 9)), True, {})


def test_in_a_terminating_namespace_nothing_is_planned_and_no_controller_is_missed():
    world = running(pvcs=True)
    world.edit(replicas=9)
    metadata = {"name": world.workload.namespace, "deletionTimestamp": format_time(world.now)}
    world.snapshot.put(Namespace({"metadata": metadata}))
    world.advance(LONG)

    report = report_of(world)

    assert world.plan().actions == []
    assert (codes(report), report.workloads[0].verdict) == (["owner-being-deleted"], Verdict.DELETING)
    assert report.all_findings[0].summary.startswith(f"namespace {world.workload.namespace} has been in deletion")
