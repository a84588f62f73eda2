"""One kind that cannot be read, or only in part, hides no other."""

import json

import pytest

from kubectl_kruise.model.resources import ADVANCED_DAEMONSETS, CLONESETS, PODS
from tests.support.conversion import upgrade_crd
from tests.support.daemonsets import daemonset
from tests.support.manifests import cloneset
from tests.support.proxy import Answer

ALPHA, BETA = "apps.kruise.io/v1alpha1", "apps.kruise.io/v1beta1"
CODE = "conversion-webhook-down"
REFUSED = "conversion webhook for apps.kruise.io/v1, Kind=DaemonSet failed: connection refused"


def status(cluster, *words, **options):
    result = cluster.kruise("status", "--check", "-o", "json", *words, check=False, **options)
    document = json.loads(result.stdout)
    codes = [finding["code"] for finding in document["findings"]]
    return result.returncode, [workload["name"] for workload in document["workloads"]], codes


def ready_pods(cluster, app):
    conditions = (each for pod in cluster.list(PODS, f"app={app}") for each in pod["status"].get("conditions", ()))
    return sum((each["type"], each["status"]) == ("Ready", "True") for each in conditions)


@pytest.fixture
def upgraded(cluster, reference):
    """The DaemonSets `a` and `c` were stored by the older release, and `b` by 1.9."""
    cluster.create(cloneset(replicas=1))
    for name in "ac":
        cluster.create(daemonset(name, version=ALPHA) | {"metadata": {"name": name, "labels": {"age": "old"}}})
    cluster.kruise("reconcile --until-settled")
    upgrade_crd(cluster, reference, "kruise-1.9.0", ADVANCED_DAEMONSETS)
    cluster.create(daemonset("b", version=BETA))
    return cluster


@pytest.mark.crds("kruise-1.6.2")
def test_objects_in_both_stored_versions_are_read_while_the_conversion_webhook_is_down(upgraded):
    cluster, everything = upgraded, (2, ["web", "a", "b", "c"], [CODE])
    assert "conversion webhook" in cluster.kubectl("get", ADVANCED_DAEMONSETS.full_name, check=False).stderr

    assert status(cluster) == everything
    assert status(cluster, "-l", "age=old") == (2, ["a", "c"], [CODE])
    assert status(cluster, "ads/c") == (2, ["c"], [CODE])
    assert status(cluster, "web") == (0, ["web"], [])
    assert status(cluster, "-f", "-", input=cluster.kruise("dump").stdout) == everything
    assert [line.split()[0] for line in cluster.kruise("get ads").stdout.splitlines()[1:]] == ["a", "b", "c"]
    assert "ads/c in namespace" in cluster.kruise("history").stdout
    cluster.kruise("rollout status ads/a --timeout 60s")
    assert "ads/b: would create pod" in cluster.kruise("reconcile --dry-run").stdout

    watching = cluster.start_kruise("status -w")
    cluster.eventually(lambda: CODE in watching.stdout)
    cluster.create(daemonset("d", version=BETA))
    cluster.eventually(lambda: "ads/d" in watching.stdout)
    assert "unknown" not in watching.stdout


@pytest.mark.crds("kruise-1.6.2")
def test_reconcile_does_all_but_the_writes_that_need_conversion_and_says_so(upgraded):
    cluster = upgraded
    cluster.kruise("reconcile --until-settled")
    assert ready_pods(cluster, "b") == 3

    cluster.add_node()
    result = cluster.kruise("reconcile --until-settled --timeout 100s", check=False)
    assert (result.returncode, ready_pods(cluster, "a"), ready_pods(cluster, "b")) == (1, 4, 4)
    assert f"kubectl kruise explain {CODE}" in result.stderr
    assert "cannot patch daemonset/a" in result.stderr
    assert "not settled after" not in result.stderr
    assert cluster.kruise("reconcile --once", check=False).returncode == 1

    loop = cluster.start_kruise("reconcile")
    cluster.eventually(lambda: "conversion webhook" in loop.stdout + loop.stderr)
    cluster.create(daemonset("d", version=BETA))
    cluster.eventually(lambda: ready_pods(cluster, "d") == 4)


