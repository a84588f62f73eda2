import json

import pytest

from kubectl_kruise.model.resources import ADVANCED_DAEMONSETS, EVENTS, NATIVE_DAEMONSETS, NODES, REVISIONS
from tests.support.daemonsets import IN_PLACE, NATIVE, daemonset, duplicate_of, taint
from tests.support.manifests import new_image
from tests.support.watching import Running, is_ready, names, uids


def advanced(cluster, **fields):
    version = cluster.stored(ADVANCED_DAEMONSETS).api_version
    return Running(cluster, daemonset(version=version, **fields), ADVANCED_DAEMONSETS)


def layout(agent):
    return sorted(
        (pod["spec"].get("nodeName", ""), pod["spec"]["containers"][0]["image"], is_ready(pod)) for pod in agent.pods()
    )


def everywhere(image, *more_nodes):
    return sorted((name, image, True) for name in ("node-1", "node-2", "node-3", *more_nodes))


@pytest.mark.parametrize(
    ("cluster", "rolling", "pods_when_stuck"),
    [("ours", {"maxSurge": 1}, 5), ("kruise-1.6.2", {"maxUnavailable": 1}, 4), ("kruise-1.9.0", {"maxSurge": 1}, 5)],
    indirect=["cluster"],
)
def test_a_rollout_keeps_its_budget_while_nodes_come_and_go(cluster, rolling, pods_when_stuck):
    agent = advanced(cluster, rolling=rolling)
    cluster.start_kruise("reconcile")
    cluster.eventually(lambda: layout(agent) == everywhere("shop:1"))
    cluster.add_node("node-8")
    cluster.eventually(lambda: layout(agent) == everywhere("shop:1", "node-8"))

    agent.edit(new_image("shop:never-ready"))
    cluster.eventually(lambda: ("node-8", "shop:never-ready", False) in layout(agent))
    assert (len(agent.pods()), agent.ready_images()) == (pods_when_stuck, {"shop:1": pods_when_stuck - 1})

    agent.edit(new_image("shop:2"))
    cluster.patch(NODES, "node-8", taint("NoExecute"))
    cluster.add_node("node-9")
    cluster.eventually(lambda: layout(agent) == everywhere("shop:2", "node-9"))
    cluster.delete(NODES, "node-9")
    counts = ("desiredNumberScheduled", "updatedNumberScheduled", "numberAvailable", "numberMisscheduled")
    cluster.eventually(lambda: [agent.read()["status"].get(each) for each in counts] == [3, 3, 3, 0])
    cluster.eventually(lambda: {"SuccessfulCreate", "SuccessfulDelete"} <= {e["reason"] for e in cluster.list(EVENTS)})


def test_an_in_place_update_and_a_merged_duplicate_replace_no_pod(cluster):
    agent = advanced(cluster, rolling=IN_PLACE)
    agent.settle()
    before = uids(agent.pods())
    agent.edit(new_image("shop:2"))
    agent.settle()
    updated = [pod["status"]["containerStatuses"] for pod in agent.pods()]

    old, duplicate = agent.revisions()
    cluster.create(duplicate_of(duplicate, "theirs", 3))
    agent.settle()

    assert names(agent.revisions()) == sorted([old["metadata"]["name"], "agent-theirs"])
    assert {pod["metadata"]["labels"]["controller-revision-hash"] for pod in agent.pods()} == {"theirs"}
    assert (uids(agent.pods()), layout(agent)) == (before, everywhere("shop:2"))
    assert [pod["status"]["containerStatuses"] for pod in agent.pods()] == updated


def test_a_dump_holds_every_node_and_one_without_nodes_plans_no_write(cluster):
    agent = advanced(cluster, pod={"nodeSelector": {"kubernetes.io/hostname": "node-1"}})
    agent.settle()
    agent.edit({"spec": {"template": {"spec": {"nodeSelector": {"kubernetes.io/hostname": "node-2"}}}}})

    def pod_writes(dump):
        plan = json.loads(cluster.kruise("reconcile --dry-run -o json -f -", input=dump).stdout)
        return sorted(action["verb"] for action in plan["actions"] if action["kind"] == "Pod")

    assert pod_writes(cluster.kruise("dump ads/agent").stdout) == ["create", "delete"]
    assert pod_writes(cluster.kubectl("get", "ads,pods,controllerrevisions", "-o", "json").stdout) == []


def test_a_native_daemonset_is_shown_and_truncated_but_never_reconciled(cluster):
    agent = Running(cluster, daemonset(version=NATIVE, rolling={"maxUnavailable": "100%"}), NATIVE_DAEMONSETS)
    for image in ("shop:1", "shop:2", "shop:3"):
        agent.edit(new_image(image))
        cluster.eventually(lambda image=image: agent.is_observed() and layout(agent) == everywhere(image))

    [shown] = json.loads(cluster.kruise("status ds/agent --check -o json").stdout)["workloads"]
    assert (sorted(pod["name"] for pod in shown["pods"]), shown["findings"]) == (names(agent.pods()), [])
    assert cluster.kruise("reconcile ds/agent --once", check=False).returncode == 1

    cluster.kruise("history truncate daemonset/agent --keep 1")
    assert sorted(revision["revision"] for revision in cluster.list(REVISIONS)) == [2, 3]
