"""Runs the plugin in a process of its own, forked from one that has done the imports, which cost more than the run."""

import multiprocessing
import os
import shlex
import sys
import threading
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from multiprocessing.connection import wait
from pkgutil import walk_packages
from unittest import mock

from kubectl_kruise import kinds

_WARM = (
    "__main__",
    "cli.main",
    "cli.reconcile",
    "reconcile.run",
    "cli.history.command",
    "everyday.truncation",
    "render.history",
    # The plugin imports these only when it first needs them.
    *(each.name.partition(".")[2] for each in walk_packages(kinds.__path__, f"{kinds.__name__}.")),
)
# The fork server passes over a name that it cannot import, and every launch would then be slow.
assert all(find_spec(f"kubectl_kruise.{name}") for name in _WARM)
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload([*(f"kubectl_kruise.{name}" for name in _WARM), "kubernetes.client.rest"])
# Starting one process polls all the others, and two threads must not read the same exit status.
_lock = threading.Lock()


class Launched:
    """`alter` is a module-level function, called in the new process first, to patch the product there."""

    def __init__(self, line, kubeconfig, log, alter=None):
        self.log = log
        log.touch()
        self._process = _forks.Process(target=_main, args=(line, str(kubeconfig), log, alter), daemon=True)
        # Each process would otherwise run the test runner's own script first.
        with _lock, mock.patch.object(sys.modules["__main__"], "__spec__", ModuleSpec("__main__", None)):
            self._process.start()

    def status(self, patience=0):
        """None while it runs."""
        wait([self._process.sentinel], patience)
        with _lock:
            return self._process.exitcode

    def kill(self):
        if self.status() is None:
            self._process.kill()
            self.status(patience=60)


def _main(line, kubeconfig, log, alter):
    from kubectl_kruise.__main__ import main

    os.environ["KUBECONFIG"] = kubeconfig
    sys.stdout = sys.stderr = log.open("a", buffering=1)
    # The plugin opens its standard output anew, by number.
    os.dup2(sys.stdout.fileno(), 1)
    sys.argv = ["kubectl-kruise", *shlex.split(line)]
    if alter:
        alter()
    main()
