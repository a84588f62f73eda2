"""What a forecast says of the pods and PVCs that go only once a stall is over."""

import json

import pytest

from kubectl_kruise.cli.main import run
from kubectl_kruise.common.patches import patched
from kubectl_kruise.model.in_place_record import STATE_ANNOTATION
from tests.support import builders
from tests.support.dumps import plain_list, saved
from tests.support.manifests import cloneset, new_image
from tests.support.statefulsets import retention, statefulset
from tests.support.world import World, names

SHRINKING = statefulset(pvcs=True, **retention(scaled="Delete"))


@pytest.fixture
def plan(tmp_path, capsys):
    """Gives the exit status under `--fail-on data-loss`, the screen, and the first workload's JSON."""

    def forecast(world, *manifests):
        state = saved(tmp_path, plain_list(world.snapshot))
        line = ["plan", "-f", saved(tmp_path, plain_list(manifests), "change.json"), "--state", state]
        line += ["--feature-gates", "StatefulSetAutoDeletePVC=true", "--fail-on", "data-loss"]
        status, screen = run(line), capsys.readouterr().out
        run([*line, "-o", "json"])
        return status, screen, json.loads(capsys.readouterr().out)["workloads"][0]

    return forecast


def fail_probes(world, pod):
    world.set_ready(pod, False)


def lose_node(world, pod):
    fail_probes(world, pod)
    world.add(builders.node(pod.node_name, ready=False))


def close_gate(world, pod):
    held = {"type": "KruisePodReady", "status": "False", "message": '[{"userAgent":"someone","key":"maintenance"}]'}
    world.patch(pod, {"status": {"conditions": [held]}})


def corrupt(world, pod):
    fail_probes(world, pod)
    world.annotate(pod, {STATE_ANNOTATION: "{"})
    close_gate(world, pod)


def stalled(manifest, mishap=lose_node):
    world = World.running(manifest, gates=["StatefulSetAutoDeletePVC"])
    mishap(world, world.pods[0])
    world.settle()
    return world


@pytest.mark.parametrize("mishap", [fail_probes, lose_node, World.hang])
@pytest.mark.parametrize(
    ("spec", "lost"), [({"replicas": 1}, ["data-db-1", "data-db-2"]), ({"reserveOrdinals": [1]}, ["data-db-1"])]
)
def test_a_scale_in_that_waits_for_an_ailing_pod_still_loses_its_pvcs(plan, mishap, spec, lost):
    status, screen, document = plan(stalled(SHRINKING, mishap), patched(SHRINKING, {"spec": spec}))
    assert (status, document["claimsDeleted"], document["claimsDeletedAfterStall"]) == (2, [], lost)
    assert f"after a stall, {len(lost)} PVC" in screen
    assert all(name in screen for name in lost)


@pytest.mark.parametrize("mishap", [fail_probes, lose_node, World.hang, World.fail, close_gate, corrupt])
@pytest.mark.parametrize("manifest", [SHRINKING, cloneset(pvcs=True)], ids=["statefulset", "cloneset"])
def test_a_stall_with_nothing_behind_it_loses_nothing(plan, manifest, mishap):
    status, _, document = plan(stalled(manifest, mishap), manifest)
    assert (status, document["recreatedAfterStall"]) == (0, 0)


@pytest.mark.parametrize("mishap", [lose_node, close_gate, corrupt])
def test_a_pod_listed_for_deletion_loses_its_pvc_once_the_budget_allows(plan, mishap):
    manifest = cloneset(pvcs=True, updateStrategy={"maxUnavailable": 1})
    world = stalled(manifest, mishap)
    listed = world.pods[-1].name
    status, _, document = plan(world, patched(manifest, {"spec": {"scaleStrategy": {"podsToDelete": [listed]}}}))
    assert (status, document["recreatedAfterStall"], document["claimsDeletedAfterStall"]) == (2, 1, [f"data-{listed}"])


@pytest.mark.parametrize("mishap", [lose_node, corrupt])
def test_a_surge_costs_a_pvc_after_a_stall_too(plan, mishap):
    manifest = cloneset(pvcs=True, updateStrategy={"type": "InPlaceIfPossible", "maxUnavailable": 0, "maxSurge": 1})
    status, _, document = plan(stalled(manifest, mishap), patched(manifest, new_image("shop:2")))
    assert (status, document["recreatedAfterStall"], len(document["claimsDeletedAfterStall"])) == (2, 1, 1)


@pytest.mark.parametrize("has_pvcs", [True, False])
def test_only_the_pvcs_that_pods_have_today_count(plan, has_pvcs):
    world = stalled(cloneset(pvcs=has_pvcs, updateStrategy={"maxUnavailable": 1}), corrupt)
    status, _, document = plan(world, cloneset(image="shop:2", pvcs=True, updateStrategy={"maxUnavailable": 1}))
    assert document["recreatedAfterStall"] == 3
    assert (status, document["claimsDeletedAfterStall"]) == (2 if has_pvcs else 0, names(world.pvcs))


def test_behind_a_stall_that_no_node_can_end_the_old_pods_pvcs_count(plan):
    manifest = cloneset(image="shop:2", pvcs=True, updateStrategy={"maxUnavailable": 1, "partition": 2})
    world = World.running(cloneset(pvcs=True))
    world.edit(manifest)
    world.settle()
    [new] = [pod for pod in world.pods if pod.containers[0]["image"] == "shop:2"]
    [going] = [pvc for pvc in world.pvcs if pvc.name in new.pvc_names]
    world.hang(going)
    world.patch(new, {"spec": {"nodeName": None}, "status": {"phase": "Pending", "conditions": None}})
    status, _, document = plan(world, patched(manifest, {"spec": {"updateStrategy": {"partition": 0}}}))
    at_stake = [name for name in names(world.pvcs) if name != going.name]
    assert (status, document["recreatedAfterStall"], document["claimsDeletedAfterStall"]) == (2, 2, at_stake)


def test_a_node_stays_lost_for_the_next_workload(plan):
    other = statefulset("queue")
    world = World.running(SHRINKING, other)
    world.set_ready(world.all_pods[-1], False)
    lose_node(world, world.pods[0])
    _, screen, _ = plan(world, SHRINKING, patched(other, {"spec": {"replicas": 2}}))
    assert "Stalls  asts/queue" in screen


def test_a_pod_whose_replacement_comes_after_the_stall_is_not_scaled_in(plan):
    world = stalled(SHRINKING, lambda world, pod: world.set_finalizers(pod, "example.com/backup"))
    _, _, document = plan(world, patched(SHRINKING, new_image("shop:2")))
    assert (document["recreated"], document["recreatedAfterStall"], document["removed"]) == (["db-1", "db-2"], 1, [])


def test_a_stall_that_no_recovery_ends_leaves_the_recreation_open(gate):
    manifest = statefulset()
    world = World.running(manifest)
    world.patch(world.pods[0], {"metadata": {"labels": None, "ownerReferences": None}})
    result = gate(world.snapshot, [patched(manifest, new_image("shop:2"))], "--fail-on recreate -o json")
    [entry] = result.document["notForecast"]
    assert (result.status, entry["cannotRuleOut"]) == (2, ["recreate"])