@pytest.mark.crds("kruise-1.9.0")
def test_a_cloneset_keeps_its_pods_after_its_storage_version_has_moved(cluster, reference):
    cluster.create(cloneset(replicas=2))
    upgrade_crd(cluster, reference, "kruise-next", CLONESETS)
    assert cluster.kruise("reconcile web --until-settled", check=False).returncode == 1
    assert ready_pods(cluster, "web") == 2


@pytest.mark.parametrize(
    ("path", "answer", "checked", "codes"),
    [
        ("/daemonsets", Answer(500, REFUSED), 2, [CODE]),
        ("/daemonsets", Answer(403, "daemonsets is forbidden"), 0, []),
        ("/apis/rollouts.kruise.io", Answer(503), 1, []),
    ],
    ids=["conversion", "forbidden", "discovery"],
)
def test_a_kind_that_fails_hides_no_other_and_fails_reconcile(cluster, proxy, path, answer, checked, codes):
    cluster.create(cloneset(replicas=1))
    proxy.rule = lambda request: answer if path in request.path else None

    def run(line):
        return cluster.kruise(line, kubeconfig=proxy.kubeconfig, check=False)

    preview = run("reconcile --dry-run")
    assert (preview.returncode, "would create pod" in preview.stdout) == (1, True)
    settling = run("reconcile --until-settled")
    assert (settling.returncode, ready_pods(cluster, "web")) == (1, 1)
    assert answer.message in settling.stderr
    assert run("reconcile --once").returncode == 1
    assert run("reconcile web --once").returncode == 0

    assert status(cluster, kubeconfig=proxy.kubeconfig) == (checked, ["web"], codes)
    assert status(cluster, "-f", "-", input=run("dump").stdout) == (checked, ["web"], codes)
    assert "web" in run("get all").stdout
    assert "cloneset/web" in run("history").stdout
    watching = cluster.start_kruise("status -w", kubeconfig=proxy.kubeconfig)
    cluster.eventually(lambda: "cloneset/web" in watching.stdout and answer.message in watching.stdout)


def test_the_loop_takes_up_a_kind_once_it_can_be_looked_up(cluster, proxy):
    cluster.create(cloneset(replicas=1))
    proxy.rule = lambda request: Answer(503) if request.path.startswith("/apis/rollouts.kruise.io") else None
    cluster.start_kruise("reconcile", kubeconfig=proxy.kubeconfig)
    cluster.eventually(lambda: ready_pods(cluster, "web"))
    proxy.rule = lambda request: None
    cluster.eventually(lambda: any(each.is_watch and "batchreleases" in each.path for each in proxy.requests))


def test_a_failing_deployment_list_stops_only_the_commands_that_write(cluster, proxy):
    cluster.create(cloneset(replicas=1))
    proxy.rule = lambda request: Answer(500) if "/deployments" in request.path else None
    result = cluster.kruise("status", kubeconfig=proxy.kubeconfig)
    assert ("cloneset/web" in result.stdout, "version is unknown" in result.stderr) == (True, True)
    assert cluster.kruise("reconcile --once", kubeconfig=proxy.kubeconfig, check=False).returncode == 1


def test_what_only_one_kind_needs_stops_only_that_kind(cluster, proxy):
    cluster.create(cloneset(replicas=1))
    cluster.create(daemonset())
    proxy.rule = lambda request: Answer(403, "nodes is forbidden") if request.path.endswith("/nodes") else None
    preview = cluster.kruise("reconcile --dry-run", kubeconfig=proxy.kubeconfig, check=False)
    assert (preview.returncode, "cloneset/web: would create pod" in preview.stdout) == (1, True)
    assert "ads/agent: would" not in preview.stdout
