"""The guides are followed as a reader follows them, and what they show must be what happens."""

import shutil
import subprocess
from pathlib import Path

import pytest

from kubectl_kruise.sandbox.control_plane import Sandbox
from tests.docs.transcripts import lines_not_in, shown_on
from tests.support.plugin import TIMEOUT, environment

CHECKOUT = Path(__file__).parents[2]
# Each walk starts from an empty sandbox, and each of its pages goes on where the one before it ended.
WALKS = [
    ["status"],
    ["plan", "history", "dumps"],
    ["reconcile"],
    ["outage"],
    ["releases"],
    ["timeline"],
    ["preflight"],
    ["upgrading"],
]


def steps_of(walk):
    return [step for name in walk for step in shown_on(CHECKOUT / f"docs/{name}.md")]


@pytest.fixture
def shell(programs, tmp_path):
    """Runs a command line in a clone's root, against an empty sandbox."""
    shutil.copytree(CHECKOUT / "docs/examples", tmp_path / "clone/docs/examples")
    with Sandbox(tmp_path / "sandbox", controllers=["disruption"], crds=True) as sandbox:
        env = environment(sandbox.bin / "kubectl", sandbox.kubeconfig, {"KUBECACHEDIR": str(tmp_path / "cache")})
        merged = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        yield lambda line: subprocess.run(line, shell=True, env=env, cwd=tmp_path / "clone", timeout=TIMEOUT, **merged)


@pytest.mark.cluster
@pytest.mark.parametrize("walk", WALKS, ids="-".join)
def test_a_guide_does_what_it_shows(shell, walk):
    for command, shown in steps_of(walk):
        result = shell(command)
        transcript = f"$ {command}\n{result.stdout}"
        has_failed_check = command.startswith("kubectl kruise preflight") and shown[0].startswith("✖ Failed")
        expected = 2 if has_failed_check else any(line.startswith("error:") for line in shown)
        assert result.returncode == expected, transcript
        assert lines_not_in(shown, result.stdout) == [], transcript


def test_every_guide_that_invites_the_reader_to_follow_it_is_followed():
    pages = (CHECKOUT / "docs").rglob("*.md")
    inviting = {page.stem for page in pages if "Follow along" in page.read_text(encoding="utf-8")}
    assert inviting == {walk[0] for walk in WALKS}


def test_the_readme_shows_only_what_a_guide_shows():
    in_guides = {command: output for walk in WALKS for command, output in steps_of(walk)}
    examples = [step for step in shown_on(CHECKOUT / "README.md") if step.output]
    assert examples
    for command, output in examples:
        assert lines_not_in(output, "\n".join(in_guides[command])) == []
