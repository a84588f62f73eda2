"""`preflight` forecasts, and then the API server has the word.

Both checks look at the whole cluster, and one test deletes the CRDs, so these have a sandbox of their own.
"""

import json
import shlex

import pytest

from kubectl_kruise.model.disruption_budget import DisruptionBudget
from kubectl_kruise.model.resources import PODS, PVCS
from kubectl_kruise.sandbox.control_plane import Sandbox
from tests.support.builders import disruption_budget, pod, service
from tests.support.crds import InstalledCrds
from tests.support.daemonsets import NATIVE, daemonset
from tests.support.manifests import cloneset
from tests.support.statefulsets import retention, statefulset
from tests.support.watching import is_ready


@pytest.fixture(scope="module")
def sandbox(programs, tmp_path_factory):
    controllers = "daemonset", "disruption"
    with Sandbox(tmp_path_factory.mktemp("sandbox"), controllers=controllers, crds=True) as running:
        yield running


@pytest.fixture(scope="module")
def installed_crds(sandbox):
    return InstalledCrds(sandbox.client())


def checked(cluster, line, **options):
    result = cluster.kruise(f"preflight {line} -o json", check=False, **options)
    assert result.stdout, result.stderr
    document = json.loads(result.stdout)
    del document["time"]
    return result.returncode, document


def checked_from_dump(cluster, line, scope="-A"):
    return checked(cluster, f"{line} -f -", input=cluster.kruise(f"dump {scope} -o json").stdout)


def codes(document):
    return sorted(finding["code"] for finding in document["findings"])


def wait_for_budgets(cluster, **healthy):
    def counts():
        budgets = map(DisruptionBudget, cluster.list(DisruptionBudget.resource))
        return {each.name: each.count("currentHealthy") for each in budgets if each.is_observed}

    cluster.eventually(lambda: counts() == healthy)


def test_the_pods_that_a_drain_is_refused_were_named_from_the_cluster_and_from_a_dump(cluster):
    node = cluster.add_node(labels={"pool": "old"})
    template = {"nodeSelector": {"pool": "old"}}
    for name in ("held", "twice", "free"):
        manifest = cloneset(name, replicas=1)
        manifest["spec"]["template"]["spec"] |= template
        cluster.create(manifest)
    cluster.create(daemonset("native", version=NATIVE, pod=template))
    tool = pod("tool")
    cluster.create(tool | {"spec": tool["spec"] | {"nodeName": node, "volumes": [{"name": "tmp", "emptyDir": {}}]}})
    cluster.create(service("free"))
    cluster.start_kruise("reconcile")
    cluster.eventually(lambda: sum(map(is_ready, cluster.list(PODS))) == 5)
    # Only now, since Kubernetes tells just one of a pod's budgets when it becomes ready.
    cluster.create(disruption_budget("held", minAvailable=1))
    cluster.create(disruption_budget("twice", maxUnavailable=1))
    cluster.create(disruption_budget("twice", maxUnavailable=1) | {"metadata": {"name": "again"}})
    wait_for_budgets(cluster, held=1, twice=1, again=1)
    cluster.add_node(labels={"pool": "old"})
    cluster.eventually(lambda: sum(map(is_ready, cluster.list(PODS))) == 6)
    assert "drain-blocked" not in cluster.kruise("status").stdout

    status, forecast = checked(cluster, f"drain {node}")
    assert (status, forecast["unknown"]) == (2, [])
    assert codes(forecast) == [
        *("drain-blocked", "drain-blocked", "drain-deletes-pods"),
        *("drain-deletes-scratch-data", "drain-empties-service"),
    ]
    assert checked_from_dump(cluster, f"drain {node}") == (status, forecast)

    for flag in forecast["drainFlags"]:
        others = (each for each in forecast["drainFlags"] if each != flag)
        assert flag in cluster.kubectl("drain", node, "--dry-run=client", *others, check=False).stderr
    drain = cluster.start_kubectl("drain", node, *forecast["drainFlags"])
    refused = {each["name"] for each in forecast["pods"] if each["eviction"] == "refused"}
    staying = {each["name"] for each in forecast["pods"] if each["eviction"] in ("refused", "skipped")}

    def on_node():
        return {each["metadata"]["name"] for each in cluster.list(PODS) if each["spec"].get("nodeName") == node}

    cluster.eventually(lambda: on_node() == staying and "disruption budget" in drain.stderr)
    assert len(refused) == 2
    for name in refused:
        assert f"evicting pod {cluster.namespace}/{name}" in drain.stdout

    dump = cluster.kruise("dump held").stdout
    for screen in (cluster.kruise("status held"), cluster.kruise("status -f -", input=dump)):
        assert "PodDisruptionBudget held" in screen.stdout
        assert f"kubectl kruise preflight drain {node}" in screen.stdout
    cluster.kubectl("delete pdb held")
    cluster.eventually(lambda: len(on_node()) == len(staying) - 1)
    assert "This pod has more than one PodDisruptionBudget" in (drain.wait() and drain.stderr)


