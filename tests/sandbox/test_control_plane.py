"""Starting and stopping, as a user does it. Each test has a sandbox of its own."""

import json
import os
import shlex
import signal
import socket
import ssl
import stat
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.model.resources import CRDS, NODES
from kubectl_kruise.sandbox import control_plane
from kubectl_kruise.sandbox.control_plane import Sandbox
from tests.support import plugin
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster


class Shell:
    def __init__(self, programs, kubeconfig, cwd):
        self.sandbox = Sandbox(cwd / "my sandbox")
        self.kubectl = str(programs["kubectl"])
        self.options = {"env": plugin.environment(programs["kubectl"], kubeconfig), "cwd": cwd}

    def command(self, *words):
        return [self.kubectl, "kruise", "sandbox", *words, "--dir", str(self.sandbox.directory)]

    def run(self, *words, check=True):
        return plugin.run(self.command(*words), check=check, **self.options)

    def processes(self):
        """Found by their folder, so that the check does not rest on the sandbox's own records."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.cwd().startswith(str(self.sandbox.state)):
                    found.append(process)
        return found


@pytest.fixture
def shell(programs, own_kubeconfig, tmp_path):
    fresh = Shell(programs, own_kubeconfig, tmp_path)
    yield fresh
    fresh.sandbox.stop()


def test_up_gives_a_private_cluster_and_down_leaves_nothing(shell, own_kubeconfig):
    exports = shell.run("up", "--nodes", "2").stdout
    script = f"{exports}\nkubectl get nodes -o name --cache-dir={shlex.quote(str(own_kubeconfig.parent))}"
    assert plugin.run(["sh", "-c", script], **shell.options).stdout.split() == ["node/node-1", "node/node-2"]
    assert not shell.sandbox.client().list(CRDS, None).items
    assert own_kubeconfig.read_text() == ""
    assert [stat.S_IMODE(path.stat().st_mode) for path in (shell.sandbox.state, shell.sandbox.kubeconfig)] == [
        0o700,
        0o600,
    ]

    processes = shell.processes()
    listening = [each.laddr for process in processes for each in process.net_connections() if each.status == "LISTEN"]
    assert [address.ip for address in listening] == ["127.0.0.1"] * 3
    for address in listening:
        assert answer_to_a_stranger(address) in (b"", b"HTTP/1.0 401")

    assert shell.run("up").stdout == exports
    assert shell.processes() == processes
    assert "has no node node-9" in shell.run("lose-node", "node-9", check=False).stderr

    shell.run("down")
    assert not shell.processes()
    assert not shell.sandbox.directory.exists()
    assert "no sandbox" in shell.run("down").stderr


def answer_to_a_stranger(address):
    trusting = ssl.create_default_context()
    trusting.check_hostname, trusting.verify_mode = False, ssl.CERT_NONE
    plain = socket.create_connection(address, timeout=60)
    with plain, suppress(ssl.SSLError, ConnectionError), trusting.wrap_socket(plain) as connection:
        connection.sendall(b"GET /version HTTP/1.0\r\n\r\n")
        return connection.recv(12)
    return b""


def test_up_replaces_a_half_dead_sandbox_and_down_spares_the_users_files(shell):
    shell.run("up", "--nodes", "1")
    notes = shell.sandbox.directory / "notes.txt"
    notes.write_text("mine")
    before = shell.processes()
    next(process for process in before if process.name() == "etcd").kill()
    eventually(lambda: not shell.sandbox.is_running)

    shell.run("up", "--nodes", "2")
    assert not set(before) & set(shell.processes())
    assert len(shell.sandbox.client().list(NODES, None).items) == 2
    shell.run("down")
    assert list(shell.sandbox.directory.iterdir()) == [notes]


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_up_leaves_no_process(shell, interruption):
    up = plugin.Background(shell.command("up"), **shell.options)
    try:
        eventually((shell.sandbox.state / "kube-apiserver.process").exists)
        assert shell.processes()
    finally:
        up.send_signal(interruption)
    assert up.wait() != 0
    eventually(lambda: not shell.processes())


def test_a_program_that_fails_is_named_and_nothing_is_left(shell, tmp_path):
    broken = tmp_path / "assets" / "kube-apiserver"
    broken.parent.mkdir()
    broken.write_text("#!/bin/sh\necho 'unknown flag' >&2\n")
    broken.chmod(0o755)
    shell.options["env"]["KUBEBUILDER_ASSETS"] = str(broken.parent)
    result = shell.run("up", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "kube-apiserver stopped: unknown flag" in result.stderr
    assert not shell.processes()


def test_a_folder_that_holds_other_files_is_never_touched(shell):
    shell.sandbox.directory.mkdir()
    shell.sandbox.kubeconfig.write_text("production")
    assert "is not empty" in shell.run("up", check=False).stderr
    shell.run("down")
    assert shell.sandbox.kubeconfig.read_text() == "production"


def test_a_folder_that_kubeconfig_cannot_name_is_refused(tmp_path):
    with pytest.raises(UserError, match="':'"):
        Sandbox(tmp_path / "a:b").start()


@pytest.mark.parametrize("record", ['[PID, ["--data-dir=/elsewhere"]]', "[PID, []]", "[PID", "null", "[-1, 3]", ""])
def test_down_spares_a_stranger_with_a_recorded_process_id(shell, record):
    shell.sandbox.state.mkdir(parents=True)
    with subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE) as stranger:
        (shell.sandbox.state / "etcd.process").write_text(record.replace("PID", json.dumps(stranger.pid)))
        shell.run("down")
    assert stranger.returncode == os.EX_OK
    assert not shell.sandbox.state.exists()


@pytest.mark.parametrize("position", [0, 1, 2], ids=["api server", "etcd", "etcd's peers"])
def test_it_starts_on_other_ports_when_one_is_taken_after_it_was_chosen(programs, tmp_path, monkeypatch, position):
    choose, choices = control_plane._free_ports, []
    with socket.socket() as rival:

        def choose_and_lose(count):
            choices.append(choose(count))
            if len(choices) == 1:
                rival.bind(("127.0.0.1", choices[0][position]))
            return choices[-1]

        monkeypatch.setattr(control_plane, "_free_ports", choose_and_lose)
        with Sandbox(tmp_path / "sandbox", nodes=1) as sandbox:
            assert len(choices) > 1
            assert len(sandbox.client().list(NODES, None).items) == 1
