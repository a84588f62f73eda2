"""The images that the registry makes up. Words in a name ask for the same faults as on the simulated nodes."""

import io
import tarfile
from functools import cache
from hashlib import sha256
from typing import NamedTuple

from kubectl_kruise.simulate.containers import ALIAS_SUFFIX, CRASHING, CRASHING_LATER, NEVER_READY, UNPULLABLE
from tests.real.harness import packages
from tests.real.harness.shell import call

READINESS_PROBE = {"httpGet": {"path": "/ready", "port": 8080}, "periodSeconds": 1, "timeoutSeconds": 10}


class Blob(NamedTuple):
    data: bytes
    digest: str

    @classmethod
    def of(cls, data):
        return cls(data, f"sha256:{sha256(data).hexdigest()}")


class Image(NamedTuple):
    layers: list[Blob]
    config: dict


def made_up(name):
    """None if it is not to be pulled. Otherwise busybox, with a web server on port 8080.

    /image gives this name. /signature gives a random text, which the first container on a volume at /data writes there.
    """
    if UNPULLABLE in name:
        return None
    name = name.removesuffix(ALIAS_SUFFIX)
    steps = [
        'echo "$IMAGE" >/tmp/image',
        "mkdir -p /data",
        "[ -s /data/signature ] || cat /proc/sys/kernel/random/uuid >/data/signature",
        "cp /data/signature /tmp",
        "sleep 3" if CRASHING_LATER in name else ":",
        "echo cannot open the database >&2; exit 1" if CRASHING in name else 'echo "started $IMAGE"',
        ":" if NEVER_READY in name else "touch /tmp/ready",
        "trap 'exit 0' TERM",
        "httpd -f -p 8080 -h /tmp & wait",
    ]
    # A pod's sandbox shares the port with its containers.
    script = "trap 'exit 0' TERM; sleep inf & wait" if name.startswith("pause:") else "; ".join(steps)
    return Image([busybox_layer()], {"Env": ["PATH=/bin", f"IMAGE={name}"], "Cmd": ["sh", "-c", script]})


@cache
def busybox_layer():
    busybox = packages.debian_program("busybox")
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.addfile(_entry("tmp", type=tarfile.DIRTYPE, mode=0o1777))
        tar.addfile(_entry("bin", type=tarfile.DIRTYPE, mode=0o755))
        tar.add(busybox, "bin/busybox")
        for applet in sorted(set(call(busybox, "--list").split()) - {"busybox"}):
            tar.addfile(_entry(f"bin/{applet}", type=tarfile.SYMTYPE, linkname="busybox"))
    return Blob.of(archive.getvalue())


def _entry(name, **fields):
    entry = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(entry, field, value)
    return entry
