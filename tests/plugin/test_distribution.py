"""The archive, its manifest and its launcher. One build and one installed environment serve every test."""

import configparser
import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
from pathlib import Path
from subprocess import PIPE
from types import SimpleNamespace

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from distribution import krew
from kubectl_kruise import __version__
from tests.support.plugin import TIMEOUT
from tests.support.waiting import eventually

VERSION_LINE = f"kubectl-kruise {__version__}\n"
TEMPLATE = (krew.CHECKOUT / "krew-manifest.yaml").read_text()
packaging = pytest.mark.packaging


class Installation:
    """The archive, unpacked and linked as krew does it, with a cache of its own."""

    def __init__(self, archive, root):
        self.root = root
        with tarfile.open(archive) as packed:
            packed.extraction_filter = getattr(tarfile, "data_filter", None)
            packed.extractall(root / "store")
        self.link = root / "bin/kubectl-kruise"
        self.link.parent.mkdir()
        self.link.symlink_to(root / "store/kubectl-kruise")
        self.cache = root / "the cache"
        self.env = {**os.environ, "XDG_CACHE_HOME": str(self.cache), "KUBECONFIG": os.devnull}
        self.env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def start(self, *args, after="", **env):
        """`after` is Python code to run first, which makes this interpreter pass for another."""
        launch = f"import runpy, sys; {after}; runpy.run_path({str(self.link)!r}, run_name='__main__')"
        command = [sys.executable, "-c", launch] if after else [self.link]
        options = {"env": self.env | env, "cwd": self.root, "text": True, "start_new_session": True}
        return subprocess.Popen([*command, *args], stdout=PIPE, stderr=PIPE, **options)

    def run(self, *args, **options):
        return outcome(self.start(*args, **options))

    def find(self, pattern):
        return list(self.cache.glob(f"kubectl-kruise/environments/*/{pattern}"))


def outcome(process):
    stdout, stderr = process.communicate(timeout=TIMEOUT)
    assert "Traceback" not in stderr, stderr
    return SimpleNamespace(status=process.returncode, stdout=stdout, stderr=stderr)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    manifest, archive = krew.build(krew.CHECKOUT, tmp_path_factory.mktemp("dist"), url="")
    return SimpleNamespace(manifest=manifest, archive=archive)


@pytest.fixture
def unused(built, tmp_path):
    return Installation(built.archive, tmp_path)


@pytest.fixture(scope="module")
def installed(built, tmp_path_factory):
    """Set up the hard way: one first run is killed midway, and then two more race each other."""
    installation = Installation(built.archive, tmp_path_factory.mktemp("krew"))
    killed = installation.start("--version")
    eventually(lambda: installation.find("bin/pip"), TIMEOUT)
    os.killpg(killed.pid, signal.SIGKILL)
    assert outcome(killed).status == -signal.SIGKILL
    racing = [installation.start("--version") for _ in range(2)]
    installation.first_runs = [outcome(process) for process in racing]
    return installation


@pytest.mark.parametrize(
    "text",
    [TEMPLATE, krew.fill_manifest(TEMPLATE, version="v1.0.0-rc.1", digest="1" * 64, url="https://example.com/a#b")],
    ids=["template", "filled"],
)
def test_the_manifest_keeps_krews_rules(text):
    manifest = yaml.safe_load(text)
    spec = manifest["spec"]
    (platform,) = spec["platforms"]
    assert (manifest["apiVersion"], manifest["kind"]) == ("krew.googlecontainertools.github.com/v1alpha2", "Plugin")
    assert manifest["metadata"]["name"] == "kruise"
    assert re.fullmatch(r"v\d+\.\d+\.\d+(-[\w.]+)?", spec["version"])
    assert re.fullmatch(r".+", spec["shortDescription"])
    assert re.fullmatch(r"[0-9a-f]{64}", platform["sha256"])
    assert platform["uri"] == ("unpublished" if text is TEMPLATE else "https://example.com/a#b")
    assert platform["selector"] == {
        "matchExpressions": [{"key": "os", "operator": "In", "values": ["darwin", "linux"]}]
    }


@pytest.mark.parametrize(("python", "semantic"), [("1.2.3", "v1.2.3"), ("1.0.0rc1", "v1.0.0-rc.1")])
def test_versions_are_respelt_for_krew(python, semantic):
    assert krew.semantic_version(python) == semantic


@pytest.mark.parametrize("python", ["3.10", "3.11", "3.12", "3.13"])
def test_every_dependency_has_one_pin_that_satisfies_it(python):
    def applicable(text):
        found = [Requirement(line) for line in text.splitlines() if line and not line.startswith("#")]
        versions = {"python_version": python, "python_full_version": f"{python}.0"}
        return [each for each in found if not each.marker or each.marker.evaluate(versions)]

    setup = configparser.ConfigParser()
    setup.read(krew.CHECKOUT / "setup.cfg")
    pins = applicable((krew.CHECKOUT / "plugin/requirements.txt").read_text())
    for wanted in applicable(setup["options"]["install_requires"] + setup["options.extras_require"]["sandbox"]):
        versions = [str(pin.specifier).lstrip("=") for pin in pins if pin.name == canonicalize_name(wanted.name)]
        assert [version in wanted.specifier for version in versions] == [True], f"{wanted}: run 'make pins'"


