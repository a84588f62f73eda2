"""Releases on a real API server, with the official CRDs unless a test says otherwise."""

import json
import signal
from collections import Counter
from contextlib import closing, contextmanager
from threading import Timer

import pytest

from kubectl_kruise.common.patches import merge_diff
from kubectl_kruise.controller import modes
from kubectl_kruise.controller.election.upstreams import Upstreams
from kubectl_kruise.controller.loop import Loop
from kubectl_kruise.controller.passes import Passes
from kubectl_kruise.controller.settings import Settings
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.kinds.batchrelease.hold import CONTROL_ANNOTATION
from kubectl_kruise.kinds.batchrelease.view import BATCH_LABEL, BatchRelease
from kubectl_kruise.kinds.deployment.view import Autoscaler
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import BATCH_RELEASES, CLONESETS, DEPLOYMENTS, PODS
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.model.upstream import KRUISE_ROLLOUT
from kubectl_kruise.render.reconcile_log import ReconcileLog
from kubectl_kruise.source.reader import Reader
from tests.support.builders import pod
from tests.support.manifests import cloneset
from tests.support.proxy import DropReply, FaultProxy, nth
from tests.support.releases import DEPLOYMENT, autoscaler, batch_release, deployment, plan_patch
from tests.support.statefulsets import native_statefulset
from tests.support.upstream import give_lease_to_manager

OFFICIAL = ("kruise-1.9.0", "rollouts-0.6.2")
pytestmark = pytest.mark.crds(*OFFICIAL)
SETTLE = "reconcile --until-settled --timeout 2m"


def images(cluster, *, ready=True):
    pods = (each for each in map(Pod, cluster.list(PODS, "app=web")) if each.is_active and (each.is_ready or not ready))
    return dict(Counter(each.containers[0]["image"] for each in pods))


def position(cluster):
    status = cluster.get(BATCH_RELEASES, "web").get("status", {})
    progress = status.get("canaryStatus", {})
    return status.get("phase"), progress.get("currentBatch"), progress.get("batchState")


def running(cluster, manifest, count):
    cluster.create(manifest)
    if manifest["kind"] != "Deployment":
        cluster.kruise(SETTLE)
    cluster.eventually(lambda: images(cluster) == {"shop:1": count})


def test_ten_pods_go_through_three_batches_and_never_ahead_of_the_open_one(cluster, tmp_path):
    running(cluster, cloneset(replicas=10), 10)
    created = []

    def count_creations(request):
        if request.method == "POST" and request.path.endswith("/pods") and b"shop:2" in request.body:
            created.append(request)

    with FaultProxy(cluster.kubeconfig, tmp_path / "proxied") as proxy:
        proxy.rule = count_creations
        loop = cluster.start_kruise("reconcile", kubeconfig=proxy.kubeconfig)
        cluster.kruise("release start web --batches 1,50%,100% --image app=shop:2")
        for index, updated in enumerate([1, 5, 10]):
            cluster.eventually(lambda index=index: position(cluster) == ("Progressing", index, "Ready"))
            assert len(created) == images(cluster)["shop:2"] == updated
            cluster.kruise("release promote web")
        cluster.eventually(lambda: position(cluster)[0] == "Completed")
        loop.send_signal(signal.SIGTERM)
        assert loop.wait() == 0

    batches = Counter(each["metadata"]["labels"][BATCH_LABEL] for each in cluster.list(PODS))
    assert batches == {"1": 1, "2": 4, "3": 5}
    web = cluster.get(CLONESETS, "web")
    assert "partition" not in web["spec"]["updateStrategy"]
    assert CONTROL_ANNOTATION not in web["metadata"].get("annotations", {})


@contextmanager
def release_loop(cluster, selector=None):
    """A loop in this process that runs only releases. It is interrupted if a test waits on it for too long."""
    log = ReconcileLog(is_live=False, shows_namespace=False, output="json", log_format="text")
    selection = Selection((BatchRelease,), cluster.namespace, selector=selector)
    with closing(Upstreams(cluster.client, assumes_no_manager=False)) as upstreams:
        loop = Loop(Reader(cluster.client, KINDS), selection, Context(0, kinds=KINDS), Settings(), upstreams, log)
        patience = Timer(120, loop.interrupt)
        patience.start()
        try:
            modes.start(loop)
            yield loop
        finally:
            patience.cancel()
            loop.close()


