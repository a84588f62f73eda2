"""A manager whose pods are Ready, and whose Lease has expired."""

import json

from kubectl_kruise.model.resources import DEPLOYMENTS
from tests.support.manifests import cloneset, template
from tests.support.upstream import give_lease_to_manager
from tests.support.watching import Running

NAME = "kruise-controller-manager"


def test_status_and_reconcile_agree_and_the_printed_command_is_a_way_out(cluster):
    def ready_pods():
        return cluster.get(DEPLOYMENTS, NAME)["status"].get("readyReplicas")

    def findings():
        return json.loads(cluster.kruise("status -o json").stdout)["findings"]

    web = Running(cluster, cloneset(replicas=1))
    web.settle()
    spec = {"selector": {"matchLabels": {"app": "manager"}}, "template": template("manager", "kruise-manager:v1.9.0")}
    spec["template"]["spec"]["containers"][0]["args"] = ["--leader-election-namespace=kruise-system"]
    cluster.create({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": NAME}, "spec": spec})
    cluster.eventually(ready_pods)
    give_lease_to_manager(cluster, renewed_ago=600, duration=15)
    assert [each["code"] for each in findings()] == ["manager-down"]

    web.edit({"spec": {"replicas": 2}})
    said, refusal = cluster.kruise("status --check", check=False), cluster.kruise("reconcile --once", check=False)

    assert (said.returncode, "looks hung" in said.stdout, "kruise reconcile" in said.stdout) == (2, True, False)
    assert (refusal.returncode, "looks hung" in refusal.stderr, "scale it to 0" in refusal.stderr) == (1, True, True)
    [stop] = (line.strip().removeprefix("kubectl ") for line in said.stdout.splitlines() if "--replicas=0" in line)
    cluster.kubectl(stop)
    cluster.eventually(lambda: not ready_pods())
    assert "kubectl kruise reconcile" in findings()[0]["remedy"]
    web.settle()
    assert len(web.pods()) == 2
    assert "Expected resource version" in cluster.kubectl(stop, check=False).stderr
