"""A command imports only what it runs. Imports are most of a short command's time, and counting them needs no clock."""

import json
import subprocess
import sys

import pytest

CLONESET = {
    "apiVersion": "apps.kruise.io/v1alpha1",
    "kind": "CloneSet",
    "metadata": {"name": "web"},
    "spec": {"template": {"spec": {"containers": [{"name": "app", "image": "shop:1"}]}}},
}
ENGINES = {"planner", "diagnose", "simulate", "controller"}


def imported_by(code):
    """Our modules and packages, by their names below the top one."""
    script = f"import sys; from kubectl_kruise.cli.main import run; {code}; print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script], input=json.dumps(CLONESET), text=True)
    return {name.removeprefix("kubectl_kruise.") for name in output.splitlines()[-1].split() if "kubectl_kr" in name}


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
