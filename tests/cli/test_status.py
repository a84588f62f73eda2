import json
import os
import pty
import select
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from kubectl_kruise.model.resources import CLONESETS, PODS
from tests.support.evidence import pod_webhook
from tests.support.manifests import cloneset, new_image
from tests.support.proxy import Hang
from tests.support.upstream import give_lease_to_manager

READ = ["get", "list"]
LEAST_RIGHTS = [
    {"apiGroups": ["apps.kruise.io"], "resources": ["clonesets"], "verbs": READ},
    {"apiGroups": [""], "resources": ["pods"], "verbs": READ},
]


def settled(cluster, **spec):
    """The names of the pods of a CloneSet that is up."""
    cluster.create(cloneset(**spec))
    cluster.kruise("reconcile --until-settled")
    return [pod["metadata"]["name"] for pod in cluster.list(PODS)]


def status(cluster, words="", **options):
    return json.loads(cluster.kruise(f"status -o json {words}", **options).stdout)


def findings(document):
    found = [*document["findings"], *(each for workload in document["workloads"] for each in workload["findings"])]
    return {each["code"]: each for each in found}


def hang(cluster, pod):
    cluster.patch(PODS, pod, {"metadata": {"finalizers": ["example.com/backup"]}})
    cluster.delete(PODS, pod, grace_seconds=0)


def test_a_healthy_workload_has_no_findings_and_reads_only_cordoned_nodes_and_events_of_deletions(cluster, proxy):
    pods = settled(cluster, pvcs=True)
    document = status(cluster, "--check --stuck-after 0", kubeconfig=proxy.kubeconfig)

    (web,) = document["workloads"]
    assert (web["kind"], web["namespace"], web["name"]) == ("CloneSet", cluster.namespace, "web")
    assert (web["verdict"], findings(document), document["unknown"]) == ("Healthy", {}, [])
    assert [each["name"] for each in web["pods"]] == pods
    assert [each["name"] for each in web["claims"]] == [f"data-{pod}" for pod in pods]
    assert not any(each.is_write for each in proxy.requests)
    looks = [each.query.get("fieldSelector") for each in proxy.requests if each.path.endswith(("/nodes", "/events"))]
    about_web = f"involvedObject.uid={cluster.get(CLONESETS, 'web')['metadata']['uid']}"
    assert set(looks) == {
        "spec.unschedulable=true",
        f"reason=SuccessfulDelete,{about_web}",
        f"reason=DeletedPVC,{about_web}",
    }
    assert yaml.safe_load(cluster.kruise("status web -o yaml").stdout)["workloads"] == [web]


def test_a_hanging_pod_is_explained_and_the_remedy_works_as_pasted(cluster):
    pod, *_ = settled(cluster, pvcs=True)
    hang(cluster, pod)
    assert findings(status(cluster, "web --check")) == {}

    result = cluster.kruise("status web --check --stuck-after 0 -o json", check=False)
    found = findings(json.loads(result.stdout))
    assert result.returncode == 2
    assert list(found) == ["terminating-finalizer", "pod-name-held"]
    assert found["terminating-finalizer"]["objects"] == [f"pod/{pod}", f"persistentvolumeclaim/data-{pod}"]
    assert "example.com/backup was set by" in found["terminating-finalizer"]["message"]

    (tmp := cluster.directory / "dump.yaml").write_text(cluster.kruise("dump web").stdout)
    assert list(findings(status(cluster, f"-f {tmp} --stuck-after 0"))) == list(found)

    cluster.kubectl(found["terminating-finalizer"]["commands"][0]["command"].removeprefix("kubectl "))
    cluster.kruise("reconcile --until-settled")
    assert findings(status(cluster, "--check --stuck-after 0")) == {}


def test_a_pod_on_a_lost_node_is_blamed_on_the_node(cluster):
    (pod,) = settled(cluster, replicas=1)
    node = cluster.get(PODS, pod)["spec"]["nodeName"]
    cluster.lose_node(node)
    cluster.delete(PODS, pod, grace_seconds=1)

    found = cluster.eventually(lambda: findings(status(cluster, "--stuck-after 0")).get("terminating-node-lost"))
    assert found["objects"] == [f"pod/{pod}", f"node/{node}"]


def test_with_the_least_rights_it_says_what_it_can_and_names_what_it_lacks(cluster):
    pod, *_ = settled(cluster, pvcs=True)
    user = cluster.user(LEAST_RIGHTS, namespaced=True)
    screen = cluster.kruise("status --check", kubeconfig=user).stdout
    assert "Unknown  cloneset/web" in screen
    assert f"you lack 'list' on persistentvolumeclaims in namespace {cluster.namespace}" in screen

    hang(cluster, pod)
    assert list(findings(status(cluster, "--stuck-after 0", kubeconfig=user))) == ["terminating-finalizer"]
    refused = cluster.kruise("status -w", kubeconfig=user, check=False)
    assert refused.returncode == 1
    assert "'watch'" in refused.stderr


def test_a_quota_is_found_by_a_dry_run_and_nothing_is_written(cluster, proxy):
    settled(cluster, replicas=1)
    cluster.kubectl("create quota small --hard=pods=1")
    cluster.patch(CLONESETS, "web", {"spec": {"replicas": 2}})

    found = cluster.eventually(lambda: findings(status(cluster, kubeconfig=proxy.kubeconfig)).get("create-rejected"))
    assert "quota: small" in found["message"]
    writes = [each for each in proxy.requests if each.is_write]
    assert writes
    assert all(each.query.get("dryRun") == "All" for each in writes)


