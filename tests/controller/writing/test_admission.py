"""No PVC is created for a pod that admission would refuse."""

import pytest

from kubectl_kruise.model.quota import ResourceQuota
from kubectl_kruise.model.resources import ADVANCED_STATEFULSETS, PODS, PVCS
from tests.support.manifests import DATA_PVC, cloneset
from tests.support.proxy import Answer, FaultProxy
from tests.support.statefulsets import statefulset
from tests.support.watching import Running

TWO_PVCS = [DATA_PVC, DATA_PVC | {"metadata": {"name": "logs"}}]
NO_REUSE = {"scaleStrategy": {"disablePVCReuse": True}}
ALL_BUT_QUOTAS = [
    {"apiGroups": ["apps", "apps.kruise.io", "coordination.k8s.io", "apiextensions.k8s.io"], "resources": ["*"]},
    {"apiGroups": [""], "resources": ["pods", "pods/status", "persistentvolumeclaims", "events"]},
]


def limit(cluster, hard):
    cluster.create({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "small"}, "spec": {"hard": hard}})
    cluster.eventually(
        lambda: len(cluster.get(ResourceQuota.resource, "small").get("status", {}).get("used", ())) == len(hard)
    )


def created(proxy, plural):
    posts = (each for each in proxy.writes if each.method == "POST" and each.path.endswith(plural))
    return [each for each in posts if "dryRun" not in each.query]


def with_cpu(manifest):
    manifest["spec"]["template"]["spec"]["containers"][0]["resources"] = {"requests": {"cpu": "250m"}}
    return manifest


@pytest.mark.parametrize(
    ("manifests", "hard", "fit"),
    [
        ([cloneset(replicas=20, pvcs=True, **NO_REUSE)], {"pods": "0"}, 0),
        ([cloneset(replicas=20, pvcs=True)], {"pods": "6"}, 6),
        ([with_cpu(cloneset(replicas=20, pvcs=True, **NO_REUSE))], {"requests.cpu": "1"}, 4),
        ([statefulset(pvcs=True)], {"pods": "0"}, 0),
        ([statefulset(replicas=20, pvcs=True, parallel=True)], {"count/pods": "3"}, 3),
        ([cloneset(name, replicas=5, pvcs=True) for name in "abcd"], {"pods": "3"}, 3),
    ],
    ids=["full", "some room", "some cpu", "ordered", "parallel", "several workloads"],
)
def test_under_a_quota_only_the_pods_that_fit_get_pvcs(cluster, proxy, manifests, hard, fit):
    limit(cluster, hard)
    for manifest in manifests:
        cluster.create(manifest)

    result = cluster.kruise("reconcile --once", kubeconfig=proxy.kubeconfig, check=False)

    assert result.returncode == 1
    assert "exceeded quota: small" in result.stderr
    assert (len(cluster.list(PODS)), len(created(proxy, "persistentvolumeclaims"))) == (fit, fit)


def test_a_quota_that_may_not_be_read_is_kept_too(cluster, tmp_path):
    limit(cluster, {"pods": "3"})
    cluster.create(cloneset(replicas=20, pvcs=True))
    user = cluster.user([rule | {"verbs": ["*"]} for rule in ALL_BUT_QUOTAS])

    with FaultProxy(user, tmp_path / "proxied") as proxy:
        cluster.kruise("reconcile --once", kubeconfig=proxy.kubeconfig, check=False)

    assert (len(cluster.list(PODS)), len(created(proxy, "persistentvolumeclaims"))) == (3, 3)
    assert {each.status for each in proxy.requests if each.path.endswith("resourcequotas")} == {403}


def test_a_pod_gets_all_of_its_pvcs_or_none(cluster, proxy):
    limit(cluster, {"persistentvolumeclaims": "5"})
    cluster.create(cloneset(replicas=4, volumeClaimTemplates=TWO_PVCS, **NO_REUSE))

    result = cluster.kruise("reconcile --once", kubeconfig=proxy.kubeconfig, check=False)

    assert "exceeded quota: small" in result.stderr
    assert (len(cluster.list(PODS)), len(created(proxy, "persistentvolumeclaims"))) == (2, 4)


def test_a_webhook_that_wants_to_see_the_pvc_does_not_block_the_pod(cluster, proxy):
    def refuse_without_pvc(request):
        if request.method == "POST" and request.path.endswith("/pods") and not cluster.get(PVCS, "data-db-0"):
            return Answer(400, 'admission webhook "disks" denied the request: pvc "data-db-0" not found')
        return None

    db = Running(cluster, statefulset(replicas=1, pvcs=True), ADVANCED_STATEFULSETS)
    proxy.rule = refuse_without_pvc
    cluster.kruise("reconcile --once", kubeconfig=proxy.kubeconfig)
    assert len(db.pods()) == 1
