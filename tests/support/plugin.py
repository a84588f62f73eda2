"""Running the installed plugin as a user does: through the real kubectl."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

TIMEOUT = 240


def words(arguments):
    """One string is a command line; a list, or several strings, are its words."""
    if len(arguments) == 1:
        arguments = shlex.split(arguments[0]) if isinstance(arguments[0], str) else arguments[0]
    return [str(word) for word in arguments]


def environment(kubectl, kubeconfig, extra=None):
    assert Path(sys.executable).with_name("kubectl-kruise").exists(), "install the project in this environment first"
    path = os.pathsep.join([str(Path(sys.executable).parent), str(kubectl.parent), os.environ["PATH"]])
    return {**os.environ, "PATH": path, "KUBECONFIG": str(kubeconfig), **(extra or {})}


def run(command, *, env, cwd, input=None, check=True):
    __tracebackhide__ = True
    result = subprocess.run(
        command, input=input or "", env=env, cwd=cwd, capture_output=True, text=True, timeout=TIMEOUT
    )
    transcript = f"kubectl {shlex.join(command[1:])} exited {result.returncode}\n{result.stdout}{result.stderr}"
    assert "Traceback (most recent call last)" not in result.stderr, transcript
    assert not check or result.returncode == 0, transcript
    return result


class Background:
    """A running command. kubectl replaces itself with the plugin, so signals reach the plugin."""

    def __init__(self, command, *, env, cwd):
        self._output = Path(tempfile.mkdtemp(dir=cwd, prefix="output-"))
        with (self._output / "stdout").open("wb") as stdout, (self._output / "stderr").open("wb") as stderr:
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, env=env, cwd=cwd
            )
        self.pid = self._process.pid
        self.poll = self._process.poll
        self.send_signal = self._process.send_signal

    @property
    def stdout(self):
        return (self._output / "stdout").read_text(errors="replace")

    @property
    def stderr(self):
        return (self._output / "stderr").read_text(errors="replace")

    def wait(self, timeout=TIMEOUT):
        """Its exit status."""
        status = self._process.wait(timeout)
        assert "Traceback (most recent call last)" not in self.stderr, self.stderr
        return status

    def kill(self):
        self._process.kill()
        return self.wait()
