"""What the nodes and their images are made of. It is unpacked into our cache, and never installed."""

import asyncio
import re
import shutil
import subprocess
import sys
import tempfile
from hashlib import sha256
from pathlib import Path

import rattler

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.sandbox.programs import cache_directory, find_programs, locked
from tests.real.harness.shell import call

CHECKOUT = Path(__file__).parents[3]
_CACHE = cache_directory().absolute() / "real-nodes"

# The host's sources and proxies still apply. Its package lists stay as they are, and its hooks do not run.
_APT_SETTINGS = """
Dir::State::Lists "{scratch}/lists";
Dir::Cache "{scratch}";
APT::Sandbox::User "root";
Acquire::Languages "none";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
"""


def _from_debian(folder, names):
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "lists/partial").mkdir(parents=True)
        Path(scratch, "apt.conf").write_text(_APT_SETTINGS.format(scratch=scratch))
        apt = ["apt-get", "--quiet=2", f"--config-file={scratch}/apt.conf"]
        # A source that we do not need may be broken. If it is one that we need, the download fails.
        subprocess.run([*apt, "update"], check=False)
        call(*apt, "download", *names, cwd=scratch)
        for package in Path(scratch).glob("*.deb"):
            call("dpkg-deb", "--extract", package, folder)


def _from_conda_forge(folder, names):
    async def install():
        records = await rattler.solve(["conda-forge"], names, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, target_prefix=folder, show_progress=False)

    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors share no base class.
        raise UserError(f"cannot fetch {', '.join(names)} from conda-forge: {error}") from error


def _wheels_for_the_image(folder, requirements):
    call(PYTHON / "bin/python", "-m", "pip", "download", "--only-binary=:all:", f"--dest={folder}", *requirements)


_WANTED = {}


def _wanted(label, fetch, *names):
    """The folder that will hold these packages. Another list of packages gets another folder."""
    folder = _CACHE / f"{label}-{sha256(repr(names).encode()).hexdigest()[:8]}"
    _WANTED[folder] = fetch, names
    return folder


DEBIAN = _wanted("debian", _from_debian, "containerd", "containernetworking-plugins", "busybox-static")
CRUN = _wanted("crun", _from_conda_forge, "crun=1.23.1") / "bin/crun"
CNI_PLUGINS = DEBIAN / "usr/lib/cni"

# What stands in for the network while the Dockerfile is built.
DOCKERFILE = CHECKOUT / "deploy/Dockerfile"
_PYTHON_VERSION = re.search(r"^FROM python:([\d.]+)", DOCKERFILE.read_text(), re.MULTILINE)[1]
_PINS = re.findall(r"^\w.*", (CHECKOUT / "plugin/requirements.txt").read_text(), re.MULTILINE)
C_LIBRARY = _wanted("libc", _from_debian, "libc6", "libgcc-s1")
PYTHON = _wanted("python", _from_conda_forge, f"python={_PYTHON_VERSION}", "pip")
WHEELS = _wanted(f"wheels{_PYTHON_VERSION.replace('.', '')}", _wheels_for_the_image, "setuptools", *_PINS)


def debian_program(name):
    return Path(shutil.which(name, path=f"{DEBIAN}/usr/bin:{DEBIAN}/bin"))


def kubernetes_program(name):
    """One that the sandbox fetches along with its own, but does not use."""
    path = find_programs()["kube-apiserver"].with_name(name)
    if not path.exists():
        raise UserError(f"{path.parent} has no {name}", remedy="unset KUBEBUILDER_ASSETS, so that it is fetched")
    return path


def fetch_all():
    """Before isolation, which takes the network away and makes the cache read-only."""
    find_programs(_report)
    _CACHE.mkdir(parents=True, exist_ok=True)
    with locked(_CACHE):
        for folder, (fetch, names) in _WANTED.items():
            # Written last, so an interrupted fetch is never mistaken for a whole one.
            complete = folder.with_suffix(".complete")
            if not (complete.exists() and folder.exists()):
                _report(f"Fetching into {folder}")
                complete.unlink(missing_ok=True)
                shutil.rmtree(folder, ignore_errors=True)
                fetch(folder, names)
                complete.touch()


def _report(line):
    print(line, file=sys.stderr)
