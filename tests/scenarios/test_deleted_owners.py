"""What is left when a workload, or its whole namespace, is deleted."""

from kubectl_kruise.model.lease import OWN_LEASE
from kubectl_kruise.model.resources import (
    ADVANCED_DAEMONSETS,
    ADVANCED_STATEFULSETS,
    BATCH_RELEASES,
    CLONESETS,
    LEASES,
    NAMESPACES,
)
from tests.support.daemonsets import daemonset
from tests.support.manifests import cloneset, new_image
from tests.support.statefulsets import statefulset
from tests.support.watching import Running, uids


def one_of_each(cluster):
    return [
        (cloneset(replicas=1, pvcs=True), CLONESETS),
        (statefulset(replicas=1, pvcs=True), ADVANCED_STATEFULSETS),
        (daemonset(version=cluster.stored(ADVANCED_DAEMONSETS).api_version), ADVANCED_DAEMONSETS),
    ]


def test_a_workload_that_is_recreated_after_an_orphaning_deletion_adopts_its_revisions(cluster):
    manifests = one_of_each(cluster)
    workloads = [Running(cluster, *each) for each in manifests]
    cluster.kruise("reconcile --once")
    for workload in workloads:
        workload.edit(new_image("shop:2"))
    cluster.kruise("reconcile --once")
    before = [uids(workload.revisions()) for workload in workloads]
    cluster.kubectl("delete", *(workload.target for workload in workloads), "--cascade=orphan")

    workloads = [Running(cluster, *each) for each in manifests]
    cluster.kruise("reconcile --once")

    assert [uids(workload.revisions()) for workload in workloads] == before
    for workload in workloads:
        owners = [[ref["uid"] for ref in each["metadata"].get("ownerReferences", ())] for each in workload.revisions()]
        assert owners == [[workload.read()["metadata"]["uid"]]] * 2


def refused_creations(proxy):
    return [each.path.rpartition("/")[2] for each in proxy.writes if each.method == "POST" and each.status == 403]


def test_in_a_terminating_namespace_it_says_so_once_and_stops_creating(cluster, proxy):
    manifests = one_of_each(cluster)
    workloads = [Running(cluster, *each) for each in manifests]
    for workload in workloads:
        workload.edit({"metadata": {"finalizers": ["example.com/hold"]}})
    loop = cluster.start_kruise("reconcile", kubeconfig=proxy.kubeconfig)
    cluster.eventually(lambda: loop.stdout.count(": settled") == 3)

    cluster.delete(NAMESPACES, cluster.namespace)
    for workload in workloads:
        workload.edit(new_image("shop:2"))
    cluster.eventually(lambda: "leases" in refused_creations(proxy))
    # The watch on the manager's Lease is opened again every few seconds, which shows that time has passed.
    reopened = len(proxy.requests)
    cluster.eventually(lambda: sum(each.is_watch and "leases" in each.path for each in proxy.requests[reopened:]) > 1)

    refused = refused_creations(proxy)
    assert refused.count("leases") == 1
    assert len(refused) - refused.count("events") <= 1 + len(workloads)
    assert loop.stderr.count(f"namespace {cluster.namespace} is being deleted") == 1
    assert "forbidden" not in loop.stderr + loop.stdout

    once = cluster.kruise("reconcile --once", check=False)
    assert (once.returncode, f"error: namespace {cluster.namespace} is being deleted" in once.stderr) == (1, True)
    assert "left alone: namespace" in cluster.kruise("reconcile -A --once").stderr


def test_a_release_does_not_keep_its_namespace_and_a_new_one_of_that_name_is_served(cluster):
    Running(cluster, cloneset(replicas=2))
    loop = cluster.start_kruise("reconcile")
    cluster.eventually(lambda: "settled" in loop.stdout)
    cluster.kruise("release start web --batches 1,100% --image app=shop:2")
    cluster.eventually(lambda: cluster.get(BATCH_RELEASES, "web")["metadata"].get("finalizers"))
    loop.kill()
    cluster.delete(NAMESPACES, cluster.namespace)
    cluster.eventually(lambda: not cluster.get(LEASES, OWN_LEASE))

    loop = cluster.start_kruise("reconcile")
    cluster.eventually(lambda: not cluster.get(NAMESPACES, cluster.namespace))

    cluster.client.create(NAMESPACES, None, {"metadata": {"name": cluster.namespace}})
    web = Running(cluster, cloneset(replicas=1))
    cluster.eventually(web.pods)
