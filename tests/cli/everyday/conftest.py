import pytest

from tests.support.manifests import cloneset
from tests.support.proxy import FaultProxy


@pytest.fixture
def proxy(cluster, tmp_path):
    with FaultProxy(cluster.kubeconfig, tmp_path / "proxied") as running:
        yield running


@pytest.fixture
def running(cluster):
    """Creates the CloneSet `web` with these fields, and waits for its pods."""

    def start(**spec):
        cluster.create(cloneset(**spec))
        cluster.kruise("reconcile --until-settled")

    return start
