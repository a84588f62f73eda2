"""The planner against OpenKruise's own figures, and against what kruise-manager 1.6.2 really wrote."""

import json
from dataclasses import asdict

import pytest

from kubectl_kruise.common.times import parse_time
from kubectl_kruise.kinds.cloneset.planner.fleet import CloneSetPods
from kubectl_kruise.model.in_place_record import GRACE_ANNOTATION, STATE_ANNOTATION
from kubectl_kruise.model.lifecycle import STATE_LABEL
from kubectl_kruise.model.pod import REVISION_LABEL, SPECIFIED_DELETE_LABEL, Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.plan import Cause, History
from tests.support import builders, recordings
from tests.support.manifests import cloneset
from tests.support.world import World, causes, names, written

RECORDED_VERSION = (1, 6)
AFTER_THE_RECORDINGS = parse_time("2026-12-25T04:52:00Z")


def quota_of(case):
    spec = case["spec"]
    strategy = {key: spec[key] for key in ("partition", "maxUnavailable", "maxSurge", "paused") if key in spec}
    manifest = cloneset(
        replicas=spec["replicas"],
        updateStrategy=strategy,
        scaleStrategy={"maxUnavailable": spec.get("scaleMaxUnavailable")},
    )
    excludes = str(spec.get("excludePreparingDelete", False)).lower()
    manifest["metadata"]["labels"] = {"apps.kruise.io/cloneset-scaling-exclude-preparing-delete": excludes}
    world = World(manifest, gates=case["gates"])
    old, new = (Revision({"metadata": {"name": name}}) for name in ("web-old", "web-new"))
    history = History((old, new), new, new if case["sameRevision"] else old, 0)
    groups = [group for group in case["pods"] for _ in range(group["count"])]
    pods = [pod_of(f"web-{number}", group) for number, group in enumerate(groups)]
    fleet = CloneSetPods(Draft(world.workload, world.snapshot, world.context), world.workload, history, pods)
    return fleet.scale_quota if case["view"] == "scale" else fleet.update_quota


def pod_of(name, group):
    labels = {REVISION_LABEL: group["rev"], STATE_LABEL: group.get("state", "")}
    labels |= {SPECIFIED_DELETE_LABEL: "true"} if group.get("marked") else {}
    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]} if group.get("ready") else {}
    return Pod(builders.pod(name, labels=labels) | {"status": status})


def test_all_sixty_figures_of_the_arithmetic(reference):
    cases = json.loads((reference / "cases/cloneset-arithmetic.json").read_text())["cases"]
    assert len(cases) == 60

    def without_zeros(figures):
        return {name: figure for name, figure in figures.items() if figure}

    ours = {case["id"]: without_zeros(asdict(quota_of(case))) for case in cases}
    assert ours == {case["id"]: without_zeros(case["expect"]) for case in cases}


def test_every_recorded_template_gets_the_managers_revision():
    cases = recordings.revisions("CloneSet")
    assert len(cases) > 50
    for case in cases:
        world = World(case["submitted"] | {"spec": case["storedSpec"]}, version=RECORDED_VERSION)
        plan = world.plan()
        assert plan.invalid is None, case["case"]
        body = json.loads(plan.first[0].actions[0].payload)
        ours = {key: body["metadata"][key] for key in ("name", "labels", "annotations")} | {"data": body["data"]}
        assert ours == case["revision"], case["case"]


@pytest.fixture
def recording():
    def load(name, version=RECORDED_VERSION):
        objects = recordings.objects(f"cloneset-{name}")
        return World(objects=objects, version=version, now=AFTER_THE_RECORDINGS)

    return load


WAITS = {
    "steady": set(),
    "hanging-pod-after-disable-pvc-reuse": set(),
    "hanging-pod-blocks-replacement": {Cause.NAME_HELD},
    "held-by-pre-delete-hook": {Cause.HOOK},
    "in-place-at-partition": {Cause.PARTITION},
    "in-place-broken-image": {Cause.UPDATE_BUDGET, Cause.NOT_READY},
    "in-place-grace-period": {Cause.UPDATE_BUDGET, Cause.GRACE_PERIOD},
}


