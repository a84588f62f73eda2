"""Starting the sandbox's processes so that none outlives an owner who dies unexpectedly.

They are children of a keeper, which takes orders through a pipe. The pipe closes however the owner
ends, and the keeper then stops them all, unless it was first told to leave them running.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from kubectl_kruise.common.errors import UserError

_EXIT_SECONDS = 30


class Keeper:
    """The owner's end of the pipe. Logs and process records go into `directory`."""

    def __init__(self, directory: Path, environment: dict[str, str]) -> None:
        self._log = directory / "keeper.log"
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
                cwd=directory,
                env=environment,
                start_new_session=True,
            )

    def start(self, name: str, command: Sequence[str]) -> None:
        self._order("start", name, *command)

    def stop(self, name: str) -> None:
        self._order("stop", name)

    def detach(self) -> None:
        self._order("detach", "")
        self.close()

    def close(self) -> None:
        if self._process.returncode is None:
            self._process.communicate()

    def _order(self, *words: str) -> None:
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        with suppress(BrokenPipeError):
            self._process.stdin.write(json.dumps(words).encode() + b"\n")
        if not self._process.stdout.readline():
            raise UserError(f"cannot {words[0]} {words[1]}: {last_line(self._log)}")


def last_line(log: Path) -> str:
    lines = log.read_text(errors="replace").strip().splitlines()
    return lines[-1][:300] if lines else "it logged nothing"


def running(directory: Path) -> dict[str, psutil.Process]:
    """The recorded processes that still run. A reused process id is told apart by its arguments."""
    found = {}
    for record in directory.glob("*.process"):
        with suppress(psutil.Error, OSError, ValueError, TypeError):
            pid, arguments = json.loads(record.read_text())
            process = psutil.Process(pid)
            if arguments and process.cmdline()[-len(arguments) :] == arguments:
                found[record.stem] = process
    return found


def stop_all(directory: Path) -> None:
    """The data is thrown away, so nothing is gained by a graceful stop."""
    processes = running(directory).values()
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    deadline = time.monotonic() + _EXIT_SECONDS
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE:
                if time.monotonic() > deadline:
                    raise UserError(f"process {process.pid} of the sandbox will not stop", remedy="try again")
                time.sleep(0.02)


def _wait_until_recognisable(child: "subprocess.Popen[bytes]", name: str) -> None:
    """For a moment after it starts a process shows no arguments, and would be taken for one that has stopped."""
    deadline = time.monotonic() + _EXIT_SECONDS
    while child.poll() is None and name not in running(Path()) and time.monotonic() < deadline:
        time.sleep(0.005)


def _keep() -> None:
    children: dict[str, subprocess.Popen[bytes]] = {}
    try:
        for line in sys.stdin:
            verb, name, *command = json.loads(line)
            if verb == "detach":
                children.clear()
            elif name in children:
                children[name].kill()
                children.pop(name).wait()
            if verb == "start":
                with Path(f"{name}.log").open("ab") as log:
                    children[name] = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
                Path(f"{name}.process").write_text(json.dumps([children[name].pid, command[1:]]))
                _wait_until_recognisable(children[name], name)
            os.write(sys.stdout.fileno(), b"\n")
    finally:
        for child in children.values():
            child.kill()
            child.wait()


if __name__ == "__main__":
    _keep()
