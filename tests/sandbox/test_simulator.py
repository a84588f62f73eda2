from collections import Counter

import pytest

from kubectl_kruise.model.resources import CLONESETS, DEPLOYMENTS, NODES, PODS, PVCS, STORAGE_CLASSES, Resource
from tests.support.bare_objects import condition, is_ready, pod, pvc, workload

MOUNT = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]


def wait_ready(cluster, name="web"):
    return cluster.eventually(lambda: is_ready(found := cluster.get(PODS, name)) and found)


def wait_unschedulable(cluster, name="web"):
    return cluster.eventually(lambda: condition(cluster.get(PODS, name), "PodScheduled").get("message"))


def ready_pods_by_node(cluster):
    return Counter(each["spec"]["nodeName"] for each in cluster.list(PODS) if is_ready(each))


def test_a_workloads_pods_are_spread_evenly_and_collected_with_it(cluster):
    cluster.create(workload(DEPLOYMENTS, "web", replicas=9))
    cluster.eventually(lambda: ready_pods_by_node(cluster) == {"node-1": 3, "node-2": 3, "node-3": 3})
    cluster.kubectl("delete deployment web")
    cluster.eventually(lambda: not cluster.list(PODS))


def test_the_garbage_collector_knows_our_kinds(cluster):
    owner = cluster.create(workload(CLONESETS, "web"))
    owned = pod("web")
    reference = {"apiVersion": owner["apiVersion"], "kind": "CloneSet", "name": "web", "uid": owner["metadata"]["uid"]}
    owned["metadata"]["ownerReferences"] = [reference]
    cluster.create(owned)
    cluster.kubectl("delete clone web")
    cluster.eventually(lambda: not cluster.list(PODS))


def test_daemon_pods_follow_nodes_that_come_and_go(cluster):
    cluster.create(workload(Resource("apps", "v1", "daemonsets", "DaemonSet"), "agent"))
    extra = cluster.add_node()
    cluster.eventually(lambda: ready_pods_by_node(cluster) == dict.fromkeys(["node-1", "node-2", "node-3", extra], 1))
    cluster.delete(NODES, extra)
    cluster.eventually(lambda: len(cluster.list(PODS)) == 3)


def test_a_pod_waits_for_a_node_that_it_selects_and_tolerates(cluster):
    cluster.add_node(labels={"disk": "fast"}, taints=[{"key": "reserved", "effect": "NoSchedule"}])
    cluster.create(pod("web", nodeSelector={"disk": "fast"}))
    cluster.create(pod("guest", nodeSelector={"disk": "fast"}, tolerations=[{"key": "reserved", "operator": "Exists"}]))
    assert "1 node(s) had untolerated taint" in wait_unschedulable(cluster)
    wait_ready(cluster, "guest")

    cluster.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "bare", "labels": {"disk": "fast"}}})
    assert wait_ready(cluster)["spec"]["nodeName"] == "bare"
    cluster.eventually(lambda: is_ready(cluster.get(NODES, "bare")))


def test_a_pod_waits_for_its_pvc_which_is_bound_and_can_grow(cluster):
    header = {"apiVersion": STORAGE_CLASSES.api_version, "kind": "StorageClass", "metadata": {"name": "growing"}}
    cluster.create({**header, "provisioner": "none", "allowVolumeExpansion": True})
    cluster.create(pod("web", volumes=MOUNT))
    assert '"data" not found' in wait_unschedulable(cluster)

    cluster.create(pvc("data", storageClassName="growing"))
    wait_ready(cluster)
    cluster.eventually(lambda: cluster.get(PVCS, "data")["status"]["phase"] == "Bound")
    cluster.patch(PVCS, "data", {"spec": {"resources": {"requests": {"storage": "2Gi"}}}})
    cluster.eventually(lambda: cluster.get(PVCS, "data")["status"]["capacity"] == {"storage": "2Gi"})


