import pytest

from tests.support.launcher import Launched


@pytest.fixture
def launch(proxy, tmp_path):
    """Starts the plugin behind the proxy, in a process that `alter` has patched."""
    started = []

    def launch(line, alter):
        started.append(Launched(line, proxy.kubeconfig, tmp_path / f"log-{len(started)}", alter))
        return started[-1]

    yield launch
    for process in started:
        process.kill()
