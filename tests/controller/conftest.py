from contextlib import closing

import pytest

from kubectl_kruise.kube.connecting import connect
from kubectl_kruise.kube.connection import ConnectionFlags
from tests.support.launcher import Launched


@pytest.fixture
def proxied_client(proxy):
    with closing(connect(ConnectionFlags(kubeconfig=str(proxy.kubeconfig)))) as client:
        yield client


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
