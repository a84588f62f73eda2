"""The plugin as it was at the commit that we promise to work beside, taken from this repository's history."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.required import missing

COMMIT = "9ea911c"
_CHECKOUT = Path(__file__).resolve().parents[2]


def unpack(directory):
    """Skips the test where the history is absent, as in a shallow clone or a source archive."""
    command = ["git", "-C", _CHECKOUT, "archive", COMMIT, "kubectl_kruise"]
    archive = shutil.which("git") and subprocess.run(command, capture_output=True)
    if not archive or archive.returncode:
        missing("history", f"git cannot find the earlier release, commit {COMMIT}; use a full clone")
    subprocess.run(["tar", "-x", "-C", directory], input=archive.stdout, check=True)
    # Were the installed package found first, this release would be tested against itself.
    probe = [sys.executable, "-c", "import kubectl_kruise; print(kubectl_kruise.__file__)"]
    found = subprocess.run(probe, cwd="/", env={"PYTHONPATH": str(directory)}, capture_output=True, text=True)
    assert Path(found.stdout.strip()).is_relative_to(directory), found
    return directory


class EarlierRelease:
    """Like `cluster.kruise` and `cluster.start_kruise`, with that code and this Python."""

    def __init__(self, source, cluster):
        self._source, self._cluster = source, cluster

    def kruise(self, *arguments, **options):
        __tracebackhide__ = True
        return self._cluster.kruise(*arguments, env=self._environment(), **options)

    def start_kruise(self, *arguments, **options):
        return self._cluster.start_kruise(*arguments, env=self._environment(), **options)

    def _environment(self):
        return {"PYTHONPATH": str(self._source)}
