"""A cluster for trying things by hand."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from kubectl_kruise.common.errors import UserError
from tests.real.harness import isolation, packages
from tests.real.harness.control_plane import RealSandbox

_SETTINGS = isolation.STATE / "settings"


def enter(command):
    """Replace this process with the command, in the namespaces of the cluster that this checkout started."""
    for process in psutil.process_iter(["cmdline", "cwd"]):
        if (process.info["cmdline"] or [])[1:] == ["-m", __name__] and process.info["cwd"] == str(packages.CHECKOUT):
            with suppress(FileNotFoundError):
                settings = Path(f"/proc/{process.pid}/root{_SETTINGS}").read_text()
                namespaces = [f"--target={process.pid}", "--mount", "--pid", "--net", "--uts", "--ipc"]
                inside = ["env", *settings.splitlines(), *command]
                os.execvp("nsenter", ["nsenter", *namespaces, f"--wdns={packages.CHECKOUT}", *inside])
    raise UserError("no cluster of this checkout is up", remedy="start one with `python -m tests.real up`")


def _keep_up():
    sandbox = RealSandbox()
    sandbox.start()
    settings = {
        "KUBECONFIG": sandbox.kubeconfig,
        "KUBECACHEDIR": sandbox.state / "kubectl-cache",
        "TMPDIR": os.environ["TMPDIR"],
        "PATH": f"{sandbox.bin}:{os.environ['PATH']}",
    }
    _SETTINGS.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    print(f"The cluster is up, with its logs in {sandbox.state}. Ctrl-C ends it. From another terminal:")
    print("  python -m tests.real enter kubectl get nodes", flush=True)
    signal.pause()


if __name__ == "__main__":
    try:
        _keep_up()
    except UserError as error:
        sys.exit(f"cannot run real nodes: {error}")
    except KeyboardInterrupt:
        pass
