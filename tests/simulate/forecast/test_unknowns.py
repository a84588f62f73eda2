"""The gate fails where its harm cannot be ruled out, and only there."""

import pytest

from kubectl_kruise.applying.applier import How
from kubectl_kruise.common.patches import patched
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kinds.rollout.view import IN_PROGRESS_ANNOTATION
from kubectl_kruise.model.identity import AnyObject, Identity
from kubectl_kruise.model.manager import VERSIONS
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.template import with_webhook_defaults
from kubectl_kruise.simulate.forecast import Harm
from kubectl_kruise.simulate.forecast.forecaster import Proposal, forecaster_of
from tests.support.daemonsets import NodeWorld, daemonset
from tests.support.manifests import DATA_PVC, cloneset, new_image, template
from tests.support.statefulsets import retention, statefulset
from tests.support.world import World

WEB = cloneset(pvcs=True, updateStrategy={"type": "InPlaceIfPossible"})
KEEPING = statefulset(pvcs=True)
SHRINKING = statefulset(pvcs=True, **retention(scaled="Delete"))
IMAGE = new_image("shop:2")
ENV = {"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "shop:1", "env": [{"name": "A"}]}]}}}}
FEWER = {"spec": {"replicas": 2}}
BIGGER = patched(DATA_PVC, {"spec": {"resources": {"requests": {"storage": "2Gi"}}}})
VCT_GATE = "RecreatePodWhenChangeVCTInCloneSetGate"


def test_an_unknown_gate_fails_until_it_is_settled_or_allowed(gate):
    state, change = World.running(WEB).snapshot, [patched(WEB, new_image("shop:2", volumeClaimTemplates=[BIGGER]))]
    unsure = gate(state, change, "--fail-on data-loss -o json")
    [entry] = unsure.document["notForecast"]
    assert (unsure.status, entry["kind"], entry["name"]) == (2, "CloneSet", "web")
    assert entry["reason"] == f"if gate {VCT_GATE} is on, it recreates 3 pods and deletes 3 PVCs"
    assert f"--feature-gates {VCT_GATE}=" in unsure.err

    flags = ("--allow-unknown", f"--feature-gates {VCT_GATE}=false", "--kruise-version 1.6")
    assert [gate(state, change, f"--fail-on data-loss {each}").status for each in flags] == [0, 0, 0]
    assert gate(state, change, f"--fail-on data-loss --allow-unknown --feature-gates {VCT_GATE}=true").status == 2


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("patch", [{}, IMAGE], ids=["no-op", "image"])
@pytest.mark.parametrize("has_defaults", [False, True])
def test_an_image_alone_passes_whichever_release_runs(gate, version, patch, has_defaults):
    ports = [{"name": "app", "image": "shop:1", "ports": [{"containerPort": 80}]}]
    manifest = patched(WEB, {"spec": {"template": {"spec": {"hostNetwork": True, "containers": ports}}}})
    if has_defaults:
        manifest["spec"]["template"] = with_webhook_defaults(manifest["spec"]["template"], version)
    world = World.running(manifest, version=version)
    if patch:
        [container] = manifest["spec"]["template"]["spec"]["containers"]
        manifest = patched(manifest, {"spec": {"template": {"spec": {"containers": [container | {"image": "a:2"}]}}}})
    result = gate(world.snapshot, [manifest], "--fail-on data-loss --fail-on recreate -o json")
    assert (result.status, result.document["notForecast"]) == (0, [])


def test_a_start_ordinal_is_forecast_with_its_gate_on_and_off(gate):
    result = gate(World.running(SHRINKING).snapshot, [patched(SHRINKING, {"spec": {"ordinals": {"start": 2}}})])
    assert result.status == 2
    assert "if gate StatefulSetStartOrdinal is on, it recreates no pod and deletes 2 PVCs" in result.out


def test_the_pods_show_that_the_start_ordinal_is_in_force(gate):
    manifest = patched(SHRINKING, {"spec": {"ordinals": {"start": 5}}})
    world = World.running(manifest, gates=["StatefulSetStartOrdinal"])
    assert gate(world.snapshot, [patched(manifest, IMAGE)]).status == 0


@pytest.mark.parametrize(
    ("hidden", "manifest", "patch", "data_loss", "recreate"),
    [
        (PVC, WEB, {}, 0, 0),
        (PVC, WEB, IMAGE, 0, 0),
        (PVC, WEB, ENV, 2, 2),
        (PVC, WEB, FEWER, 2, 0),
        (PVC, WEB, {"spec": {"scaleStrategy": {"disablePVCReuse": True}}}, 2, 0),
        (PVC, WEB, new_image("shop:2", volumeClaimTemplates=[BIGGER]), 2, 2),
        (PVC, SHRINKING, {"spec": {"ordinals": {"start": 2}}}, 2, 0),
        (PVC, KEEPING, FEWER, 0, 0),
        (PVC, SHRINKING, FEWER, 2, 0),
        (PVC, SHRINKING, ENV, 0, 2),
        (Pod, WEB, {}, 0, 0),
        (Pod, WEB, ENV, 2, 2),
        (Pod, KEEPING, ENV, 0, 2),
        (Revision, WEB, {}, 0, 0),
        (Revision, WEB, ENV, 2, 2),
        (Revision, cloneset(), ENV, 0, 2),
    ],
)
def test_what_was_not_read_fails_only_the_harm_that_it_could_hide(gate, hidden, manifest, patch, data_loss, recreate):
    state = [each for each in World.running(manifest).snapshot if not isinstance(each, hidden)]
    results = [gate(state, [patched(manifest, patch)], f"--fail-on {harm}") for harm in ("data-loss", "recreate")]
    assert [each.status for each in results] == [data_loss, recreate]
    assert f"its {hidden.resource.plural} were not read" in results[0].out


@pytest.mark.parametrize(("patch", "status"), [({}, 0), (IMAGE, 0), (ENV, 2)])
def test_a_daemonset_is_judged_by_its_template_when_nodes_are_hidden(gate, patch, status):
    manifest = daemonset(rolling={"rollingUpdateType": "InPlaceIfPossible"})
    state = [each for each in NodeWorld.running(manifest).snapshot if not isinstance(each, Node)]
    result = gate(state, [patched(manifest, patch)], "--fail-on recreate --fail-on data-loss")
    assert (result.status, "its nodes were not read" in result.out) == (status, True)


def test_a_terminating_pvc_does_not_hide_a_scale_in(gate):
    world = World.running(SHRINKING)
    first = world.pods[0]
    world.hang(next(pvc for pvc in world.pvcs if pvc.name in first.pvc_names))
    world.patch(first, {"spec": {"nodeName": None}, "status": {"phase": "Pending", "conditions": None}})
    assert gate(world.snapshot, [SHRINKING]).status == 0
    result = gate(world.snapshot, [patched(SHRINKING, FEWER)])
    assert (result.status, "data-db-2" in result.out) == (2, True)


@pytest.mark.parametrize(("patch", "status"), [({}, 0), (IMAGE, 0), (ENV, 2)])
def test_a_release_that_holds_the_pods_does_not_hide_what_its_batches_delete(gate, patch, status):
    held = {"metadata": {"annotations": {IN_PROGRESS_ANNOTATION: "{}"}}, "spec": {"updateStrategy": {"partition": 3}}}
    manifest = patched(WEB, held)
    assert gate(World.running(manifest).snapshot, [patched(manifest, patch)]).status == status


def other(kind, spec=None, api_version="apps.kruise.io/v1alpha1", **rest):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": "x"}, "spec": spec or {}, **rest}


@pytest.mark.parametrize(
    ("manifest", "data_loss", "recreate", "is_listed"),
    [
        (other("ConfigMap", api_version="v1"), 0, 0, False),
        (other("ImagePullJob"), 0, 0, True),
        (other("SidecarSet"), 0, 0, True),
        (other("ContainerRecreateRequest"), 0, 2, True),
        (other("UnitedDeployment"), 2, 2, True),
        (other("ClonSet"), 2, 2, True),
    ],
)
def test_each_kruise_object_that_is_not_forecast_is_listed(gate, manifest, data_loss, recreate, is_listed):
    state = World.running(WEB).snapshot
    results = [gate(state, [WEB, manifest], f"-o json --fail-on {harm}") for harm in ("data-loss", "recreate")]
    assert [each.status for each in results] == [data_loss, recreate]
    assert [each["kind"] for each in results[0].document["notForecast"]] == [manifest["kind"]] * is_listed


def united(pod_template, pvcs=()):
    spec = {"template": pod_template, "volumeClaimTemplates": list(pvcs)}
    return other("UnitedDeployment", {"template": {"cloneSetTemplate": {"spec": spec}}})


def rollout(kind, weight, phase=""):
    target = {"apiVersion": "apps.kruise.io/v1alpha1", "kind": "CloneSet", "name": "web"}
    spec = {"workloadRef": target, "weight": weight}
    return other(kind, spec, "rollouts.kruise.io/v1beta1", status={"phase": phase})


PLAIN, PINNED = template("web"), template("web", nodeSelector={"disk": "ssd"})
DEFAULTED = patched(united(with_webhook_defaults(PLAIN, (1, 9)), [DATA_PVC]), {"spec": {"revisionHistoryLimit": 10}})


@pytest.mark.parametrize(
    ("live", "manifest", "has_pvcs", "harms"),
    [
        pytest.param(None, united(PLAIN, [DATA_PVC]), False, set(), id="new"),
        pytest.param(DEFAULTED, united(PLAIN, [DATA_PVC]), True, set(), id="the same but for defaults"),
        pytest.param(united(PINNED, [DATA_PVC]), united(PLAIN, [DATA_PVC]), False, set(Harm), id="a field dropped"),
        pytest.param(united(PLAIN), united(PINNED), False, {Harm.RECREATE}, id="no PVCs"),
        pytest.param(united(PLAIN), united(PINNED), True, set(Harm), id="PVCs of an earlier template"),
        pytest.param(rollout("Rollout", 1, "Healthy"), rollout("Rollout", 2), True, set(), id="an idle Rollout"),
        pytest.param(rollout("Rollout", 1, "Progressing"), rollout("Rollout", 2), True, set(Harm), id="a busy one"),
        pytest.param(
            other("WorkloadSpread", {"a": 1, "b": 2}), other("WorkloadSpread", {"a": 1}), True, set(), id="defaults"
        ),
        pytest.param(None, rollout("BatchRelease", 1), False, {Harm.RECREATE}, id="a release with no PVCs"),
    ],
)
def test_an_owner_of_workloads_is_feared_only_for_what_it_could_do(live, manifest, has_pvcs, harms):
    subject = Identity.in_manifest(manifest, "shop")
    proposal = Proposal(subject, manifest, live and AnyObject(live), lambda *_: [], lambda _: has_pvcs, How())
    [unknown] = forecaster_of(KINDS[KINDS.resource_of(manifest)]).review(proposal)
    assert unknown.harms == harms


NATIVE = patched(SHRINKING, {"apiVersion": "apps/v1"})


@pytest.mark.parametrize(
    ("policy", "change", "lost"),
    [
        ("Delete", FEWER, "1 PVC: data-db-2"),
        ("Delete", {"spec": {"ordinals": {"start": 2}}}, "2 PVCs: data-db-0"),
        ("Retain", {"spec": {"replicas": 2, **retention(scaled="Delete")}}, "1 PVC: data-db-2"),
        ("Delete", {"spec": {"replicas": 2, "persistentVolumeClaimRetentionPolicy": None}}, "1 PVC: data-db-2"),
        ("Delete", {"spec": {"replicas": 2, **retention(scaled="Retain")}}, ""),
        ("Retain", FEWER, ""),
        ("Delete", IMAGE, ""),
        ("Delete", {"spec": {"replicas": 5}}, ""),
    ],
)
def test_a_native_statefulset_fails_the_gate_only_if_it_loses_pvcs(gate, policy, change, lost):
    world = World.running(statefulset(pvcs=True))
    manifest = patched(NATIVE, {"spec": retention(scaled=policy)})
    live = patched(world.workload.raw, {"apiVersion": "apps/v1", "spec": retention(scaled=policy)})
    result = gate([live, *world.pods, *world.pvcs, *World.running(WEB).snapshot], [patched(manifest, change)])
    assert (result.status, f"deletes {lost}" in result.out) == ((2, True) if lost else (0, False))


@pytest.mark.parametrize(("manifest", "status"), [(NATIVE, 2), (patched(KEEPING, {"apiVersion": "apps/v1"}), 0)])
def test_a_native_statefulset_that_was_not_read_is_feared_only_under_delete(gate, manifest, status):
    assert gate(World.running(WEB).snapshot, [manifest]).status == status


def test_a_release_newer_than_we_know_gets_a_warning(gate):
    results = [gate(World.running(WEB).snapshot, [WEB], f"--kruise-version {each}") for each in ("1.9", "1.30")]
    assert [("newer than any that we know" in each.err, each.status) for each in results] == [(False, 0), (True, 0)]
