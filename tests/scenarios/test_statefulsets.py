import json

import pytest

from kubectl_kruise.kinds.statefulset.view import NativeStatefulSet
from kubectl_kruise.model.resources import ADVANCED_STATEFULSETS, PVCS, REVISIONS
from tests.support.manifests import new_image
from tests.support.statefulsets import native_statefulset, retention, rolling_update, statefulset
from tests.support.watching import Running, names, uids

on_our_and_the_official_crd = pytest.mark.parametrize("cluster", ["kruise-1.9.0", "ours"], indirect=True)


def status_of(cluster, target):
    return json.loads(cluster.kruise("status", target, "-o", "json").stdout)["workloads"][0]


@on_our_and_the_official_crd
def test_pods_start_in_order_and_roll_in_place_up_to_the_partition(cluster):
    manifest = statefulset(pvcs=True, image="shop:never-ready", rolling={"podUpdatePolicy": "InPlaceIfPossible"})
    db = Running(cluster, manifest, ADVANCED_STATEFULSETS)
    waits = json.loads(cluster.kruise("reconcile --once -o json").stdout)["waits"]
    assert names(db.pods()) == ["db-0"]
    assert "2 pods to create, but OrderedReady needs pod db-0 available first" in [wait["reason"] for wait in waits]

    db.edit(new_image("shop:1"))
    cluster.kubectl("delete pod db-0")
    output = db.settle().stdout
    assert output.index("create pod/db-0") < output.index("create pod/db-1") < output.index("create pod/db-2")
    before = uids(db.pods() + db.pvcs())

    db.edit(new_image("shop:2", **rolling_update(partition=1)))
    db.settle()
    assert [pod["spec"]["containers"][0]["image"] for pod in db.pods()] == ["shop:1", "shop:2", "shop:2"]
    assert (db.ready_images().total(), uids(db.pods() + db.pvcs())) == (3, before)
    assert [finding["code"] for finding in status_of(cluster, "asts/db")["findings"]] == ["partition-holds"]
    assert json.loads(cluster.kruise("reconcile --once -o json").stdout)["actions"] == []


@on_our_and_the_official_crd
def test_scaling_in_keeps_pvcs_under_retain_and_names_those_that_go_under_delete(cluster):
    db = Running(cluster, statefulset(pvcs=True, parallel=True), ADVANCED_STATEFULSETS)
    db.settle()
    before = uids(db.pvcs())
    db.edit({"spec": {"replicas": 2}})
    db.settle()
    assert (names(db.pods()), uids(db.pvcs())) == (["db-0", "db-1"], before)

    db.edit({"spec": {"replicas": 1, **retention(scaled="Delete")}})
    output = db.settle().stdout
    assert "deleted with it: data-db-1" in output
    cluster.eventually(lambda: cluster.get(PVCS, "data-db-1") is None)
    assert uids(db.pvcs()) == {name: before[name] for name in ("data-db-0", "data-db-2")}


def test_a_native_statefulset_is_shown_and_has_its_history_truncated_and_nothing_else(cluster):
    db = Running(cluster, native_statefulset(replicas=1, pvcs=True), NativeStatefulSet.resource)
    for image in ("shop:1", "shop:2", "shop:3"):
        db.edit(new_image(image))
        cluster.kubectl("rollout status statefulset.apps/db --timeout=90s")
    before = uids(db.pods() + db.pvcs())

    shown = status_of(cluster, "sts/db")
    assert (shown["verdict"], shown["findings"], shown["claims"][0]["pods"]) == ("Healthy", [], ["db-0"])
    assert cluster.kruise("reconcile sts/db --once", check=False).returncode == 1
    cluster.kruise("history truncate statefulset/db --keep 1")
    assert sorted(each["revision"] for each in cluster.list(REVISIONS)) == [2, 3]
    assert uids(db.pods() + db.pvcs()) == before
