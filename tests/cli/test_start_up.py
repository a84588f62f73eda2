"""A command imports only what it runs. Imports are most of a short command's time, and counting them needs no clock."""

import json
import subprocess
import sys

import pytest

LABELS = {"app": "web"}
CLONESET = {
    "apiVersion": "apps.kruise.io/v1alpha1",
    "kind": "CloneSet",
    "metadata": {"name": "web"},
    "spec": {
        "selector": {"matchLabels": LABELS},
        "template": {"metadata": {"labels": LABELS}, "spec": {"containers": [{"name": "app", "image": "shop:1"}]}},
    },
}
ENGINES = {"planner", "diagnose", "simulate", "controller", "preflight", "timeline"}
# What the official client imports for ways of connecting that most commands never take.
FOR_OTHER_CLIENTS = {"requests", "oauthlib", "pydantic", "websocket"}


def imported_by(code):
    """Modules and packages. Ours go by their names below the top one."""
    script = f"import sys; from kubectl_kruise.cli.main import run; {code}; print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script], input=json.dumps(CLONESET), text=True)
    return {name.removeprefix("kubectl_kruise.") for name in output.splitlines()[-1].split()}


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", {"model", "kinds", "kube", "formats"}),
        ("__complete status --", {"kinds", "kube", "formats"}),
        ("set image --local -f - app=shop:2 -o name", {"kube.client", "source", "kind_api.kind", "model.pod"}),
    ],
)
def test_a_command_that_needs_no_cluster_imports_no_engine(line, unwanted):
    assert not imported_by(f"assert run({line.split()}) == 0") & (ENGINES | unwanted)


def test_the_kinds_that_we_run_load_without_their_planners_their_checks_or_the_other_kinds():
    modules = imported_by("from kubectl_kruise.kinds.registry import KINDS; KINDS.planned")
    assert "kinds.cloneset.kind" in modules
    assert not modules & {*ENGINES, "kinds.sidecarset.kind", "kinds.rollout.kind"}


def test_all_the_kinds_load_without_an_engine():
    modules = imported_by("from kubectl_kruise.kinds.registry import KINDS; list(KINDS)")
    assert "kinds.workloadspread.kind" in modules
    assert not modules & ENGINES


def test_status_of_a_file_imports_nothing_for_a_cluster_or_for_the_kinds_that_it_lacks():
    modules = imported_by("assert run(['status', '-f', '-']) == 0")
    assert "kinds.cloneset.planner.passes" in modules
    assert not modules & {"kube", "urllib3", "simulate", "kinds.jobs", "kinds.broadcastjob.status"}
    assert not modules & {"kinds.batchrelease.checks", "kinds.rollout.checks", "kinds.sidecarset.influence"}


@pytest.mark.parametrize(("line", "unwanted"), [("get all", ENGINES), ("status", {"simulate", "controller"})])
def test_a_command_on_a_cluster_imports_only_the_transport_of_the_official_client(cluster, line, unwanted):
    modules = imported_by(f"assert run({line.split()}) == 0")
    assert "kubernetes.client.rest" in modules
    assert not modules & (FOR_OTHER_CLIENTS | unwanted)


def test_the_official_client_is_whole_for_whoever_imports_it_after_us():
    code = "from kubectl_kruise.kube import official; import kubernetes; kubernetes.config.load_kube_config"
    assert "requests" in imported_by(f"{code}; assert kubernetes.client.Configuration is official.Configuration")
