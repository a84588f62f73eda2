"""Slow work says what it is doing on a terminal, and leaves no trace there."""

import fcntl
import json
import os
import pty
import re
import select
import signal
import struct
import subprocess
import sys
import termios
import threading
from contextlib import ExitStack, suppress

import pytest

from tests.support.manifests import cloneset
from tests.support.proxy import Answer, Pass
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

ERASE = "\r\x1b[K"
# Stands in for a command, in the real process. `work()` is busy until the test creates the file `go`.
PROGRAM = """
import os, sys, time
from kubectl_kruise import __main__
from kubectl_kruise.cli import main, progress
from kubectl_kruise.common.activity import ACTIVITIES

progress._PATIENCE_SECONDS = 0.2

def work(seconds=float("inf")):
    end = time.monotonic() + seconds
    while time.monotonic() < end and not os.path.exists("go"):
        pass

def run(arguments):
{body}
    return 0

main.run = run
__main__.main()
"""


class Terminal:
    """A process whose stdout and stderr are one pseudo-terminal, 60 columns wide."""

    def __init__(self, command, cwd, stack, env=()):
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 60, 0, 0))
        environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "1", **dict(env)}
        streams = {"stdin": subprocess.DEVNULL, "stdout": theirs, "stderr": theirs}
        self.process = stack.enter_context(subprocess.Popen(command, cwd=cwd, env=environment, **streams))
        stack.callback(self.process.kill)
        stack.callback(os.close, self._ours)
        os.close(theirs)
        self._received = b""

    @property
    def received(self):
        # Once the process has gone, reading fails.
        with suppress(OSError):
            while select.select([self._ours], [], [], 0)[0] and (chunk := os.read(self._ours, 65536)):
                self._received += chunk
        return self._received.decode(errors="replace").replace("\r\n", "\n")

    @property
    def screen(self):
        return "\n".join(line.rpartition(ERASE)[2] for line in self.received.split("\n"))

    def shows(self, pattern):
        return eventually(lambda: re.search(pattern, self.screen), context=lambda: repr(self.received[-500:]))

    def end(self):
        """The exit status, and what is left on the screen."""
        # Reading on keeps a process with much to say from blocking.
        eventually(lambda: (self.received, self.process.poll())[1] is not None)
        return self.process.returncode, self.screen


@pytest.fixture
def on_terminal(tmp_path):
    with ExitStack() as stack:
        yield lambda *command, **env: Terminal([sys.executable, *command], tmp_path, stack, env)


def program(*lines):
    return "-c", PROGRAM.format(body="\n".join(f"    {line}" for line in lines))


@pytest.mark.parametrize("is_refused", [False, True])
def test_a_slow_read_is_named_and_gives_way_to_the_answer(cluster, proxy, on_terminal, is_refused):
    cluster.create(cloneset())
    seen = threading.Event()
    action = Answer(403, "no", before=lambda: seen.wait(90)) if is_refused else Pass(before=lambda: seen.wait(90))
    proxy.rule = lambda request: action if "/clonesets" in request.path else None
    arguments = "-m", "kubectl_kruise", "status", "cloneset/web", "-o", "json"
    terminal = on_terminal(*arguments, KUBECONFIG=str(proxy.kubeconfig))

    terminal.shows(r". \d+s waiting for the API server to \w+ cloneset")
    seen.set()

    status, screen = terminal.end()
    assert int(re.search(r" (\d+)s ", terminal.received)[1]) >= 2
    if is_refused:
        assert (status, screen.startswith("error: ")) == (1, True)
    else:
        assert (status, json.loads(screen)["workloads"][0]["name"]) == (0, "web")


@pytest.mark.parametrize(
    ("ending", "left"),
    [
        ("return 0", ""),
        ("print('done')", "done\n"),
        ("print('failed', file=sys.stderr)", "failed\n"),
        ("sys.stdout.buffer.write(b'bytes\\n')", "bytes\n"),
        ("with ACTIVITIES.lending_terminal(): os.execvp('echo', ['echo', 'kubectl'])", "kubectl\n"),
    ],
)
def test_any_work_shows_and_is_erased(on_terminal, tmp_path, ending, left):
    terminal = on_terminal(*program("work()", ending))
    terminal.shows(r"^. \d+s working$")
    (tmp_path / "go").touch()
    assert terminal.end() == (0, left)


def test_a_signal_erases_it(on_terminal):
    terminal = on_terminal(*program("work()"))
    terminal.shows("working")
    terminal.process.send_signal(signal.SIGTERM)
    assert terminal.end() == (143, "")


def test_it_stays_text_and_on_one_line(on_terminal):
    terminal = on_terminal(*program(r"with ACTIVITIES.doing('a\x1b[2J\n' + 'b' * 99): work()"))
    terminal.shows("b$")
    assert "\x1b[2J" not in terminal.received
    assert len(terminal.shows("^.{59,}")[0]) == 59


@pytest.mark.parametrize(
    ("lines", "env", "left"),
    [
        (["print('Go on? ', end='', flush=True)", "work(0.6)"], {}, "Go on? "),
        (["with ACTIVITIES.lending_terminal(): work(0.6)"], {}, ""),
        (["print('watching')", "time.sleep(0.6)"], {}, "watching\n"),
        (["work(0.6)"], {"TERM": "dumb"}, ""),
    ],
    ids=["at a prompt", "beside another program", "while idle", "on a dumb terminal"],
)
def test_where_it_does_not_show(on_terminal, lines, env, left):
    terminal = on_terminal(*program("print('begun')", *lines), **env)
    terminal.end()
    assert terminal.received.partition("begun\n")[2] == left


def test_with_no_terminal_nothing_is_written():
    result = subprocess.run([sys.executable, *program("work(0.6)")], capture_output=True, timeout=240)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
