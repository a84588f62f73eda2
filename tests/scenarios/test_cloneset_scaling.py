import json

import pytest

from kubectl_kruise.model.resources import EVENTS, PODS, PVCS
from tests.support.manifests import cloneset
from tests.support.watching import Running, names, uids

on_our_and_the_official_crds = pytest.mark.parametrize(
    "cluster", ["kruise-1.6.2", "kruise-1.9.0", "ours"], indirect=True
)


@on_our_and_the_official_crds
def test_a_cloneset_comes_up_with_a_pvc_per_pod_and_a_full_status(cluster):
    web = Running(cluster, cloneset(pvcs=True))
    web.settle()

    assert web.ready_images() == {"shop:1": 3}
    assert names(web.pvcs()) == [f"data-{name}" for name in names(web.pods())]
    [revision] = names(web.revisions())
    counters = ["replicas", "readyReplicas", "availableReplicas", "expectedUpdatedReplicas"]
    counters += ["updatedReplicas", "updatedReadyReplicas", "updatedAvailableReplicas"]
    assert web.read()["status"] == {
        **dict.fromkeys(counters, 3),
        "observedGeneration": 1,
        "collisionCount": 0,
        "currentRevision": revision,
        "updateRevision": revision,
        "labelSelector": "app=web",
    }
    assert [event["reason"] for event in cluster.list(EVENTS)] == ["SuccessfulCreate"] * 3
    assert json.loads(cluster.kruise("reconcile --once -o json").stdout) == {"actions": [], "waits": []}


def test_a_single_shot_does_all_that_new_pods_need_to_become_ready(cluster):
    web = Running(cluster, cloneset(pvcs=True))
    actions = json.loads(cluster.kruise("reconcile --once -o json").stdout)["actions"]

    created = [action["kind"] for action in actions if action["verb"] == "create"]
    assert sorted(created) == ["ControllerRevision", *["PersistentVolumeClaim"] * 3, *["Pod"] * 3]
    assert {action["workload"] for action in actions} == {"cloneset/web"}
    cluster.eventually(lambda: web.ready_images() == {"shop:1": 3})


def test_scaling_in_deletes_and_names_the_pvcs_of_the_retired_pods_alone(cluster):
    web = Running(cluster, cloneset(pvcs=True))
    web.settle()
    before = uids(web.pvcs())

    web.edit({"spec": {"replicas": 1}})
    output = web.settle().stdout

    [survivor] = names(web.pods())
    assert uids(web.pvcs()) == {f"data-{survivor}": before.pop(f"data-{survivor}")}
    assert all(f"delete persistentvolumeclaim/{name}" in output for name in before)


def test_a_deleted_pod_gets_its_pvcs_back(cluster):
    web = Running(cluster, cloneset(pvcs=True))
    web.settle()
    pods, pvcs = uids(web.pods()), uids(web.pvcs())
    victim = min(pods)

    cluster.delete(PODS, victim)
    web.settle()

    assert uids(web.pvcs()) == pvcs
    assert names(web.pods()) == sorted(pods)
    assert uids(web.pods())[victim] != pods[victim]


def test_a_relabelled_pod_is_released_and_keeps_running(cluster):
    web = Running(cluster, cloneset())
    web.settle()
    stray = names(web.pods())[0]

    cluster.patch(PODS, stray, {"metadata": {"labels": {"app": "debug"}}})
    web.settle()

    assert not {"ownerReferences", "deletionTimestamp"} & cluster.get(PODS, stray)["metadata"].keys()
    assert web.ready_images() == {"shop:1": 3}


def test_a_hanging_pod_holds_its_own_slot_and_no_other(cluster):
    web = Running(cluster, cloneset(pvcs=True))
    web.settle()
    hanging = web.hang_a_pod()
    loop = cluster.start_kruise("reconcile")

    web.edit({"spec": {"replicas": 5}})
    cluster.eventually(lambda: web.ready_images() == {"shop:1": 4} and f"{hanging} (Terminating)" in loop.stdout)
    assert len(web.pvcs()) == 5

    web.drop_finalizers(hanging)
    cluster.eventually(lambda: web.ready_images() == {"shop:1": 5})
    assert hanging in names(web.pods())


def test_turning_reuse_off_frees_the_replica_and_the_pvc_goes_only_after_the_pod(cluster):
    web = Running(cluster, cloneset(pvcs=True))
    web.settle()
    hanging = web.hang_a_pod()

    web.edit({"spec": {"scaleStrategy": {"disablePVCReuse": True}}})
    web.settle()

    assert web.ready_images() == {"shop:1": 3}
    pvc = cluster.get(PVCS, f"data-{hanging}")["metadata"]
    assert [(owner["kind"], owner["name"]) for owner in pvc["ownerReferences"]] == [("Pod", hanging)]
    assert "deletionTimestamp" not in pvc

    web.drop_finalizers(hanging)
    cluster.eventually(lambda: cluster.get(PVCS, f"data-{hanging}") is None)
    assert len(web.pvcs()) == 3


def test_a_pvc_that_another_pod_mounts_outlives_its_retired_pod(cluster):
    web = Running(cluster, cloneset(replicas=1, pvcs=True))
    web.settle()
    [pvc] = names(web.pvcs())
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": pvc}}]
    spec = {"containers": [{"name": "backup", "image": "backup:1"}], "volumes": volumes}
    cluster.create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "backup"}, "spec": spec})

    web.edit({"spec": {"replicas": 0}})
    web.settle()

    assert (web.pods(), names(web.pvcs())) == ([], [pvc])


def test_a_pod_named_in_pods_to_delete_is_the_one_to_go(cluster):
    web = Running(cluster, cloneset())
    web.settle()
    first, chosen, last = names(web.pods())

    web.edit({"spec": {"replicas": 2, "scaleStrategy": {"podsToDelete": [chosen]}}})
    web.settle()

    assert names(web.pods()) == [first, last]
    assert web.read()["spec"]["scaleStrategy"] == {}


@pytest.mark.crds("kruise-next")
def test_v1beta1_does_not_reuse_pvcs_unless_asked(cluster):
    web = Running(cluster, cloneset(replicas=1, pvcs=True) | {"apiVersion": "apps.kruise.io/v1beta1"})
    web.settle()
    [pod] = web.pods()
    assert pod["metadata"]["ownerReferences"][0]["apiVersion"] == "apps.kruise.io/v1beta1"

    cluster.delete(PODS, pod["metadata"]["name"])
    web.settle()

    assert names(web.pods()) != names([pod])
    cluster.eventually(lambda: names(web.pvcs()) == [f"data-{name}" for name in names(web.pods())])


@pytest.mark.crds("kruise-next")
def test_a_spec_that_came_through_an_unconverted_version_is_refused(cluster):
    web = Running(cluster, cloneset(pvcs=True))
    result = cluster.kruise("reconcile --once", check=False)

    assert result.returncode == 1
    assert "written as v1alpha1" in result.stderr
    assert web.pods() == []
