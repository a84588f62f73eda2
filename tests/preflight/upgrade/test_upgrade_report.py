"""Gates, stored versions, and what cannot be told."""

import pytest

from kubectl_kruise.model.crd import CRD
from kubectl_kruise.model.manager import Manager, UnknownVersion
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.preflight.result import Outcome
from tests.support.builders import view_of
from tests.support.daemonsets import daemonset
from tests.support.manifests import cloneset, new_image
from tests.support.statefulsets import retention, statefulset
from tests.support.upgrades import checked, cluster, codes, installed, outcomes_of, workload
from tests.support.world import World

V16, V18, V19 = (installed((1, minor)) for minor in (6, 8, 9))


def summaries(result, code):
    return [each.summary for each in result.findings if each.code == code]


def without(world, view):
    for item in world.snapshot.all(view):
        world.snapshot.remove(view, item.namespace, item.name)
    world.snapshot.unknown[view] = "forbidden"
    return world


@pytest.mark.parametrize("release", ["1.10", "2.0.0", "1.9.1", "1.9.0-alpha3", "1.5.5"])
def test_a_release_that_we_do_not_know_never_passes(release):
    result = checked(cluster(cloneset(), V18), release)
    assert (result.outcome, result.findings) == (Outcome.UNKNOWN, [])
    assert "1.6.0 to 1.9.0" in result.gaps[0].reason


@pytest.mark.parametrize(
    "present",
    [
        installed((1, 10)),
        Manager((1, 6), unknown_version=UnknownVersion(((1, 6),), "it is too old"), are_gates_guessed=True),
        V18.one_of([(1, 7), (1, 8)], "its image has no version tag"),
        Manager((1, 8), are_gates_guessed=True),
    ],
)
def test_a_present_manager_that_is_not_known_never_passes(present):
    world = cluster(cloneset(), V18)
    assert checked(world, "1.9.0").outcome is Outcome.PASSED
    assert checked(world, "1.9.0", manager=present).outcome is Outcome.UNKNOWN


def test_only_what_holds_for_every_possible_present_version_is_reported():
    doubtful = V18.one_of([(1, 6), (1, 7), (1, 8)], "its image has no version tag")
    world = cluster(workload("cloneset", "ReCreate", "sidecar"), V16, "unadmitted")
    assert codes(checked(world, "1.9.0", manager=doubtful)) == ["upgrade-deletes-pvcs"]
    assert "upgrade-gate-changes" in codes(checked(world, "1.9.0"))


@pytest.mark.parametrize(
    ("present", "release", "gates", "changes"),
    [
        (V16, "1.9.0", None, {"ResourcesDeletionProtection": "on to off", "PodIndexLabel": "off to on"}),
        (installed((1, 7), ResourcesDeletionProtection=True), "1.8.3", None, {}),
        (installed((1, 7), AllBeta=True), "1.8.3", None, {}),
        (V18, "1.9.0", None, {}),
        (V18, "1.7.3", None, {"ResourcesDeletionProtection": "off to on"}),
        (installed((1, 8), ImagePullJobGate=True), "1.9.0", {}, {"ImagePullJobGate": "on to off"}),
        (
            V19,
            "1.9.0",
            {"PodWebhook": False},
            dict.fromkeys(["PodWebhook", "WorkloadSpread", "PodUnavailableBudgetDeleteGate"], "on to off"),
        ),
        (Manager(), "1.8.3", None, {}),
    ],
)
def test_each_gate_that_changes_is_named(present, release, gates, changes):
    found = summaries(checked(World(manager=present), release, gates), "upgrade-gate-changes")
    assert sorted(found) == sorted(f"feature gate {name} goes from {how}" for name, how in changes.items())


@pytest.mark.parametrize(
    ("release", "gate", "hint"), [("1.6.2", "StatefulSetStartOrdinal", "from 1.7"), ("1.9", "PodWebHook", "PodWebhook")]
)
def test_a_gate_that_the_new_manager_lacks_is_an_error(release, gate, hint):
    [finding] = [each for each in checked(World(manager=V18), release, {gate: False}).findings if each.is_error]
    assert (finding.code, hint in finding.message) == ("upgrade-gate-unknown", True)


