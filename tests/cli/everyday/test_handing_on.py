import json
import os
import subprocess
import sys
from pathlib import Path

import click
import pytest

from kubectl_kruise.cli.main import COMMANDS, root
from kubectl_kruise.model.injection import WORKING_SIDECARS
from kubectl_kruise.model.resources import ADVANCED_STATEFULSETS, CLONESETS, PODS
from tests.support.manifests import cloneset

PLUGIN = Path(sys.executable).with_name("kubectl-kruise")


@pytest.fixture
def with_kubectl(tmp_path):
    """Runs the plugin with this shell script as the only kubectl, or with none."""

    def run(script, line):
        if script:
            (tmp_path / "kubectl").write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / "kubectl").chmod(0o755)
        environment = {**os.environ, "PATH": str(tmp_path)}
        return subprocess.run([PLUGIN, *line.split()], env=environment, capture_output=True, text=True, timeout=240)

    return run


@pytest.mark.parametrize(
    ("line", "received"),
    [
        ("-n shop apply -f x --prune", "apply -n shop -f x --prune"),
        ("scale deploy/web --replicas 2", "scale deploy/web --replicas 2"),
        ("get pods -o wide", "get pods -o wide"),
        ("create -f x --dry-run=server", "create -f x --dry-run=server"),
        ("create job a --image b -- c -d", "create job a --image b -- c -d"),
        ("set subject rolebinding/a --user b", "set subject rolebinding/a --user b"),
        ("rollout restart ds a -n shop", "rollout restart --namespace=shop ds/a"),
        ("set env cronjob/web -e A=1 B-", "set env --env=A=1 cronjob/web B-"),
        ("exec web-1 -it -- ls -n", "exec --stdin=true --tty=true pod/web-1 -- ls -n"),
    ],
)
@pytest.mark.slow
def test_kubectl_gets_what_is_its_own_and_keeps_its_status(with_kubectl, line, received):
    result = with_kubectl('echo "$@"; exit 7', line)
    assert (result.returncode, result.stdout, result.stderr) == (7, f"{received}\n", "")


@pytest.mark.parametrize(("script", "cause"), [("", "not on PATH"), (f'exec "{PLUGIN}" "$@"', "leads back")])
@pytest.mark.slow
def test_a_missing_or_circular_kubectl_is_one_error_without_the_token(with_kubectl, script, cause):
    result = with_kubectl(script, "apply -f x --token hunter2")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert cause in result.stderr
    assert "hunter2" not in result.stderr


def test_every_everyday_command_has_examples():
    pending = [
        root.get_command(click.Context(root), name) for name, (path, _) in COMMANDS.items() if "everyday" in path
    ]
    assert pending
    for command in pending:
        assert command.examples, command.name
        pending += getattr(command, "commands", {}).values()


def test_exec_chooses_a_pod_and_its_working_sidecar(cluster, running, with_kubectl):
    running(replicas=1)
    name = cluster.list(PODS)[0]["metadata"]["name"]
    cluster.patch(PODS, name, {"metadata": {"annotations": {WORKING_SIDECARS: '{"mesh": "app"}'}}})

    result = with_kubectl('echo "$@"; exit 7', "exec clone/web -S mesh -- ls -l")

    assert (result.returncode, result.stderr) == (7, "Enter working container app of SidecarSet.\n")
    assert result.stdout == f"exec {name} --namespace={cluster.namespace} --container=app -- ls -l\n"
    refused = cluster.kruise(f"exec {name} -S ghost -- ls", check=False)
    assert (refused.returncode, refused.stderr) == (
        1,
        'error: unable to find container named "ghost"; choose from app\n',
    )


def test_expose_creates_only_a_service(cluster):
    cluster.create(cloneset())
    assert cluster.kruise("expose clone web --port 80 --target-port 8080").stdout == "service/web exposed\n"
    spec = json.loads(cluster.kubectl("get service web -o json").stdout)["spec"]
    assert (spec["selector"], spec["ports"][0]["targetPort"]) == ({"app": "web"}, 8080)
    assert cluster.kubectl("get replicasets -o name").stdout == ""


def test_get_all_skips_kinds_that_are_not_installed(cluster):
    cluster.remove_crds(ADVANCED_STATEFULSETS)
    cluster.create(cloneset())
    cluster.kruise("scale clone/web --replicas 5")
    assert cluster.get(CLONESETS, "web")["spec"]["replicas"] == 5

    blank, title, header, row = cluster.kruise("get all").stdout.splitlines()

    assert (blank, title) == ("", "clonesets.apps.kruise.io:")
    assert header.split() == [
        "NAME",
        "DESIRED",
        "UPDATED",
        "UPDATED_READY",
        "UPDATED_AVAILABLE",
        "READY",
        "TOTAL",
        "AGE",
    ]
    assert row.startswith("web         \t5       \t0 ")
    assert cluster.kruise("get clone").stdout.splitlines()[0] == header
    assert cluster.kruise("get all -o name").stdout == "cloneset.apps.kruise.io/web\n"
