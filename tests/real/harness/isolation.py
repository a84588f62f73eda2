"""Running a command in mount, PID, network, UTS and IPC namespaces of its own.

Inside there is no route out, and the host's files, cgroups and sysctls are read-only. All that is written goes to
memory. When the command ends, or its caller does, the kernel removes every process, mount and interface.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

from kubectl_kruise.common.errors import UserError
from tests.real.harness import packages
from tests.real.harness.shell import call

STATE = Path("/run/real-nodes")

_UNSHARE = ["unshare", "--mount", "--pid", "--net", "--uts", "--ipc", "--fork", "--kill-child", "--mount-proc"]
# The kubelet refuses to start on other values. Private files show it these, and the kernel's stay as they are.
_SYSCTLS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1_000_000,
    "kernel/keys/root_maxbytes": 25_000_000,
}


def check_machine():
    if sys.platform != "linux":
        raise UserError("they need Linux", remedy="`make test` runs the other tests")
    if os.geteuid() != 0:
        raise UserError("they need root, to make namespaces and mounts", remedy="run this with sudo")
    if missing := [name for name in ("apt-get", "dpkg-deb", "unshare", "nsenter", "setpriv") if not shutil.which(name)]:
        raise UserError(f"PATH has no {', '.join(missing)}", remedy="use Debian 12, which has them all")
    refusal = subprocess.run([*_UNSHARE, "true"], capture_output=True, text=True)
    if refusal.returncode:
        raise UserError(
            f"this machine does not let root make namespaces ({refusal.stderr.strip()})",
            remedy="use a virtual machine, or a privileged container",
        )


def run(command):
    """Its exit status."""
    _leave_interrupts_to_the_command()
    dying_with_us = ["setpriv", "--pdeathsig=KILL"]
    return subprocess.call([*dying_with_us, *_UNSHARE, sys.executable, "-m", __name__, *command], cwd=packages.CHECKOUT)


def is_inside():
    return (STATE / "isolated").exists()


def _leave_interrupts_to_the_command():
    # A handler, since a signal that is ignored would stay ignored in the command.
    signal.signal(signal.SIGINT, lambda *_: None)


def _protect_the_host():
    """Each change is to this namespace's own copy of a mount."""
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    for _, escaped, *_ in mounts:
        point = escaped.encode("latin-1", "backslashreplace").decode("unicode_escape")
        if not point.startswith(("/proc", "/dev", "/run/")) and os.path.ismount(point):
            call("mount", "--no-mtab", "-o", "remount,bind,ro", point)
    # crun refuses the layout that has both versions of cgroups.
    if os.path.ismount("/sys/fs/cgroup/unified"):
        call("umount", "--no-mtab", "/sys/fs/cgroup/unified")
    for folder in ("/run", "/dev/shm"):
        call("mount", "--no-mtab", "-t", "tmpfs", "tmpfs", folder)
    (STATE / "tmp").mkdir(parents=True)
    # net/ stays writable, since each network namespace has its own.
    for folder in ("/proc/sys", "/proc/sys/net"):
        call("mount", "--bind", folder, folder)
    call("mount", "-o", "remount,bind,ro", "/proc/sys")
    for name, value in _SYSCTLS.items():
        _cover(Path("/proc/sys", name), value)
    _cover(Path("/etc/resolv.conf"), "nameserver 127.0.0.1")


def _cover(path, text):
    if path.exists():
        private = STATE / path.name
        private.write_text(f"{text}\n")
        call("mount", "--bind", private, path)


def _be_the_first_process(command):
    assert os.getpid() == 1, "this must run in new namespaces"
    _leave_interrupts_to_the_command()
    _protect_the_host()
    socket.sethostname("control-plane")
    call(packages.debian_program("busybox"), "ip", "link", "set", "lo", "up")
    (STATE / "isolated").touch()
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    child = subprocess.Popen(command, env=environment | {"TMPDIR": str(STATE / "tmp")})
    # Container shims leave their parents and become our children, so it falls to us to collect them.
    while (ended := os.wait())[0] != child.pid:
        pass
    return os.waitstatus_to_exitcode(ended[1])


if __name__ == "__main__":
    try:
        sys.exit(_be_the_first_process(sys.argv[1:]))
    except UserError as error:
        sys.exit(f"cannot run real nodes: {error}")