@pytest.mark.parametrize("present", [V18, Manager((1, 8), are_gates_guessed=True)])
def test_a_gate_that_gives_a_field_its_meaning_removes_pods(present):
    world = cluster(statefulset(pvcs=True, ordinals={"start": 2}, **retention(scaled="Delete")), V18)
    assert outcomes_of(checked(world, "1.9.0", {}, present)) == {}
    result = checked(world, "1.9.0", {"StatefulSetStartOrdinal": True}, present)
    assert outcomes_of(result) == {"start": "removed 2, PVCs 2"}


def test_a_field_that_the_older_crd_drops_loses_its_effect():
    world = cluster(statefulset(ordinals={"start": 1}), installed((1, 7), StatefulSetStartOrdinal=True))
    result = checked(world, "1.6.4", {})
    assert outcomes_of(result) == {"start": "removed 1"}
    assert "spec.ordinals" in summaries(result, "upgrade-fields-dropped")[0]


def test_the_printed_pause_turns_the_error_into_a_warning():
    world = cluster(workload("cloneset", "ReCreate", "sidecar"), V16, "unadmitted")
    assert '{"spec":{"updateStrategy":{"paused":true}}}' in checked(world, "1.7.3").findings[0].commands[0].line
    world.edit(updateStrategy={"paused": True})
    world.settle()
    result = checked(world, "1.7.3")
    assert (result.outcome, outcomes_of(result)["start"]) == (Outcome.PASSED, "held")


def test_a_rollout_under_way_is_not_blamed_on_the_upgrade():
    world = cluster(cloneset(pvcs=True), V18, "create")
    world.edit(new_image("shop:2"))
    world.step()
    assert codes(checked(world, "1.9.0")) == []


@pytest.mark.parametrize("view", [Pod, Revision, PVC])
def test_what_was_not_read_matters_only_for_a_workload_that_changes(view):
    calm = without(cluster(workload("cloneset", "ReCreate", "plain"), V16), view)
    assert checked(calm, "1.9.0").outcome is Outcome.PASSED
    result = checked(without(cluster(workload("cloneset", "ReCreate", "sidecar"), V16, "unadmitted"), view), "1.9.0")
    assert result.outcome is not Outcome.PASSED
    assert any(gap.may_hide_error and view.resource.plural in gap.subject + gap.reason for gap in result.gaps)


def test_a_malformed_workload_is_named_and_hides_no_other():
    world = cluster(workload("cloneset", "ReCreate", "sidecar"), V16, "unadmitted")
    world.snapshot.put(view_of(cloneset("bad", template={"spec": {"containers": "app"}})))
    result = checked(world, "1.9.0")
    assert codes(result, errors=True) == ["upgrade-deletes-pvcs"]
    assert [gap.subject for gap in result.gaps] == ["cloneset/bad in default"]


def test_a_workload_that_no_controller_has_run_needs_its_defaults():
    result = checked(World(statefulset(), manager=Manager()), "1.9.0")
    [finding] = [each for each in result.findings if each.code == "upgrade-defaults-missing"]
    assert '"revisionHistoryLimit":10' in finding.commands[0].line
    assert codes(checked(cluster(statefulset(), Manager()), "1.9.0"), errors=True) == []


def daemonset_crd(*stored):
    spec = {"versions": [{"name": each, "schema": {"openAPIV3Schema": {}}} for each in stored]}
    return CRD({"metadata": {"name": "daemonsets.apps.kruise.io"}, "spec": spec, "status": {"storedVersions": stored}})


@pytest.mark.parametrize(
    ("present", "stored", "release", "expected"),
    [
        (V18, ["v1alpha1"], "1.9.0", ["pods-unnoticed", "upgrade-stored-version"]),
        (V18, ["v1alpha1"], "1.8.4", []),
        (V19, ["v1alpha1", "v1beta1"], "1.9.0", ["upgrade-stored-version"]),
        (V19, ["v1beta1"], "1.9.0", []),
        (V19, ["v1beta1"], "1.8.3", ["upgrade-crd-refused", "pods-unnoticed"]),
        (V18, None, "1.9.0", ["pods-unnoticed", "upgrade-stored-version"]),
        (V19, None, "1.8.3", ["upgrade-crd-refused", "pods-unnoticed"]),
    ],
)
def test_stored_versions_are_read_from_the_crd_or_else_inferred(present, stored, release, expected):
    world = cluster(daemonset(version=f"apps.kruise.io/{'v1beta1' if present is V19 else 'v1alpha1'}"), present)
    if stored:
        world.snapshot.put(daemonset_crd(*stored))
    else:
        world.snapshot.unknown[CRD] = "forbidden"
    assert codes(checked(world, release)) == expected
