"""The harness's own promises."""

import os
import subprocess
import sys
from pathlib import Path

import psutil

from tests.real.harness import packages
from tests.real.harness.shell import call
from tests.support.waiting import eventually


def test_no_route_leads_out(sandbox):
    busybox = packages.debian_program("busybox")
    tables = [call(busybox, "ip", "route"), *(node.run(busybox, "ip", "route") for node in sandbox.nodes.values())]
    assert all(table and all(route.startswith("10.") for route in table.splitlines()) for table in tables)


def test_the_hosts_files_cgroups_and_sysctls_are_read_only(sandbox):
    cgroups = [path for path in Path("/sys/fs/cgroup").iterdir() if path.is_dir()]
    for path in ("/", "/var/lib", packages.CHECKOUT, "/proc/sys/kernel", "/sys", "/sys/fs/cgroup", *cgroups):
        assert os.statvfs(path).f_flag & os.ST_RDONLY, path


def test_nothing_outlives_a_run_that_is_killed(sandbox):
    leaves_an_orphan = ["sh", "-c", "(setsid sleep inf &); echo started; exec sleep inf"]
    script = f"from tests.real.harness import isolation; isolation.run({leaves_an_orphan})"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as run:
        assert run.stdout.readline() == "started\n"
        descendants = psutil.Process(run.pid).children(recursive=True)
        run.kill()

    assert len(descendants) >= 4
    eventually(lambda: not any(each.is_running() for each in descendants))