def test_narrow_rights_and_partial_dumps_give_no_pass(cluster):
    node = cluster.add_node()
    assert checked(cluster, f"drain {node}")[0] == 0
    rules = [{"apiGroups": ["", "policy", "apps.kruise.io"], "resources": ["*"], "verbs": ["get", "list"]}]
    tenant = cluster.user(rules, namespaced=True)

    for status, document in (
        checked(cluster, f"drain {node}", kubeconfig=tenant),
        checked(cluster, "uninstall", kubeconfig=tenant),
        checked_from_dump(cluster, f"drain {node}", scope=""),
    ):
        assert (status, document["verdict"]) == (2, "Unknown")
        assert "pods" in [each["resource"] for each in document["unknown"] if each["mayHideError"]]
    assert checked(cluster, f"drain {node} --allow-unknown", kubeconfig=tenant)[0] == 0

    tool = pod("tool")
    cluster.create(tool | {"spec": tool["spec"] | {"nodeName": node}})
    status, document = checked(cluster, f"drain {node} --allow-unknown", kubeconfig=tenant)
    assert (status, codes(document)) == (2, ["drain-deletes-pods"])
    misspelt = cluster.kruise("preflight drain nodee", check=False)
    assert (misspelt.returncode, misspelt.stdout) == (1, "")


def test_deleting_the_crds_deletes_what_was_forecast_and_nothing_else(cluster):
    cluster.create(cloneset("web", replicas=2, pvcs=True))
    cluster.create(cloneset("spared", replicas=1, pvcs=True))
    cluster.create(statefulset("db", replicas=1, pvcs=True))
    cluster.create(statefulset("cache", replicas=1, pvcs=True, **retention(deleted="Delete")))
    cluster.create(daemonset(pod={"nodeSelector": {"kubernetes.io/hostname": "node-1"}}))
    cluster.create(pod("tool"))
    cluster.kruise("reconcile --until-settled --feature-gates StatefulSetAutoDeletePVC=true")

    def present():
        found = ((each.kind, item) for each in (PODS, PVCS) for item in cluster.list(each))
        return {(kind, item["metadata"]["name"]) for kind, item in found}

    status, forecast = checked(cluster, "uninstall")
    assert (status, forecast["unknown"]) == (2, [])
    assert checked_from_dump(cluster, "uninstall") == (status, forecast)
    [advice] = [each for each in forecast["findings"] if "cloneset/spared" in each["objects"] and each["commands"]]
    cluster.kubectl(shlex.split(advice["commands"][0]["command"])[1:])

    _, forecast = checked(cluster, "uninstall")
    doomed = {(each["kind"], each["name"]) for each in forecast["deleted"] if not each["group"]}
    spared = present() - doomed
    assert (len(doomed), len(spared)) == (8, 4)
    assert [each["name"] for each in forecast["keptClaims"]] == ["data-db-0"]

    cluster.remove_crds()
    cluster.eventually(lambda: present() == spared)
    assert not any("deletionTimestamp" in item["metadata"] for each in (PODS, PVCS) for item in cluster.list(each))
    status, after = checked(cluster, "uninstall")
    assert (status, after["deleted"]) == (0, [])