def test_a_release_advances_on_events_alone(cluster, monkeypatch):
    # This is where a resting release would be given a timer.
    monkeypatch.setattr(Passes, "_rest", lambda *_: None)
    cluster.create(deployment(paused=True))
    cluster.create(batch_release(1, 2, 3, of=DEPLOYMENT, rollingStyle="Canary", batchPartition=2))
    with release_loop(cluster, Selector.parse("team=shop")) as loop:
        cluster.patch(BATCH_RELEASES, "web", {"metadata": {"labels": {"team": "shop"}}})
        assert loop.run_until(lambda: any(map(modes.is_settled, loop.work_list)))
    assert (position(cluster), images(cluster)) == (("Progressing", 2, "Ready"), {"shop:1": 3})


def test_a_pod_of_its_own_wakes_a_resting_release_and_an_unrelated_one_does_not(cluster):
    running(cluster, cloneset(), 3)
    cluster.kruise("release start web --batches 1,100% --image app=shop:2")
    cluster.kruise(SETTLE)
    with release_loop(cluster) as loop:
        assert modes.run_until_settled(loop, None)
        [work] = loop.work_list

        cluster.create(pod("stranger", labels={"app": "other"}))
        assert loop.observe_until(lambda: sum(each.is_ready for each in loop.cache.snapshot.all(Pod)) == 4)
        assert not work.is_dirty

        # No controller runs the CloneSet now, so its status stands still and only the pod's event can tell.
        [updated] = cluster.list(PODS, f"{BATCH_LABEL}=1")
        cluster.delete(PODS, updated["metadata"]["name"])
        assert loop.observe_until(lambda: work.is_dirty)


@pytest.mark.parametrize("cluster", [OFFICIAL, "ours"], indirect=True, ids=["official", "ours"])
def test_a_crashing_image_stops_at_the_first_batch_and_an_abort_returns_every_pod(cluster):
    running(cluster, cloneset(replicas=4), 4)
    cluster.kruise("release start web --batches 1,100% --image app=crashing:2")
    cluster.eventually(lambda: "0 of 1 updated pods are ready" in cluster.kruise("reconcile web --once").stdout)
    assert images(cluster, ready=False) == {"shop:1": 3, "crashing:2": 1}
    assert "is not ready" in cluster.kruise("release promote web", check=False).stderr
    explanation = cluster.kruise("status batchrelease/web --stuck-after 0s").stdout
    assert "batch-not-ready" in explanation
    assert "its cause is new-pods-unhealthy on cloneset/web" in explanation

    cluster.kruise("release abort web")
    cluster.kruise("reconcile batchrelease/web --until-settled")
    assert (images(cluster, ready=False), images(cluster)) == ({"shop:1": 4}, {"shop:1": 4})
    assert position(cluster)[0] == "Completed"