@packaging
def test_the_archive_keeps_krews_rules_and_matches_its_manifest(built):
    text = built.manifest.read_text()
    spec = yaml.safe_load(text)["spec"]
    (platform,) = spec["platforms"]
    assert platform["sha256"] == hashlib.sha256(built.archive.read_bytes()).hexdigest()
    assert spec["version"] == krew.semantic_version(__version__)
    assert "--archive" in text.splitlines()[0]
    assert "PLACEHOLDER" not in text
    with tarfile.open(built.archive, "r:gz") as archive:
        members = {member.name: member for member in archive}
    assert all(each.isfile() and ".." not in name and not name.startswith("/") for name, each in members.items())
    assert {"LICENSE", "requirements.txt", f"kubectl_kruise-{__version__}-py3-none-any.whl"} <= members.keys()
    assert members[platform["bin"]].mode == members["kubectl_complete-kruise"].mode == 0o755


@pytest.fixture(scope="module")
def rebuilt(tmp_path_factory):
    """Module-scoped like the others, so that pip runs before a test's own set-up drops the proxy settings."""
    tmp_path = tmp_path_factory.mktemp("elsewhere")
    umask = os.umask(0o077)
    try:
        ignored = shutil.ignore_patterns(".*", "build", "dist", "tests")
        shutil.copytree(krew.CHECKOUT, tmp_path / "copy", ignore=ignored, copy_function=shutil.copyfile)
        return krew.build(tmp_path / "copy", tmp_path / "dist", url="")
    finally:
        os.umask(umask)


@packaging
def test_another_checkout_with_other_times_and_modes_builds_the_same_bytes(built, rebuilt):
    manifest, archive = rebuilt
    assert archive.read_bytes() == built.archive.read_bytes()
    assert manifest.read_bytes() == built.manifest.read_bytes()


@packaging
def test_after_a_killed_first_run_two_at_once_both_work_and_one_sets_up(installed):
    assert [(run.status, run.stdout) for run in installed.first_runs] == [(0, VERSION_LINE)] * 2
    assert sum("Setting up" in run.stderr for run in installed.first_runs) == 1


@packaging
def test_later_runs_are_silent_and_import_nothing_from_the_working_directory(installed):
    (installed.root / "click.py").write_text("raise SystemExit('the wrong click')")
    assert vars(installed.run("--version")) == {"status": 0, "stdout": VERSION_LINE, "stderr": ""}
    assert installed.run("no-such-command").status == 1


@packaging
def test_the_wheel_holds_every_file_and_its_scripts_run_outside_the_checkout(installed):
    def files(package):
        return {path.relative_to(package) for path in package.rglob("[!.]*.*") if "__pycache__" not in path.parts}

    (package,) = installed.find("lib/*/site-packages/kubectl_kruise")
    (scripts,) = installed.find("bin")
    pages = {"symptoms" / path for path in files(krew.CHECKOUT / "docs/symptoms")}
    assert files(package) == files(krew.CHECKOUT / "kubectl_kruise") | pages
    options = {"env": {"PATH": str(scripts), "KUBECONFIG": os.devnull}, "cwd": installed.root, "text": True}
    assert subprocess.check_output(["kubectl_complete-kruise", "completion", "z"], **options) == "zsh\n:4\n"


@packaging
def test_an_upgraded_python_does_not_use_the_old_environment(installed):
    assert installed.run("__complete", "completion", "z", after="pass").stdout == "zsh\n:4\n"
    assert installed.run("__complete", "completion", "z", after="sys.version += 'newer'").stdout == ":4\n"


@packaging
def test_completion_before_the_first_run_is_silent_and_installs_nothing(unused):
    assert vars(unused.run("__complete", "sta")) == {"status": 0, "stdout": ":4\n", "stderr": ""}
    assert not unused.cache.exists()


@packaging
@pytest.mark.parametrize(
    ("options", "explanation"),
    [
        ({"after": "sys.version_info = (3, 9, 0)"}, "needs Python 3.10 or later"),
        ({"after": "sys.modules['ensurepip'] = None"}, "lacks the venv or ensurepip module"),
        ({"XDG_CACHE_HOME": os.devnull}, "set XDG_CACHE_HOME"),
        ({"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": ""}, "pip could not install the dependencies"),
    ],
)
def test_a_first_run_that_cannot_succeed_says_why_and_leaves_no_environment(unused, options, explanation):
    run = unused.run("status", **options)
    assert (run.status, run.stdout) == (1, "")
    assert explanation in run.stderr.splitlines()[-1]
    assert not unused.find("bin")


@packaging
def test_the_sandbox_asks_for_its_extra_packages(installed):
    run = installed.run("sandbox", "down", PIP_NO_INDEX="1", PIP_FIND_LINKS="")
    assert "Setting up kubectl kruise with its sandbox" in run.stderr
    assert installed.run("sandbox", "--help").stderr == ""
