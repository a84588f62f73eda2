import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import rattler
from rattler.exceptions import SolverError

from kubectl_kruise.cli.main import run
from kubectl_kruise.common.errors import UserError
from kubectl_kruise.sandbox.programs import PROGRAMS, find_programs


def add_programs(folder):
    folder.mkdir(parents=True)
    for name in PROGRAMS:
        (folder / name).touch(mode=0o755)


@pytest.fixture
def channel(monkeypatch, tmp_path):
    """Stands in for the download. Each fetch is counted, and raises the next of `failures` once it has unpacked."""

    class Channel:
        def __init__(self):
            self.fetches = 0
            self.failures = []

        async def solve(self, *arguments, **options):
            return []

        async def install(self, records, target_prefix, **options):
            self.fetches += 1
            add_programs(target_prefix / "bin")
            if self.failures:
                raise self.failures.pop()

    stand_in = Channel()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("KUBEBUILDER_ASSETS", raising=False)
    monkeypatch.setattr(rattler, "solve", stand_in.solve)
    monkeypatch.setattr(rattler, "install", stand_in.install)
    return stand_in


def test_kubebuilder_assets_come_first(channel, monkeypatch, tmp_path):
    add_programs(tmp_path / "assets")
    monkeypatch.setenv("KUBEBUILDER_ASSETS", str(tmp_path / "assets"))
    assert find_programs() == {name: tmp_path / "assets" / name for name in PROGRAMS}
    assert channel.fetches == 0

    (tmp_path / "assets/kube-controller-manager").unlink()
    found = find_programs()
    assert found["etcd"] == tmp_path / "assets/etcd"
    assert found["kube-controller-manager"].is_relative_to(tmp_path / "cache")


def test_concurrent_callers_fetch_once(channel):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: find_programs(), range(4)))
    assert results == [results[0]] * 4
    assert channel.fetches == 1


@pytest.mark.parametrize(
    ("failure", "message"), [(OSError("no\nroute"), "conda-forge: no route"), (SolverError("x"), "for this platform")]
)
def test_a_failed_fetch_is_explained_and_done_again(channel, failure, message):
    channel.failures.append(failure)
    with pytest.raises(UserError, match=message):
        find_programs()
    find_programs()
    assert channel.fetches == 2


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch, capsys, tmp_path):
    monkeypatch.setitem(sys.modules, "rattler", None)
    assert run(["sandbox", "up", "--dir", str(tmp_path)]) == 1
    assert "install with the [sandbox] extra" in capsys.readouterr().err