def test_a_canary_is_created_once_although_the_process_is_killed_right_after(cluster, tmp_path):
    running(cluster, deployment(), 3)
    manifest = deployment(image="shop:2")
    manifest["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "KEY", "value": "hunter2-secret"}]
    for said in ("created batchrelease/web", "is already releasing this template"):
        assert said in cluster.kruise("release start deploy/web --batches 1,2 -f -", input=json.dumps(manifest)).stdout

    def is_creation(request):
        return request.method == "POST" and request.path.endswith("/deployments")

    with FaultProxy(cluster.kubeconfig, tmp_path / "proxied") as proxy:
        proxy.rule = nth(1, DropReply(after=lambda: doomed.send_signal(signal.SIGKILL)), is_creation)
        doomed = cluster.start_kruise("reconcile", kubeconfig=proxy.kubeconfig)
        assert doomed.wait() == -signal.SIGKILL
        # As if the Lease of the killed process had expired.
        cluster.kubectl("delete lease kubectl-kruise")
        cluster.kruise(SETTLE, kubeconfig=proxy.kubeconfig)
        assert sum(map(is_creation, proxy.requests)) == 1

    assert (len(cluster.list(DEPLOYMENTS)), images(cluster)) == (2, {"shop:1": 3, "shop:2": 1})
    dump = cluster.kruise("dump batchrelease/web").stdout
    assert "hunter2-secret" not in dump
    assert "batch 1 of 2 (1) is ready" in cluster.kruise("status -f -", input=dump).stdout
    cluster.kruise("release promote deployment/web --to end --force")
    cluster.kruise(SETTLE)
    cluster.eventually(lambda: (len(cluster.list(DEPLOYMENTS)), images(cluster)) == (1, {"shop:2": 3}))


@pytest.mark.parametrize(
    ("manifest", "batches", "ending", "left"),
    [
        (cloneset(), "100%", "promote", "shop:2"),
        (deployment(), "1,100%", "abort", "shop:1"),
        (deployment(), "100%", "promote", "shop:2"),
    ],
    ids=["cloneset", "deployment aborted", "deployment"],
)
def test_blue_green_runs_both_colours_until_it_ends(cluster, manifest, batches, ending, left):
    running(cluster, manifest, 3)
    target, resource = f"{manifest['kind']}/web", DEPLOYMENTS if manifest["kind"] == DEPLOYMENT[1] else CLONESETS
    before = cluster.get(resource, "web")["spec"]
    cluster.create(autoscaler((manifest["apiVersion"], manifest["kind"])))

    cluster.kruise(f"release start {target} --style blue-green --batches {batches} --image app=shop:2")
    cluster.patch(BATCH_RELEASES, "web", plan_patch(batchPartition=batches.count(",")))
    cluster.kruise(SETTLE)
    assert images(cluster) == {"shop:1": 3, "shop:2": 3}
    assert cluster.get(Autoscaler.resource, "web")["spec"]["scaleTargetRef"]["name"] != "web"

    cluster.kruise(f"release {ending} {target}")
    cluster.kruise(SETTLE)
    cluster.eventually(lambda: images(cluster, ready=False) == {left: 3})
    assert cluster.get(Autoscaler.resource, "web")["spec"]["scaleTargetRef"]["name"] == "web"
    after = cluster.get(resource, "web")["spec"]
    assert merge_diff(before, after | {"template": before["template"]}) in ({}, {"updateStrategy": {"paused": False}})


def test_a_killed_promotion_is_only_reported_by_its_repeat(cluster, tmp_path):
    running(cluster, cloneset(pvcs=True), 3)
    assert "deletes 3 PVCs" in cluster.kruise("release start web --batches 1,2,3 --image app=shop:2").stderr
    cluster.kruise(SETTLE)
    with FaultProxy(cluster.kubeconfig, tmp_path / "proxied") as proxy:
        kill = DropReply(after=lambda: doomed.send_signal(signal.SIGKILL))
        proxy.rule = nth(1, kill, lambda request: request.method == "PATCH")
        doomed = cluster.start_kruise("release promote web", kubeconfig=proxy.kubeconfig)
        assert doomed.wait() == -signal.SIGKILL
    cluster.kruise(SETTLE)

    assert "batch 2 of 3 (2) of batchrelease/web is already open" in cluster.kruise("release promote web").stdout
    assert "open batch 3 of 3" in cluster.kruise("release promote web").stdout


def test_beside_a_live_manager_only_the_releases_are_run(cluster):
    running(cluster, cloneset(), 3)
    cluster.kruise("release start web --batches 1,100% --image app=shop:2")
    give_lease_to_manager(cluster)

    result = cluster.kruise("reconcile --once")
    assert "left to another controller: kruise-manager" in result.stderr
    assert (position(cluster)[0], images(cluster)) == ("Preparing", {"shop:1": 3})

    cluster.kruise("release abort web")
    cluster.kruise(SETTLE)
    assert position(cluster)[0] == "Completed"
    refused = cluster.kruise("reconcile", check=False)
    assert (refused.returncode, "error: kruise-manager is running" in refused.stderr) == (1, True)


def test_beside_a_live_kruise_rollout_only_the_workloads_are_run(cluster):
    give_lease_to_manager(cluster, upstream=KRUISE_ROLLOUT)
    cluster.kruise("reconcile --once")
    cluster.create(cloneset())
    cluster.create(batch_release(1))

    assert "left to another controller: kruise-rollout" in cluster.kruise(SETTLE).stderr
    assert (position(cluster)[0], images(cluster)) == (None, {"shop:1": 3})


def test_a_native_statefulset_is_released_beside_its_own_controller(cluster):
    cluster.create(native_statefulset("web"))
    cluster.eventually(lambda: images(cluster) == {"shop:1": 3})
    assert "would create" in cluster.kruise("release start sts/web --batches 1,3 --image app=shop:2 --dry-run").stdout
    assert cluster.list(BATCH_RELEASES) == []

    cluster.kruise("release start sts/web --batches 1,3 --image app=shop:2")
    cluster.kruise(SETTLE)
    assert (images(cluster), position(cluster)) == ({"shop:1": 2, "shop:2": 1}, ("Progressing", 0, "Ready"))
    cluster.kruise("release abort sts/web")
    cluster.kruise(SETTLE)
    cluster.eventually(lambda: images(cluster) == {"shop:1": 3})
