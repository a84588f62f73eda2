"""Runs the real kubectl. Its command line may hold a token or a variable's value, so no message ever quotes it."""

import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from kubectl_kruise.common.activity import ACTIVITIES
from kubectl_kruise.common.errors import UserError

_DEPTH_VARIABLE = "KUBECTL_KRUISE_DEPTH"
# Not 1, since an editor or a diff program that kubectl starts may well run this plugin again.
_DEEPEST = 3


def _prepare(args: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    import shutil

    depth = os.environ.get(_DEPTH_VARIABLE, "")
    if len(depth) >= _DEEPEST:
        raise UserError("the kubectl on PATH leads back to this plugin", remedy="put the real kubectl first on PATH")
    program = shutil.which("kubectl")
    if program is None:
        raise UserError("this command needs kubectl, which is not on PATH", remedy="install kubectl")
    sys.stdout.flush()
    return [program, *args], {**os.environ, _DEPTH_VARIABLE: f"{depth}x"}


def become(args: Sequence[str]) -> NoReturn:
    """Replace this process, so that the terminal, signals and exit status are kubectl's own."""
    import signal

    if os.name != "posix":
        raise click.exceptions.Exit(call(args))
    command, environment = _prepare(args)
    # Python ignores it, and an ignored signal stays ignored across exec.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    with ACTIVITIES.lending_terminal():
        os.execve(command[0], command, environment)


def call(args: Sequence[str], stdin: bytes | None = None) -> int:
    import subprocess

    command, environment = _prepare(args)
    with ACTIVITIES.lending_terminal():
        return _as_status(subprocess.run(command, input=stdin, env=environment).returncode)


def output_of(args: Sequence[str], stdin: bytes = b"", *, quietly: bool = False) -> bytes:
    """If kubectl fails, it has said why, and the command ends with its status. `quietly` makes that a UserError."""
    import subprocess

    command, environment = _prepare(args)
    errors = subprocess.DEVNULL if quietly else None
    with ACTIVITIES.lending_terminal():
        done = subprocess.run(command, input=stdin, env=environment, stdout=subprocess.PIPE, stderr=errors)
    if done.returncode and quietly:
        raise UserError("kubectl could not read the manifests")
    if done.returncode:
        raise click.exceptions.Exit(_as_status(done.returncode))
    return done.stdout


def _as_status(code: int) -> int:
    return code if code >= 0 else 128 - code


def echoing(source: str) -> list[str]:
    """The arguments that make kubectl print the objects of a file unchanged, without asking a cluster."""
    return ["patch", "--local", f"--filename={source}", "--type=merge", "--patch={}"]
