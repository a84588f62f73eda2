"""Output that cannot be written, Ctrl-C, and too little memory."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
import yaml

from kubectl_kruise.model.resources import CLONESETS, PODS, PVCS, REVISIONS
from tests.support.dumps import SAMPLE, sample
from tests.support.manifests import cloneset, new_image
from tests.support.plugin import TIMEOUT

FAILURES = {"broken pipe": 141, "full disk": 1}


@contextmanager
def unwritable(failure):
    if failure == "full disk":
        descriptor = os.open("/dev/full", os.O_WRONLY)
    else:
        reader, descriptor = os.pipe()
        os.close(reader)
    yield descriptor
    os.close(descriptor)


def kruise(line, kubeconfig, *, before="", **options):
    script = f'{before}\nexec "$0" -m kubectl_kruise {line}'
    environment = os.environ | {"KUBECONFIG": str(kubeconfig)}
    result = subprocess.run(
        ["bash", "-c", script, sys.executable],
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
        timeout=TIMEOUT,
        **options,
    )
    assert "Traceback" not in result.stderr
    return result


def names(cluster, resource):
    return {
        each["metadata"]["name"] for each in cluster.list(resource) if not each["metadata"].get("deletionTimestamp")
    }


def test_reconcile_deletes_nothing_once_its_record_is_lost(cluster):
    cluster.create(cloneset(replicas=8, pvcs=True))
    cluster.kruise("reconcile web --until-settled")
    cluster.patch(CLONESETS, "web", {"spec": {"replicas": 0}})
    before = names(cluster, PVCS), names(cluster, PODS)

    for mode in ("", "--log-format json", "--once", "--until-settled -o json", "--dry-run"):
        for failure, status in FAILURES.items():
            with unwritable(failure) as stdout:
                result = kruise(f"reconcile web {mode}", cluster.kubeconfig, stdout=stdout)
            assert result.returncode == status, (mode, failure, result.stderr)
            assert ("cannot finish writing: No space left" in result.stderr) == (failure == "full disk")
            gone = (before[0] - names(cluster, PVCS)) | (before[1] - names(cluster, PODS))
            assert [name for name in gone if f"/{name}:" not in result.stderr] == [], (mode, failure)
            assert len(gone) <= (failure == "full disk")
            before = names(cluster, PVCS), names(cluster, PODS)
    assert kruise("reconcile web >&-", cluster.kubeconfig).returncode == 1
    assert (names(cluster, PVCS), names(cluster, PODS)) == before


def test_truncate_stops_at_the_first_deletion_that_it_cannot_record(cluster):
    cluster.create(cloneset(replicas=0))
    for number in range(6):
        cluster.patch(CLONESETS, "web", new_image(f"shop:{number}"))
        cluster.kruise("reconcile web --once")
    for form in ("", "-o json", "-o yaml"):
        for failure, status in FAILURES.items():
            before = names(cluster, REVISIONS)
            with unwritable(failure) as stdout:
                result = kruise(f"history truncate web --keep 0 {form}", cluster.kubeconfig, stdout=stdout)
            gone = before - names(cluster, REVISIONS)
            assert (result.returncode, len(gone)) == (status, failure == "full disk")
            assert all(name in result.stderr for name in gone)
    document = yaml.safe_load(cluster.kruise("history truncate web --keep 0 -o yaml").stdout)
    assert (len(document["actions"]), document["dryRun"], document["errors"]) == (2, False, [])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_exits_as_a_shell_reports_it_and_ends_its_document(cluster, number):
    cluster.create(cloneset(replicas=1, minReadySeconds=3600))
    running = cluster.start_kruise("reconcile web --until-settled -o json")
    cluster.eventually(lambda: '"Pod"' in running.stdout)
    running.send_signal(number)
    assert running.wait() == 128 + number
    assert "Pod" in [action["kind"] for action in json.loads(running.stdout)["actions"]]


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("command", ["status -o json", "status -o wide", "reconcile --help"])
def test_a_short_write_fails(tmp_path, unbuffered, command):
    before = f"ulimit -f 1; export PYTHONUNBUFFERED={unbuffered} PYTHONDONTWRITEBYTECODE=1"
    (tmp_path / "out").write_text("x" * 1000)
    result = kruise(f"{command} -f {SAMPLE} >> out", tmp_path / "absent", before=before, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (1, "error: cannot finish writing: File too large\n")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")
@pytest.mark.parametrize("megabytes", [60, 250])
def test_running_out_of_memory_is_one_line_that_does_not_blame_the_file(tmp_path, megabytes):
    (tmp_path / "big.json").write_text(json.dumps(sample() | {"padding": ["x" * 1000] * 40_000}))
    result = kruise("status -f big.json", tmp_path / "absent", before=f"ulimit -v {megabytes}000", cwd=tmp_path)
    assert result.returncode == 1
    assert result.stderr.startswith("error: out of memory;")
    assert result.stderr.count("\n") == 1
