import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest


@pytest.mark.cluster
def test_the_demo_tells_its_whole_story_and_leaves_nothing_behind(programs, tmp_path):
    plugin = Path(sys.executable).with_name("kubectl-kruise")
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    result = subprocess.run(
        [plugin, "demo"], env=environment, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )

    assert result.returncode == 0, result.stdout + result.stderr
    story = ["$ kubectl kruise reconcile --once", "update in place", "terminating-finalizer", "pod-name-held"]
    story += [
        "disablePVCReuse",
        "hand over to pod/",
        "$ kubectl kruise history truncate",
        "deleted controllerrevision/",
    ]
    rest = result.stdout
    for moment in story:
        assert moment in rest
        rest = rest[rest.index(moment) :]
    assert list(tmp_path.iterdir()) == []
    assert not [
        each for each in psutil.process_iter(["cmdline"]) if str(tmp_path) in " ".join(each.info["cmdline"] or ())
    ]
