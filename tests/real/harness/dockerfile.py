"""Builds our Dockerfile with no Docker engine and no network.

Its steps are carried out as written, but on a stand-in for the base image: conda-forge's build of the same Python, with
Debian's C library and busybox. pip finds the pinned wheels in a folder.
"""

import io
import json
import shutil
import subprocess
import tarfile

from tests.real.harness import images, packages
from tests.real.harness.shell import call

_PATH = "/usr/local/bin:/bin"


def build(root):
    """`root` is an empty folder to work in."""
    config = {"Env": [f"PATH={_PATH}"]}
    for line in packages.DOCKERFILE.read_text().splitlines():
        match line.split(maxsplit=1):
            case [] | ["#", *_]:
                pass
            case ["FROM", _]:
                _lay_out_base(root)
            case ["COPY", paths]:
                _copy(root, *paths.split())
            case ["RUN", script]:
                offline = {"PATH": _PATH, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "/wheels"}
                call(packages.debian_program("busybox"), "chroot", root, "/bin/sh", "-c", script, env=offline)
            case ["USER", user]:
                config["User"] = user
            case ["ENTRYPOINT", words]:
                config["Entrypoint"] = json.loads(words)
            case _:
                raise NotImplementedError(line)
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.add(root, ".")
    return images.Image([images.Blob.of(archive.getvalue())], config)


def _lay_out_base(root):
    root.chmod(0o755)
    shutil.copytree(packages.C_LIBRARY, root, symlinks=True, dirs_exist_ok=True)
    unused = shutil.ignore_patterns("*.a", "include", "share")
    shutil.copytree(packages.PYTHON, root / "usr/local", symlinks=True, ignore=unused)
    shutil.copytree(packages.WHEELS, root / "wheels")
    subprocess.run(["tar", "--extract", "--directory", root], input=images.busybox_layer().data, check=True)


def _copy(root, *paths):
    *sources, destination = paths
    target = root / destination.lstrip("/")
    target.mkdir(parents=True, exist_ok=True)
    for source in (packages.CHECKOUT / name for name in sources):
        if source.is_dir():
            shutil.copytree(source, target, dirs_exist_ok=True)
        else:
            shutil.copy(source, target)
