import json

import pytest

from kubectl_kruise.cli.main import run
from kubectl_kruise.model.resources import EVENTS, PODS, Resource
from tests.support.manifests import cloneset
from tests.support.watching import Running, names

QUOTAS = Resource("", "v1", "resourcequotas", "ResourceQuota")


def error_of(result):
    assert result.returncode == 1
    [line] = [line for line in result.stderr.splitlines() if line.startswith("error: ")]
    return line


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("--once --until-settled", "cannot be combined"),
        ("-f dump.yaml", "-f needs --dry-run"),
        ("--once --timeout 1m", "--timeout needs --until-settled"),
        ("--listen http", "write it like 8080"),
        ("-o json", "-o json needs --once"),
        ("--once --kruise-version 1.5", "the oldest supported version is 1.6"),
        ("--once --feature-gates CloneSetShortHash", "write it like CloneSetShortHash=true"),
        ("--once --feature-gates CloneSetShortHush=true", "is it CloneSetShortHash?"),
    ],
)
def test_a_wrong_command_line_is_refused_before_any_request(capsys, line, complaint):
    assert run(["reconcile", *line.split()]) == 1
    assert complaint in capsys.readouterr().err


@pytest.mark.parametrize("mode", ["--once", "--dry-run", ""])
def test_an_unknown_name_is_named(cluster, mode):
    assert 'cloneset "wbe" not found in namespace' in error_of(cluster.kruise(f"reconcile wbe {mode}", check=False))


def test_an_absent_crd_points_to_install_crds(cluster):
    cluster.remove_crds()
    cluster.eventually(lambda: "install-crds" in cluster.kruise("reconcile --once", check=False).stderr)


def test_an_empty_namespace_is_no_error(cluster):
    assert cluster.kruise("reconcile --once").stderr.startswith("No workloads found in namespace")


@pytest.mark.parametrize("mode", ["--once", "--until-settled"])
def test_one_invalid_cloneset_does_not_stop_the_others(cluster, mode):
    broken = Running(cluster, cloneset("broken", updateStrategy={"partition": "half"}))
    web = Running(cluster, cloneset("web"))

    error = error_of(cluster.kruise(f"reconcile {mode}", check=False))

    assert error.startswith("error: cloneset/broken: spec.updateStrategy.partition: 'half' is neither")
    assert (len(broken.pods()), len(web.pods())) == (0, 3)


@pytest.mark.parametrize("mode", ["--once", "--until-settled", ""])
def test_a_missing_right_is_named(cluster, mode):
    Running(cluster, cloneset())
    reading = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch"]}
    groups = ["apps", "apps.kruise.io", "coordination.k8s.io"]
    user = cluster.user([reading, {"apiGroups": groups, "resources": ["*"], "verbs": ["*"]}])

    error = error_of(cluster.kruise(f"reconcile {mode}", kubeconfig=user, check=False))
    assert "'create' on pods" in error


def test_a_refused_creation_is_reported_retried_and_then_forgotten(cluster):
    quota = {
        "apiVersion": "v1",
        "kind": "ResourceQuota",
        "metadata": {"name": "small"},
        "spec": {"hard": {"pods": "1"}},
    }
    cluster.create(quota)
    cluster.eventually(lambda: cluster.get(QUOTAS, "small")["status"].get("used"))
    web = Running(cluster, cloneset())

    assert "exceeded quota" in error_of(cluster.kruise("reconcile --once", check=False))
    [condition] = web.read()["status"]["conditions"]
    assert (condition["type"], "exceeded quota" in condition["message"]) == ("FailedScale", True)
    assert "FailedCreate" in {event["reason"] for event in cluster.list(EVENTS)}

    loop = cluster.start_kruise("reconcile")
    cluster.eventually(lambda: "exceeded quota" in loop.stderr)
    cluster.delete(QUOTAS, "small")
    cluster.eventually(lambda: web.ready_images() == {"shop:1": 3} and "conditions" not in web.read()["status"])


def test_a_selector_and_all_namespaces_choose_what_is_run(cluster):
    elsewhere = cluster.add_namespace()
    chosen = {"labels": {"team": cluster.namespace}}
    cluster.create(cloneset("far", replicas=1) | {"metadata": {"name": "far", "namespace": elsewhere, **chosen}})
    other = Running(cluster, cloneset("other"))

    output = cluster.kruise(f"reconcile -A -l team={cluster.namespace} --once").stdout

    [pod] = names(cluster.list(PODS, namespace=elsewhere))
    assert f"{elsewhere} cloneset/far: create pod/{pod}" in output
    assert other.pods() == []


def test_a_loop_picks_up_a_new_workload_and_logs_json_lines(cluster):
    loop = cluster.start_kruise("reconcile --log-format json")
    cluster.eventually(lambda: "until interrupted" in loop.stderr)
    Running(cluster, cloneset(replicas=1))
    cluster.eventually(lambda: '"settled"' in loop.stdout)

    records = [json.loads(line) for line in loop.stdout.splitlines()]
    assert [each["kind"] for each in records if each.get("verb") == "create"] == ["ControllerRevision", "Pod"]