def test_a_dead_webhook_is_found_by_a_dry_run(cluster):
    cluster.create(cloneset())
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        here = {"matchLabels": {"kubernetes.io/metadata.name": cluster.namespace}}
        cluster.create(pod_webhook({"url": f"https://127.0.0.1:{closed.getsockname()[1]}/"}, namespaceSelector=here))
        (finding,) = cluster.eventually(lambda: status(cluster)["findings"])
    assert finding["code"] == "webhook-unreachable"
    assert "mpod.kb.io" in finding["message"]


def test_a_dead_manager_is_a_finding_about_the_cluster(cluster):
    cluster.create(cloneset())
    give_lease_to_manager(cluster, renewed_ago=600, duration=15)
    document = status(cluster)
    assert [each["code"] for each in document["findings"]] == ["manager-down"]
    assert document["workloads"][0]["verdict"] == "Stuck"


def test_evidence_that_never_comes_is_unknown(cluster, proxy):
    settled(cluster, replicas=1)
    proxy.rule = lambda request: Hang() if "mutatingwebhook" in request.path else None
    unknown = status(cluster, kubeconfig=proxy.kubeconfig)["unknown"]
    assert [each["resource"] for each in unknown] == ["mutatingwebhookconfigurations.admissionregistration.k8s.io"]


def test_check_passes_at_a_canary_and_a_relabelled_pod_is_still_found(cluster):
    pod, *_ = settled(cluster, updateStrategy={"partition": 2})
    cluster.patch(PODS, pod, {"metadata": {"labels": {"app": "debug"}}})
    cluster.patch(CLONESETS, "web", new_image("shop:2"))
    cluster.kruise("reconcile --until-settled")
    found = findings(status(cluster, "web --check --stuck-after 0"))
    assert list(found) == ["orphaned-pods", "partition-holds"]
    assert found["orphaned-pods"]["objects"] == [f"pod/{pod}"]


def test_text_from_the_cluster_cannot_drive_the_terminal(cluster):
    cluster.create(cloneset(image="shop\x1b[2J\u202e:1"))
    screen = cluster.kruise("status", env={"PYTHONIOENCODING": "ascii"}).stdout
    assert screen.isascii()
    assert "\x1b" not in screen


def test_an_empty_namespace_is_no_error_but_a_wrong_name_is(cluster):
    result = cluster.kruise("status --check")
    assert (result.stdout, result.stderr) == ("", f"No workloads found in namespace {cluster.namespace}.\n")
    for words, said in (("nope", "not found"), ("nope -w", "not found"), ("-w --check", "cannot be used with")):
        result = cluster.kruise(f"status {words}", check=False)
        assert (result.returncode, result.stdout, said in result.stderr) == (1, "", True)


def test_watching_into_a_pipe_appends_a_line_per_change(cluster):
    settled(cluster, updateStrategy={"partition": 1})
    watching = cluster.start_kruise("status web -w")
    cluster.eventually(lambda: "Healthy, 3 of 3 pods available, 3 updated" in watching.stdout)
    cluster.patch(CLONESETS, "web", new_image("shop:2"))
    cluster.kruise("reconcile --until-settled")
    cluster.eventually(lambda: "Held, 3 of 3 pods available, 2 updated" in watching.stdout)
    cluster.delete(CLONESETS, "web")
    cluster.eventually(lambda: "cloneset/web: gone" in watching.stdout)
    assert "info partition-holds: partition 1 keeps 1 pod" in watching.stdout
    assert "\x1b" not in watching.stdout
    assert " error " not in watching.stdout


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_watching_on_a_terminal_draws_bars_and_restores_it(cluster, ending):
    cluster.create(cloneset())
    ours, theirs = pty.openpty()
    program = Path(sys.executable).with_name("kubectl-kruise")
    environment = {**os.environ, "KUBECONFIG": str(cluster.kubeconfig), "TERM": "xterm", "NO_COLOR": ""}
    process = subprocess.Popen([program, "status", "-w"], stdout=theirs, env=environment)
    seen = bytearray()

    def shows(text):
        while select.select([ours], [], [], 0)[0]:
            seen.extend(os.read(ours, 65536))
        return text in seen

    try:
        cluster.eventually(lambda: shows(b"0/3"))
        process.send_signal(ending)
        cluster.eventually(lambda: shows(b"\x1b[?25h\x1b[?1049l"))
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def test_a_namespace_without_workloads_hides_nothing(cluster):
    pod, *_ = settled(cluster)
    for each in cluster.list(PODS):
        cluster.patch(PODS, each["metadata"]["name"], {"metadata": {"ownerReferences": None}})
    cluster.delete(CLONESETS, "web")
    cluster.create(cloneset("db") | {"apiVersion": "apps/v1", "kind": "StatefulSet"})

    result = cluster.kruise("status --stuck-after 0")
    assert ("outlived" in result.stdout, pod in result.stdout, "statefulset/db" in result.stderr) == (True, True, True)
    (path := cluster.directory / "dump.yaml").write_text(cluster.kruise("dump").stdout)
    assert list(findings(status(cluster, f"-f {path} --stuck-after 0"))) == ["orphaned-pods"]
