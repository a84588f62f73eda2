"""`timeline` on what our own controller and a real API server leave behind."""

import json

import pytest

from kubectl_kruise.model.resources import CLONESETS, EVENTS, PODS, PVCS
from tests.support.manifests import cloneset


def timeline(cluster, arguments, **options):
    document = json.loads(cluster.kruise(f"timeline {arguments} -o json", **options).stdout)
    return document | {"time": None}


@pytest.fixture
def lost(cluster):
    """The names of seven PVCs that went in one scale-in, which is more than get an Event each for their pods."""
    cluster.create(cloneset(replicas=8, pvcs=True))
    cluster.kruise("reconcile --until-settled")
    before = {each["metadata"]["name"] for each in cluster.list(PVCS)}
    cluster.kubectl(
        ["patch", "cloneset/web", "--type=merge", "--field-manager=night-job", "-p", '{"spec":{"replicas":1}}']
    )
    cluster.kruise("reconcile --until-settled")
    cluster.eventually(lambda: len(cluster.list(PVCS)) == len(cluster.list(PODS)) == 1)
    return sorted(before - {each["metadata"]["name"] for each in cluster.list(PVCS)})


def test_each_deleted_pvc_is_told_by_status_the_timeline_and_a_masked_dump(cluster, lost):
    events = [each for each in cluster.list(EVENTS) if each["reason"] == "DeletedPVC"]
    assert sorted(each["related"]["name"] for each in events) == lost
    assert all("its pod was deleted: scale in" in each["message"] for each in events)
    assert f"kubectl kruise timeline cloneset/web -n {cluster.namespace}" in cluster.kruise("status web --check").stdout

    live = timeline(cluster, "web")
    assert sorted(each["name"] for each in live["deletedPVCs"]) == lost
    assert {(each["by"], each["source"], each["change"]) for each in live["deletedPVCs"]} == {
        ("kubectl-kruise", "recorded", "spec.replicas is now 1, last set by field manager night-job")
    }
    assert sum(each["count"] for each in live["entries"] if each["what"].startswith("deleted")) == 7 + 7
    cluster.eventually(
        lambda: timeline(cluster, "web -f -", input=cluster.kruise("dump web").stdout) == timeline(cluster, "web")
    )

    pod = lost[0].removeprefix("data-")
    assert [each["name"] for each in timeline(cluster, f"pod {pod}")["deletedPVCs"]] == lost[:1]

    cluster.delete(CLONESETS, "web")
    gone = timeline(cluster, "web -f -", input=cluster.kruise("dump").stdout)
    assert {each["name"] for each in gone["deletedPVCs"]} >= set(lost)
    assert any(each["what"].startswith("gone") and each["object"] == "cloneset/web" for each in gone["entries"])


def test_narrow_rights_leave_gaps_and_a_wrong_name_is_an_error(cluster):
    cluster.create(cloneset(pvcs=True))
    user = cluster.user(
        [{"apiGroups": ["apps.kruise.io"], "resources": ["clonesets"], "verbs": ["get"]}], namespaced=True
    )
    document = timeline(cluster, "web", kubeconfig=user)
    assert [each["what"] for each in document["entries"]] == ["created"]
    assert all(name in document["gaps"][0] for name in ("events", "pods", "persistentvolumes", "forbidden"))

    result = cluster.kruise("timeline wbe", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith(f'error: "wbe" not found in namespace {cluster.namespace}')
    assert "pod/" in cluster.kruise("__complete timeline po").stdout
