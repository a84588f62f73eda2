"""kruise-manager watches only the pods whose owner reference has its own API version."""

import json
import subprocess
from dataclasses import replace

import pytest

from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.resources import PODS
from tests.support import plugin
from tests.support.builders import pod
from tests.support.daemonsets import daemonset
from tests.support.evidence import lease, own_lease, report_of
from tests.support.manifests import new_image
from tests.support.upgrades import checked, installed, workload
from tests.support.upgrades import cluster as in_memory


def severities(findings):
    return [each.severity.value for each in findings if each.code == "pods-unnoticed"]


def made_by_1_8():
    return in_memory(workload("ads", "ReCreate", "plain"), installed((1, 8)))


@pytest.mark.parametrize(("release", "expected"), [("1.9.0", ["warning"]), ("1.8.3", []), ("1.7.3", [])])
def test_an_upgrade_warns_of_pods_that_the_new_manager_will_not_watch(release, expected):
    assert severities(checked(made_by_1_8(), release).findings) == expected


@pytest.mark.parametrize(
    ("manager", "leader", "is_edited", "expected"),
    [
        (installed((1, 9)), lease, False, ["info"]),
        (installed((1, 9)), lease, True, ["warning"]),
        (installed((1, 8)), lease, True, []),
        (installed((1, 9)), own_lease, True, []),
        (Manager(), lease, True, []),
    ],
)
def test_status_tells_of_them_only_where_that_manager_is_known_to_lead(manager, leader, is_edited, expected):
    world = made_by_1_8()
    world.context = replace(world.context, manager=manager)
    if is_edited:
        world.edit(new_image("shop:2"))
    world.snapshot.put(leader(world.now))
    assert severities(report_of(world).all_findings) == expected


def test_the_printed_command_corrects_its_own_pods_and_no_other(cluster):
    cluster.create(daemonset())
    cluster.kruise("reconcile --until-settled")
    before = cluster.list(PODS)
    stranger = pod("stranger")
    stranger["metadata"]["labels"] = before[0]["metadata"]["labels"]
    cluster.create(stranger)

    def remedies():
        findings = json.loads(cluster.kruise("preflight upgrade --to 1.8.3 -o json", check=False).stdout)["findings"]
        return [line["command"] for each in findings if each["code"] == "pods-unnoticed" for line in each["commands"]]

    [line] = remedies()
    env = plugin.environment(cluster.sandbox.bin / "kubectl", cluster.kubeconfig, {})
    subprocess.run(line, shell=True, env=env, capture_output=True, timeout=plugin.TIMEOUT)

    assert remedies() == []
    owners = {each["metadata"]["uid"]: each["metadata"].get("ownerReferences") for each in cluster.list(PODS)}
    for each in before:
        [was] = each["metadata"]["ownerReferences"]
        assert owners.pop(each["metadata"]["uid"]) == [was | {"apiVersion": "apps.kruise.io/v1alpha1"}]
    assert [*owners.values()] == [None]
