"""What a forecast, a history and an edit ask of the server: little, once, and side by side."""

import json
import threading
from collections import Counter

from kubectl_kruise.common.patches import patched
from kubectl_kruise.model.resources import PVCS
from tests.support.bare_objects import pod
from tests.support.manifests import cloneset, new_image
from tests.support.proxy import Pass
from tests.support.statefulsets import statefulset
from tests.support.upstream import give_lease_to_manager

WEB = cloneset(replicas=2, pvcs=True, updateStrategy={"type": "InPlaceIfPossible"})


def plan(cluster, *manifests, **options):
    listing = json.dumps({"apiVersion": "v1", "kind": "List", "items": manifests})
    return json.loads(cluster.kruise("plan -f - -o json", input=listing, **options).stdout)["workloads"]


def together(*groups):
    """A rule that answers none of a group's requests until that many are waiting. If they never are, the test fails."""
    barriers = [(matches, threading.Barrier(count, timeout=60)) for count, matches in groups]
    return lambda request: next((Pass(before=barrier.wait) for matches, barrier in barriers if matches(request)), None)


def lists(*plurals):
    return lambda request: request.path.rpartition("/")[2] in plurals


def test_a_change_that_deletes_no_pvc_reads_no_other_pod_and_nothing_twice(cluster, proxy):
    cluster.create(WEB)
    cluster.kruise("reconcile --until-settled")
    (cluster.directory / "web.json").write_text(json.dumps(patched(WEB, new_image("shop:3"))))
    forecast = "pods", "controllerrevisions", "persistentvolumeclaims", "nodes", "deployments"
    for line, at_once in (
        ("history web", ()),
        ("plan -f web.json", forecast[:4]),
        ("rollout pause cloneset/web", forecast),
        ("set image cloneset/web app=shop:2", forecast),
    ):
        proxy.requests.clear()
        proxy.rule = together((len(at_once), lists(*at_once))) if at_once else lambda request: None
        assert "PVC" not in cluster.kruise(line, kubeconfig=proxy.kubeconfig).stderr
        members = [*filter(lists("pods", "controllerrevisions"), proxy.requests)]
        assert members, line
        assert all(each.query.get("labelSelector") for each in members), line
        reads = Counter((each.path, str(each.query)) for each in proxy.requests if "/namespaces/" in each.path)
        assert [path for (path, _), count in reads.items() if count > 1 and not path.endswith("/web")] == [], line


def test_dry_runs_and_namespaces_go_side_by_side(cluster, proxy):
    namespaces = cluster.namespace, cluster.add_namespace()
    manifests = [patched(cloneset(name), {"metadata": {"namespace": each}}) for each in namespaces for name in "ab"]
    proxy.rule = together((4, lambda request: request.is_write), (2, lists("pods")))

    planned = plan(cluster, *manifests, kubeconfig=proxy.kubeconfig)

    assert [(each["namespace"], each["name"]) for each in planned] == [(each, x) for each in namespaces for x in "ab"]
    assert [each.query["labelSelector"] for each in filter(lists("pods"), proxy.requests)] == ["app in (a,b)"] * 2
    assert len([*filter(lists("nodes"), proxy.requests)]) == 1


def test_a_pod_outside_the_selector_keeps_the_pvc_that_it_mounts_unless_kruise_manager_acts(cluster, proxy):
    cluster.create(WEB)
    cluster.kruise("reconcile --until-settled")
    shared, other = (each["metadata"]["name"] for each in cluster.list(PVCS))
    cluster.create(pod("backup", volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": shared}}]))

    [planned] = plan(cluster, patched(WEB, {"spec": {"replicas": 0}}))
    warned = cluster.kruise("scale cloneset/web --replicas 0 --dry-run=client").stderr

    assert planned["claimsDeleted"] == [other]
    assert f"deletes 1 PVC: {other}" in warned

    give_lease_to_manager(cluster)
    [planned] = plan(cluster, patched(WEB, {"spec": {"replicas": 0}}), kubeconfig=proxy.kubeconfig)
    warned = cluster.kruise("scale cloneset/web --replicas 0 --dry-run=client", kubeconfig=proxy.kubeconfig).stderr

    assert planned["claimsDeleted"] == [shared, other]
    assert "deletes 2 PVCs" in warned
    assert [each.query["labelSelector"] for each in filter(lists("pods"), proxy.requests)] == ["app=web"] * 2


def test_a_pod_outside_the_selector_holds_its_name(cluster):
    cluster.create(pod("db-1"))

    [planned] = plan(cluster, statefulset(replicas=2))

    assert planned["added"] == 1
    assert "pod db-1 is not its own" in str(planned["waits"])