def test_no_recording_is_left_out():
    paths = recordings.FOLDER.glob("cloneset-*.json")
    assert {path.stem.removeprefix("cloneset-") for path in paths} == WAITS.keys()


@pytest.mark.parametrize("version", [RECORDED_VERSION, (1, 9)])
@pytest.mark.parametrize("name", WAITS)
def test_a_handover_writes_nothing_and_waits_for_what_the_manager_did(recording, name, version):
    world = recording(name, version)
    # We never attempt the doomed creation that the manager reports in a condition.
    status = {key: value for key, value in world.status.items() if key != "conditions"}
    plan = world.step(react=False)
    assert causes(plan) == WAITS[name]
    assert (plan.first, plan.steps, plan.notices) == ((), (), ())
    assert world.status == status


@pytest.mark.parametrize("name", ["in-place-at-partition", "in-place-broken-image", "in-place-grace-period"])
def test_our_in_place_annotations_are_the_managers_byte_for_byte(recording, name):
    world = recording(name)
    updated = [pod for pod in world.pods if STATE_ANNOTATION in pod.annotations]
    theirs = updated[0]
    for pod in updated:
        world.store.remove(pod)
    world.edit(replicas=len(world.pods), updateStrategy={"partition": 0})
    world.store.now = theirs.in_place.state.started_at
    world.step(react=False)
    [ours] = [pod for pod in world.pods if STATE_ANNOTATION in pod.annotations]
    for key in (STATE_ANNOTATION, GRACE_ANNOTATION):
        assert ours.annotations.get(key) == theirs.annotations.get(key)
    assert {**ours.labels, STATE_LABEL: "", "apps.kruise.io/cloneset-instance-id": ""} == {
        **theirs.labels,
        STATE_LABEL: "",
        "apps.kruise.io/cloneset-instance-id": "",
    }


def test_we_finish_the_grace_period_that_the_manager_began(recording):
    world = recording("in-place-grace-period")
    before = names(world.pods)
    assert world.plan().wake_at == parse_time("2026-12-25T04:51:46Z") + 3600
    assert world.settle().is_settled
    assert (world.ready_images(), names(world.pods)) == ({"app:2": 2}, before)


def test_turning_reuse_off_does_what_the_manager_did_next(recording):
    world, after = recording("hanging-pod-blocks-replacement"), recording("hanging-pod-after-disable-pvc-reuse")
    world.edit(scaleStrategy={"disablePVCReuse": True})
    plan = world.step()
    assert len(written(plan, "create", Pod)) == 1
    ours, theirs = (each.snapshot.get(PVC, "default", "data-hanging-86w2x") for each in (world, after))
    assert ours.owners == theirs.owners


def test_a_replacement_pod_and_its_pvc_are_labelled_and_owned_as_the_managers(recording):
    world = recording("steady")
    theirs, their_pvc = world.pods[0], world.pvcs[0]
    world.delete(theirs)
    world.settle()
    ours = world.pods[0]
    assert ours.uid != theirs.uid
    assert (ours.name, ours.labels, ours.owners) == (theirs.name, theirs.labels, theirs.owners)
    assert (ours.pvc_names, ours.spec["readinessGates"]) == (theirs.pvc_names, theirs.spec["readinessGates"])

    world.edit(replicas=4)
    [pvc] = [action.target for action in world.plan().actions if isinstance(action.target, PVC)]
    assert (pvc.labels.keys(), pvc.owners) == (their_pvc.labels.keys(), their_pvc.owners)


def test_the_pod_that_the_manager_gave_to_a_hook_goes_once_released(recording):
    world = recording("held-by-pre-delete-hook")
    world.label(world.pods[0], {"example.com/hold": None})
    assert written(world.plan(), "delete") == ["hooked-ltlm4"]
