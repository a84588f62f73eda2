"""Kruise's own components, and namespaces with no workload. The recorded states' answers are model-labelled."""

import json
from pathlib import Path

import pytest

from kubectl_kruise.cli.main import run
from kubectl_kruise.cli.session import Session
from kubectl_kruise.cli.targets import selection_in_dump
from kubectl_kruise.formats.dump.masked_objects import masked
from kubectl_kruise.formats.dump.scope import in_scope
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.manager import NEWEST_VERSION
from kubectl_kruise.source.from_dump import open_dump
from tests.support.dumps import first, saved

STATES = Path(__file__).resolve().parents[1] / "data" / "installation"


def state(name, *kinds):
    document = json.loads((STATES / f"{name}.json").read_text())
    return document | {"items": [each for each in document["items"] if not kinds or each["kind"] in kinds]}


@pytest.fixture
def status(tmp_path, capsys):
    def check(document, *words):
        code = run(["status", *words, "-f", saved(tmp_path, document), "--stuck-after", "0s", "--check"])
        return code, "".join(capsys.readouterr())

    return check


@pytest.mark.parametrize(
    ("name", "kinds", "code", "says"),
    [
        ("install-blocked-by-own-webhook", (), 2, ["mpod.kb.io", "label namespace kruise-system control-plane="]),
        ("install-blocked-by-own-webhook", ("Deployment",), 2, ["kruise-manager is down", "cannot create pods"]),
        ("manager-hung-while-ready", (), 2, ["looks hung", "Degraded  cloneset/web"]),
        ("manager-hung-while-ready", ("Deployment", "Lease"), 2, ["No workloads found", "looks hung"]),
        ("pods-outlive-cloneset", (), 0, ["orphaned-pods", "web-6s26w"]),
    ],
)
def test_a_recorded_state_is_told(status, name, kinds, code, says):
    exit_status, text = status(state(name, *kinds))
    assert (exit_status, [each for each in says if each not in text]) == (code, [])
    assert "kubectl kruise reconcile" not in text


def idle():
    document = state("manager-hung-while-ready")
    return document, first(document, "Deployment"), first(document, "Lease")


def test_a_manager_without_pods_shows_on_an_idle_workload(status):
    document, deployment, _ = idle()
    deployment["spec"]["replicas"], deployment["status"] = 0, {"observedGeneration": 2}
    code, text = status(document, "web")
    assert (code, "is scaled to 0" in text, "Healthy" in text) == (2, True, False)


def test_a_manager_that_was_never_installed_is_not_down(status):
    document, deployment, _ = idle()
    document["items"].remove(deployment)
    assert status(document)[0] == 0


def test_kruise_rollout_fails_only_a_check_that_it_concerns(status):
    document, deployment, lease = idle()
    deployment["metadata"]["name"], lease["metadata"]["name"] = (
        "kruise-rollout-controller-manager",
        "71ddec2c.kruise.io",
    )
    deployment["spec"]["template"]["spec"]["containers"][0]["args"] = []
    code, text = status(document)
    assert (code, "kruise-rollout looks hung" in text, status(document, "web")[0]) == (2, True, 0)


@pytest.mark.parametrize(("ready", "code", "is_told"), [(0, 2, True), (3, 0, False)])
def test_kruise_daemon_is_down_if_it_runs_nowhere(status, ready, code, is_told):
    document, deployment, _ = idle()
    daemon = {
        "kind": "DaemonSet",
        "metadata": deployment["metadata"] | {"name": "kruise-daemon"},
        "status": {"desiredNumberScheduled": 3, "numberReady": ready},
    }
    deployment |= daemon
    exit_status, text = status(document)
    assert (exit_status, "daemon-down" in text) == (code, is_told)


def test_a_dump_of_the_managers_own_deployment_opens_again(tmp_path, status):
    document, target = state("manager-hung-while-ready"), "deployment/kruise-controller-manager"
    dump = open_dump(KINDS, saved(tmp_path, document), selection_in_dump(Session(), (target,), explains=True))
    again = document | {"items": masked(in_scope(dump.snapshot, dump.workloads, KINDS), NEWEST_VERSION, KINDS)}

    assert "--enable-leader-election" in json.dumps(first(again, "Deployment"))
    code, text = status(again)
    assert (code, "looks hung" in text) == (2, True)