def test_a_terminating_pvc_takes_no_new_pod_and_goes_after_its_last(cluster):
    cluster.create(pvc("data"))
    cluster.create(pod("web", volumes=MOUNT))
    wait_ready(cluster)
    cluster.kubectl("delete pvc data --wait=false")
    cluster.create(pod("late", volumes=MOUNT))
    assert "is being deleted" in wait_unschedulable(cluster, "late")
    cluster.delete(PODS, "web")
    cluster.eventually(lambda: not cluster.list(PVCS))


def test_an_unprovisionable_pvc_stays_pending(cluster):
    cluster.create(pvc("data", storageClassName="unprovisionable"))
    cluster.create(pod("web", volumes=MOUNT))
    assert "unbound" in wait_unschedulable(cluster)
    assert cluster.get(PVCS, "data")["status"]["phase"] == "Pending"


def test_an_image_change_and_a_gate_reach_the_status(cluster):
    cluster.create(pod("web", readinessGates=[{"conditionType": "Open"}]))
    cluster.eventually(lambda: condition(cluster.get(PODS, "web"), "Ready").get("reason") == "ReadinessGatesNotReady")
    cluster.kubectl("set image pod/web app=shop:2")
    opened = {"status": {"conditions": [{"type": "Open", "status": "True"}]}}
    cluster.patch(PODS, "web", opened, patch_type="strategic", subresource="status")
    container = wait_ready(cluster)["status"]["containerStatuses"][0]
    assert (container["image"], container["restartCount"]) == ("docker.io/library/shop:2", 1)


def test_a_finalizer_holds_a_pod_whose_containers_have_stopped(cluster):
    cluster.create(pod("web"))
    wait_ready(cluster)
    cluster.patch(PODS, "web", {"metadata": {"finalizers": ["example.com/hold"]}})
    cluster.delete(PODS, "web")
    cluster.eventually(lambda: cluster.get(PODS, "web")["metadata"]["deletionGracePeriodSeconds"] == 0)
    assert cluster.get(PODS, "web")["status"]["phase"] == "Succeeded"


def test_a_lost_node_holds_its_pods_until_it_is_restored(cluster):
    cluster.create(pod("web", nodeName="node-2"))
    wait_ready(cluster)
    cluster.kruise("sandbox", "lose-node", "node-2", "--dir", cluster.sandbox.directory)
    try:
        cluster.eventually(lambda: not is_ready(cluster.get(PODS, "web")))
        cluster.delete(PODS, "web")
        cluster.create(pod("other"))
        assert wait_ready(cluster, "other")["spec"]["nodeName"] != "node-2"
        assert cluster.get(PODS, "web")["metadata"]["deletionGracePeriodSeconds"] == 30
    finally:
        cluster.kruise("sandbox", "restore-node", "node-2", "--dir", cluster.sandbox.directory)
    cluster.eventually(lambda: cluster.get(PODS, "web") is None)


def test_pods_still_run_after_the_api_server_restarts(cluster):
    cluster.stop_api_server()
    assert cluster.kubectl("get pods", check=False).returncode == 1
    cluster.sandbox.restart_api_server()
    cluster.create(pod("web"))
    assert wait_ready(cluster)["status"]["phase"] == "Running"


@pytest.mark.parametrize("namespaced", [False, True])
def test_a_user_has_only_the_rights_given(cluster, namespaced):
    reader = cluster.user([{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}], namespaced=namespaced)
    cluster.kubectl("get pods", kubeconfig=reader)
    assert "forbidden" in cluster.kubectl("get secrets", kubeconfig=reader, check=False).stderr
    assert cluster.kubectl("get pods -A", kubeconfig=reader, check=False).returncode == namespaced


@pytest.mark.parametrize(
    ("cluster", "version"),
    [("kruise-next", "v1beta1"), ("kruise-1.6.2", "v1alpha1"), ("ours", "v1alpha1")],
    indirect=["cluster"],
)
def test_custom_resources_are_read_in_the_storage_version(cluster, version):
    cluster.create(workload(CLONESETS, "web"))
    assert cluster.get(CLONESETS, "web")["apiVersion"] == f"apps.kruise.io/{version}"
