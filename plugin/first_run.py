"""Builds the launcher's private environment. It has only the standard library to work with."""

import fcntl
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

# These would send the packages somewhere else. The rest of pip's settings, such as an index or a proxy, apply.
_REDIRECTIONS = ("PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PIP_PYTHON", "PYTHONPATH", "PYTHONHOME")
_LINES_SHOWN = 8

_NO_ENVIRONMENT = "cannot create a Python environment; check the disk space, and that 'python3 -m venv' works"
_NO_PACKAGES = "pip could not install the dependencies; check the network, or set PIP_INDEX_URL to a mirror"
_NO_IMPORTS = "the installed packages do not load; check 'pip config list' for a target or a prefix"


class StepFailed(Exception):
    pass


def prepare(bundle: str, environment: str, extra: str) -> str | None:
    """Leaves the environment ready, or returns why it could not."""
    if not (find_spec("venv") and find_spec("ensurepip")):
        package = f"python{sys.version_info.major}.{sys.version_info.minor}-venv"
        return (
            f"{sys.executable} lacks the venv or ensurepip module; install it (Debian, Ubuntu: apt install {package})"
        )
    target = Path(environment)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.with_name(f"{target.name}.lock").open("w") as lock:
            _take_turn(lock.fileno())
            if not ((target / "ready").exists() and (target / "bin/python").exists()):
                _build(Path(bundle), target, extra, lock.fileno())
    except StepFailed as failure:
        return str(failure)
    except OSError as error:
        return f"cannot set up {target}: {error.strerror}; set XDG_CACHE_HOME to a folder that you can write to"
    return None


def _take_turn(lock: int) -> None:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        _say("Waiting for another kubectl kruise to finish setting up.")
        fcntl.flock(lock, fcntl.LOCK_EX)


def _build(bundle: Path, target: Path, extra: str, lock: int) -> None:
    _say(f"Setting up kubectl kruise{f' with its {extra}' if extra else ''} in {target} (first run only).")
    wheel = next(bundle.glob("*.whl"), None)
    if wheel is None:
        raise StepFailed(f"there is no wheel in {bundle}; reinstall the plugin")
    python = [str(target / "bin/python"), "-I"]
    install = ["-m", "pip", "install", "--quiet", "--no-input", "--no-user", "--disable-pip-version-check"]
    packages = ["--no-compile", "--constraint", "requirements.txt", f"./{wheel.name}" + (f"[{extra}]" if extra else "")]
    # Importing also compiles the few modules that matter, where pip would compile thousands.
    imports = "import kubectl_kruise.cli.main, kubectl_kruise.kube.client, kubernetes.client.rest"
    steps = [
        ([sys.executable, "-I", "-m", "venv", "--clear", str(target)], _NO_ENVIRONMENT),
        ([*python, *install, *packages], _NO_PACKAGES),
        ([*python, "-c", imports], _NO_IMPORTS),
    ]
    (target / "ready").unlink(missing_ok=True)
    for command, problem in steps:
        if not _succeeds(command, bundle, lock):
            shutil.rmtree(target, ignore_errors=True)
            raise StepFailed(problem)
    # Written last, so that an interrupted build is never taken for a whole one.
    (target / "ready").touch()


def _succeeds(command: list[str], directory: Path, lock: int) -> bool:
    finished = subprocess.run(
        command,
        cwd=directory,
        env={name: value for name, value in os.environ.items() if name not in _REDIRECTIONS},
        # Standard input and output belong to the command that the user typed.
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        # If we are killed and the child is not, it keeps the next run waiting until it has stopped writing.
        pass_fds=[lock],
        errors="replace",
    )
    if finished.returncode:
        for line in finished.stdout.splitlines()[-_LINES_SHOWN:]:
            _say(f"  {line}")
    return finished.returncode == 0


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
