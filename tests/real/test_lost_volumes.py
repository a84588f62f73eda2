"""The steps that `timeline` prints for a retained volume are pasted, and the data is read back."""

import json
import subprocess

from kubectl_kruise.model.resources import ADVANCED_STATEFULSETS, CLONESETS, PODS, PVCS, VOLUMES
from tests.support import plugin
from tests.support.manifests import DATA_PVC, cloneset
from tests.support.statefulsets import retention, statefulset
from tests.support.watching import is_ready

MOUNT = {"name": "data", "mountPath": "/data"}


def paste_steps(cluster, target):
    """Every line below the heading, comments too, as one would copy them from the screen."""
    print(screen := cluster.kruise("timeline", target).stdout)
    steps = screen.partition("in this order\n")[2].partition("\n\n")[0]
    env = plugin.environment(cluster.sandbox.bin / "kubectl", cluster.kubeconfig)
    assert steps
    subprocess.run(["sh", "-e"], input=steps, text=True, env=env, check=True, timeout=plugin.TIMEOUT)
    return steps


def ready(cluster, count):
    def names():
        pods = cluster.list(PODS)
        return len(pods) == count and all(map(is_ready, pods)) and sorted(pod["metadata"]["name"] for pod in pods)

    return cluster.eventually(names)


def wait_for_released(cluster, count):
    def phases():
        volumes = cluster.client.list(VOLUMES, None).items
        return [x["status"]["phase"] for x in volumes if x["spec"]["claimRef"]["namespace"] == cluster.namespace]

    cluster.eventually(lambda: phases().count("Released") == count)


def test_the_printed_steps_bring_the_data_back(cluster):
    header = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": cluster.namespace}}
    fields = {"provisioner": "example.com/folder", "volumeBindingMode": "WaitForFirstConsumer"}
    cluster.create(header | fields | {"reclaimPolicy": "Retain"})
    templates = [DATA_PVC | {"spec": DATA_PVC["spec"] | {"storageClassName": cluster.namespace}}]
    for manifest in (cloneset(replicas=2), statefulset(replicas=2, parallel=True, **retention(scaled="Delete"))):
        manifest["spec"]["volumeClaimTemplates"] = templates
        manifest["spec"]["template"]["spec"]["containers"][0]["volumeMounts"] = [MOUNT]
        manifest["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 1
        cluster.kubectl("create -f -", input=json.dumps(manifest))
    cluster.start_kruise("reconcile --feature-gates StatefulSetAutoDeletePVC=true")
    pods = ready(cluster, 4)
    for pod in pods:
        cluster.exec(pod, f"echo written by {pod} >/data/note")

    # Each pod comes back, with its name and its data.
    cluster.patch(CLONESETS, "web", {"spec": {"replicas": 0}})
    cluster.kubectl("patch", "asts/db", "--type=merge", "-p", '{"spec":{"replicas":1}}')
    wait_for_released(cluster, 3)
    paste_steps(cluster, "cloneset/web")
    paste_steps(cluster, "asts/db")
    assert ready(cluster, 4) == pods
    assert [cluster.exec(pod, "cat /data/note") for pod in pods] == [f"written by {pod}" for pod in pods]
    cluster.eventually(lambda: cluster.kruise("timeline web").stdout.count("is bound again") == 2)

    # A new PVC has taken the name, and keeps it.
    cluster.patch(ADVANCED_STATEFULSETS, "db", {"spec": {"replicas": 1}})
    wait_for_released(cluster, 1)
    cluster.patch(ADVANCED_STATEFULSETS, "db", {"spec": {"replicas": 2}})
    ready(cluster, 4)
    successor = cluster.get(PVCS, "data-db-1")["metadata"]["uid"]
    paste_steps(cluster, "pod/db-1")
    volume = {"name": "data", "persistentVolumeClaim": {"claimName": "data-db-1-restored"}}
    spec = {"containers": [{"name": "app", "image": "shop:1", "volumeMounts": [MOUNT]}], "volumes": [volume]}
    cluster.create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "reader"}, "spec": spec})
    ready(cluster, 5)
    assert cluster.exec("reader", "cat /data/note") == "written by db-1"
    assert "note" not in cluster.exec("db-1", "ls /data")
    assert cluster.get(PVCS, "data-db-1")["metadata"]["uid"] == successor
