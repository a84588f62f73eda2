"""`history truncate` on a real API server. No controller runs, so each test states who needs which revision."""

import json

import pytest

from kubectl_kruise.cli.main import run
from kubectl_kruise.everyday.truncation import Truncation
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.model.manager import NEWEST_VERSION
from kubectl_kruise.model.resources import CLONESETS, PODS, REVISIONS
from tests.support import bare_objects
from tests.support.manifests import cloneset, new_image, template
from tests.support.proxy import Answer, DropReply, Pass, nth
from tests.support.world import World

every_crd = pytest.mark.parametrize("cluster", ["ours", "kruise-1.9.0", "kruise-next"], indirect=True)


def with_history(cluster, name="web", *, length=4, current=None, namespace=None, labels=None, **spec):
    """A CloneSet at the last of the revisions `NAME-r1`, `NAME-r2`, ... Returns the reference to it as an owner."""
    manifest = cloneset(name, image=f"shop:{length}", **spec)
    manifest["apiVersion"] = cluster.stored(CLONESETS).api_version
    manifest["metadata"] |= {"namespace": namespace or cluster.namespace, "labels": labels or {}}
    owner = CloneSet(cluster.create(manifest)).owner_reference()
    for number in range(1, length + 1):
        add_revision(cluster, name, number, [owner], namespace)
    status = {
        **dict.fromkeys(
            ("replicas", "readyReplicas", "availableReplicas", "updatedReplicas", "updatedReadyReplicas"), 0
        ),
        "observedGeneration": 1,
        "updateRevision": f"{name}-r{length}",
        "currentRevision": f"{name}-r{current or length}",
    }
    cluster.patch(CLONESETS, name, {"status": status}, subresource="status", namespace=namespace)
    return owner


def add_revision(cluster, name, number, owners, namespace=None):
    metadata = {"name": f"{name}-r{number}", "labels": {"app": name}, "ownerReferences": owners}
    data = {"spec": {"template": {"$patch": "replace", **template(name, f"shop:{number}")}}}
    body = {"metadata": metadata, "revision": number, "data": data}
    cluster.client.create(REVISIONS, namespace or cluster.namespace, body)


def add_pod(cluster, name, revision_label, **metadata):
    pod = bare_objects.pod(name)
    pod["metadata"] |= {"labels": {"controller-revision-hash": revision_label}, **metadata}
    cluster.create(pod)


def left(cluster, name="web", namespace=None):
    return sorted(each["revision"] for each in cluster.list(REVISIONS, f"app={name}", namespace=namespace))


@pytest.fixture
def truncate(capsys):
    def truncate(line, *, status=0, kubeconfig=None):
        flags = [f"--kubeconfig={kubeconfig}"] if kubeconfig else []
        found = run(["history", "truncate", *line.split(), *flags])
        output = capsys.readouterr()
        assert found == status, output
        return output

    return truncate


def is_delete(request):
    return request.method == "DELETE"


def test_the_oldest_go_first_and_each_is_named(cluster):
    with_history(cluster, length=5, revisionHistoryLimit=3)

    assert cluster.kruise("history truncate web").stdout == (
        f"cloneset/web in {cluster.namespace}: deleted controllerrevision/web-r1 "
        "(revision 1 is unused and beyond the 3 to keep)\n"
    )
    cluster.kruise("history truncate web --keep 1")
    assert left(cluster) == [4, 5]
    assert "nothing to delete" in cluster.kruise("history truncate web --keep 1").stderr


def test_a_dry_run_writes_nothing(cluster, truncate, proxy):
    with_history(cluster)
    document = json.loads(truncate("--keep 1 --dry-run -o json", kubeconfig=proxy.kubeconfig).out)
    assert [(each["verb"], each["name"]) for each in document["actions"]] == [
        ("delete", "web-r1"),
        ("delete", "web-r2"),
    ]
    assert document["dryRun"] is True
    assert proxy.writes == []


def test_its_only_writes_are_deletes_with_both_preconditions(cluster, truncate, proxy):
    with_history(cluster, length=2)
    metadata = cluster.get(REVISIONS, "web-r1")["metadata"]
    truncate("web --keep 0", kubeconfig=proxy.kubeconfig)
    [write] = proxy.writes
    assert write.json["preconditions"] == {key: metadata[key] for key in ("uid", "resourceVersion")}


def test_a_rollback_to_a_revision_just_before_its_deletion_saves_it(cluster, truncate, proxy):
    with_history(cluster)
    proxy.rule = nth(1, Pass(before=lambda: cluster.patch(REVISIONS, "web-r1", {"revision": 5})), is_delete)
    assert "web-r1 changed meanwhile" in truncate("web --keep 0", status=1, kubeconfig=proxy.kubeconfig).err
    assert left(cluster) == [2, 3, 4, 5]


def test_a_rollback_while_pods_are_listed_is_seen(cluster, truncate, proxy):
    with_history(cluster)
    roll_back = Pass(after=lambda: cluster.patch(CLONESETS, "web", new_image("shop:1")))
    proxy.rule = nth(1, roll_back, lambda request: request.path.endswith("/pods"))
    truncate("web --keep 0", kubeconfig=proxy.kubeconfig)
    assert left(cluster) == [1, 4]


