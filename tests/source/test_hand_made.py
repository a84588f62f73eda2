"""Files that a person, `kubectl neat` or Argo CD has saved."""

import json

import pytest

from kubectl_kruise.cli.main import run
from kubectl_kruise.model.manager import NEWEST_VERSION
from kubectl_kruise.model.template import with_webhook_defaults
from tests.support.dumps import first, plain_list, sample, saved
from tests.support.manifests import cloneset, new_image
from tests.support.world import World

SERVER_FIELDS = ("uid", "generation", "resourceVersion", "creationTimestamp", "managedFields", "ownerReferences")
ALL = ("CloneSet", "Pod", "ControllerRevision", "PersistentVolumeClaim")


def cut(item, *fields):
    for field in fields:
        item.pop(field, None)
        item["metadata"].pop(field, None)
    return item


def listed(world, *kinds):
    return plain_list(each for each in world.snapshot if each.resource.kind in kinds)


@pytest.fixture
def status(tmp_path, capsys):
    def status(document, *flags):
        path = saved(tmp_path, document)
        assert run(["status", "-f", path, "--stuck-after=0s", *flags]) == 0
        text = capsys.readouterr().out
        assert run(["status", "-f", path, "--stuck-after=0s", "-o", "json", *flags]) == 0
        return text, json.loads(capsys.readouterr().out)["workloads"][-1]

    return status


@pytest.mark.parametrize("lacks", [("uid",), SERVER_FIELDS, (*SERVER_FIELDS, "namespace")])
def test_with_no_pods_the_counts_are_the_controllers_and_say_so(status, lacks):
    web = cut(first(listed(World.running(cloneset(pvcs=True)), "CloneSet"), "CloneSet"), *lacks)
    web["status"]["availableReplicas"] = 2
    text, found = status(web)
    assert ": 2 of 3 pods available, 3 updated, as its controller last reported" in text
    assert (found["verdict"], found["replicas"], found["findings"]) == ("Unknown", None, [])
    assert found["reportedReplicas"] == {"desired": 3, "current": 3, "available": 2, "updated": 3}


@pytest.mark.parametrize("lacks", [("status",), (*SERVER_FIELDS, "status", "namespace")])
def test_with_no_status_either_nothing_is_counted(status, lacks):
    _, found = status(cut(first(listed(World.running(cloneset()), "CloneSet"), "CloneSet"), *lacks))
    assert (found["verdict"], found["replicas"], found["reportedReplicas"]) == ("Unknown", None, None)
    assert found["findings"] == []


def test_a_bare_manifest_is_checked_and_goes_in_the_namespace_that_is_given(status):
    manifest = cut(cloneset(updateStrategy={"type": "Sideways"}), "namespace")
    assert status(manifest)[1]["namespace"] == "default"
    _, found = status(manifest, "-n", "shop")
    assert (found["namespace"], found["verdict"]) == ("shop", "Invalid")


@pytest.mark.parametrize("kinds", [ALL, ALL[:2]])
@pytest.mark.parametrize("lacks", [("uid",), SERVER_FIELDS, ("status",), (*SERVER_FIELDS, "status", "namespace")])
def test_a_workload_finds_its_pods_whatever_it_lacks(status, kinds, lacks):
    document = listed(World.running(cloneset(pvcs=True)), *kinds)
    _, whole = status(document)
    cut(first(document, "CloneSet"), *lacks)
    _, found = status(document)
    for key in ("namespace", "verdict", "replicas", "reportedReplicas", "findings", "pods", "claims", "notices"):
        assert found[key] == whole[key], key


def test_a_dump_reads_the_same_without_any_uid(status):
    document = sample()
    _, whole = status(document)
    for item in document["items"]:
        cut(item, "uid")
        for reference in item["metadata"].get("ownerReferences", ()):
            del reference["uid"]
    found = status(document)[1]
    assert "made up" not in json.dumps(found)
    # A command can no longer be tied to a UID.
    for finding in (*found["findings"], *whole["findings"]):
        del finding["commands"], finding["remedy"]
    assert found == whole


def test_pods_that_lost_their_owner_with_their_uid_are_found_by_the_selector(status):
    document = listed(World.running(cloneset()), *ALL)
    for item in document["items"]:
        cut(item, *SERVER_FIELDS, "namespace")
    assert status(document)[1]["verdict"] == "Healthy"


def test_pods_without_a_status_are_not_taken_for_broken(status):
    document = listed(World.running(cloneset(pvcs=True)), *ALL)
    for item in document["items"]:
        cut(item, *SERVER_FIELDS, "status")
    text, found = status(document)
    assert (found["verdict"], found["findings"]) == ("Unknown", [])
    assert "without their status" in text


@pytest.mark.parametrize("kinds", [("Pod",), ("Pod", "ControllerRevision")])
def test_a_manifest_without_the_webhooks_defaults_shows_no_rollout(status, kinds):
    manifest = cloneset()
    stored = cloneset(template=with_webhook_defaults(manifest["spec"]["template"], NEWEST_VERSION))
    document = listed(World.running(stored), *kinds)
    document["items"].append(manifest)
    assert status(document)[1]["replicas"]["updated"] == 3


@pytest.mark.parametrize(("kinds", "verdict"), [(ALL, "Progressing"), (ALL[:2], "Unknown")])
def test_only_the_revisions_can_show_that_the_template_is_new(status, kinds, verdict):
    world = World.running(cloneset())
    world.edit(**new_image("shop:2")["spec"])
    document = listed(world, *kinds)
    cut(first(document, "CloneSet"), *SERVER_FIELDS, "status")
    assert status(document)[1]["verdict"] == verdict


def test_the_pods_of_one_workload_say_nothing_of_anothers(status):
    document = listed(World.running(cloneset()), *ALL)
    document["items"].append(cut(cloneset("worker"), "namespace"))
    assert status(document)[1]["verdict"] == "Unknown"
    assert status(document, "web")[1]["verdict"] == "Healthy"


@pytest.mark.parametrize("kinds", [ALL, ALL[:1]])
def test_a_gate_does_not_take_a_workload_with_no_namespace_for_another(tmp_path, kinds):
    document = listed(World.running(cloneset(pvcs=True)), *kinds)
    for item in document["items"]:
        cut(item, "uid", "namespace")
    smaller = saved(tmp_path, cloneset(pvcs=True, replicas=1), "web.json")
    assert run(["plan", "-f", smaller, "-n", "shop", "--state", saved(tmp_path, document), "--fail-on=data-loss"]) != 0
