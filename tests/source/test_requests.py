"""How many requests `status` makes, and which of them wait for others. Far from the cluster, that is its whole cost."""

import re
import threading
from collections import Counter

import pytest

from kubectl_kruise.model.resources import CLONESETS, PODS
from tests.support.manifests import cloneset, new_image
from tests.support.proxy import Answer, Pass


def in_waves(proxy, *waves):
    """Answers no request of a wave until all of them have come, so one that waits for another fails the test."""
    missing, complete = [set(wave) for wave in waves], [threading.Event() for _ in waves]

    def hold(number):
        assert complete[number].wait(60), f"not started with the others: {missing[number]}"

    def rule(request):
        for number, wave in enumerate(missing):
            if pattern := next((each for each in wave if re.search(f"{each}$", request.path)), None):
                wave.remove(pattern)
                if not wave:
                    complete[number].set()
                return Pass(before=lambda number=number: hold(number))
        return None

    proxy.requests.clear()
    proxy.rule = rule
    return missing


def repeated(proxy):
    return [url for url, count in Counter((each.path, str(each.query)) for each in proxy.requests).items() if count > 1]


def stuck(cluster, namespace):
    manifest = cloneset(replicas=1)
    manifest["metadata"]["namespace"] = namespace
    cluster.create(manifest)
    cluster.patch(CLONESETS, "web", new_image("shop:unpullable"), namespace=namespace)
    cluster.kruise(f"reconcile --once -n {namespace}")
    cluster.eventually(lambda: "ImagePullBackOff" in str(cluster.list(PODS, namespace=namespace)))


def test_status_of_a_stuck_workload_reads_in_three_waves_and_nothing_twice(cluster, proxy):
    stuck(cluster, cluster.namespace)
    cluster.kruise("status web", kubeconfig=proxy.kubeconfig)
    installation = ["/deployments", "/daemonsets", "mutating-webhook-configuration", "validating-webhook-configuration"]
    missing = in_waves(
        proxy,
        [
            "^/apis",
            "^/version",
            "/clonesets/web",
            f"/namespaces/{cluster.namespace}",
            "/leases/kubectl-kruise",
            *installation,
        ],
        [
            "/pods",
            "/controllerrevisions",
            "/persistentvolumeclaims",
            "/events",
            "/customresourcedefinitions/clonesets.*",
        ],
        ["/nodes/.*", "/batchreleases"],
    )
    assert "shop:unpullable" in cluster.kruise("status web", kubeconfig=proxy.kubeconfig).stdout
    assert (missing, repeated(proxy)) == ([set()] * 3, [])


@pytest.mark.parametrize("may_list", [True, False])
def test_status_of_all_namespaces_lists_what_it_would_get_for_each(cluster, proxy, may_list):
    namespaces = [cluster.namespace, cluster.add_namespace()]
    for namespace in namespaces:
        stuck(cluster, namespace)
    lists = ("/api/v1/namespaces", "/apis/coordination.k8s.io/v1/leases")
    proxy.rule = lambda request: Answer(403) if request.path in lists and not may_list else None

    shown = cluster.kruise("status -A", kubeconfig=proxy.kubeconfig).stdout
    paths = Counter(each.path for each in proxy.requests)
    gets = [f"{root}/{name}{rest}" for name in namespaces for root, rest in _GETS]
    assert all(name in shown for name in namespaces)
    assert [bool(paths[each]) for each in (*lists, *gets)] == [True, True, *[not may_list] * 4]


_GETS = ("/api/v1/namespaces", ""), ("/apis/coordination.k8s.io/v1/namespaces", "/leases/kubectl-kruise")