def test_a_pod_made_while_revisions_are_listed_is_seen(cluster, truncate, proxy):
    with_history(cluster)
    make_pod = Pass(after=lambda: add_pod(cluster, "late", "web-r2"))
    proxy.rule = nth(1, make_pod, lambda request: request.path.endswith("/controllerrevisions"))
    truncate("web --keep 0", kubeconfig=proxy.kubeconfig)
    assert left(cluster) == [2, 4]


def test_a_rollback_between_two_deletions_is_seen(cluster, truncate, proxy):
    with_history(cluster)
    proxy.rule = nth(1, Pass(after=lambda: cluster.patch(CLONESETS, "web", new_image("shop:2"))), is_delete)
    assert "web-r2 is kept" in truncate("web --keep 0", status=1, kubeconfig=proxy.kubeconfig).err
    assert left(cluster) == [2, 3, 4]


def test_a_deletion_whose_answer_is_lost_is_looked_up(cluster, truncate, proxy):
    with_history(cluster)
    proxy.rule = nth(1, DropReply(), is_delete)
    assert "deleted controllerrevision/web-r1" in truncate("web --keep 0", kubeconfig=proxy.kubeconfig).out
    assert left(cluster) == [4]


def test_a_refused_deletion_is_not_reported_as_done(cluster, truncate, proxy):
    with_history(cluster)
    proxy.rule = lambda request: Answer(403, "denied by policy") if is_delete(request) else None
    output = truncate("web --keep 0", status=1, kubeconfig=proxy.kubeconfig)
    assert (output.out, "denied by policy" in output.err) == ("", True)


def test_nothing_is_deleted_when_pods_cannot_be_read(cluster, truncate):
    with_history(cluster)
    user = cluster.user([{"apiGroups": ["apps", "apps.kruise.io"], "resources": ["*"], "verbs": ["*"]}])
    [error] = truncate("web --keep 0", status=1, kubeconfig=user).err.splitlines()
    assert "its pods are unknown" in error
    assert left(cluster) == [1, 2, 3, 4]


def test_one_bad_workload_does_not_stop_the_others(cluster, truncate):
    with_history(cluster, "api")
    with_history(cluster, "web")
    cluster.patch(CLONESETS, "api", {"spec": {"template": {"spec": {"hostNetwork": "yes"}}}})
    assert "cannot truncate cloneset/api" in truncate("--keep 0", status=1).err
    assert (left(cluster, "api"), left(cluster, "web")) == ([1, 2, 3, 4], [4])


def test_a_workload_that_is_being_deleted_is_left_alone(cluster, truncate):
    with_history(cluster)
    cluster.patch(CLONESETS, "web", {"metadata": {"finalizers": ["example.com/hold"]}})
    cluster.delete(CLONESETS, "web")
    assert "being deleted" in truncate("web --keep 0", status=1).err
    assert left(cluster) == [1, 2, 3, 4]


def test_labels_choose_workloads_across_namespaces(cluster, truncate):
    other, labels = cluster.add_namespace(), {"team": cluster.namespace}
    with_history(cluster, "api")
    with_history(cluster, "web", labels=labels)
    with_history(cluster, "web", labels=labels, namespace=other)
    truncate(f"-A -l team={cluster.namespace} --keep 0")
    assert (left(cluster, "api"), left(cluster), left(cluster, namespace=other)) == ([1, 2, 3, 4], [4], [4])


def test_a_kind_that_another_controller_runs_must_have_been_observed(monkeypatch):
    class Log(list):
        def failed(self, workload, error):
            self.append(error.message)

    world, log = World.running(cloneset()), Log()
    world.edit(replicas=4)
    monkeypatch.setattr(CloneSet, "is_native", True)
    Truncation(NEWEST_VERSION, 0, log).preview([world.workload], world.snapshot)
    assert log == ["its controller has not seen the latest change"]


@every_crd
def test_every_protection_holds_with_keep_0(cluster, truncate):
    web = with_history(cluster, length=10, current=9)
    api = with_history(cluster, "api", length=1)
    add_pod(cluster, "running", "web-r2", ownerReferences=[web])
    add_pod(cluster, "short-hash", "r3", ownerReferences=[web])
    add_pod(cluster, "released", "web-r4")
    add_pod(cluster, "terminating", "web-r5", ownerReferences=[web], finalizers=["example.com/hold"])
    cluster.delete(PODS, "terminating")
    cluster.patch(CLONESETS, "web", new_image("shop:6"))
    cluster.patch(REVISIONS, "web-r7", {"metadata": {"ownerReferences": [web, api | {"controller": False}]}})
    add_revision(cluster, "web", 11, [api])
    add_revision(cluster, "web", 12, [])

    truncate("web --keep 0")

    assert left(cluster) == [2, 3, 4, 5, 6, 7, 9, 10, 11, 12]
