"""In this folder, `sandbox` and `cluster` have real nodes."""

import pytest

from kubectl_kruise.common.errors import UserError
from tests.real.harness.cluster import RealCluster
from tests.real.harness.control_plane import RealSandbox


@pytest.fixture(scope="session")
def sandbox():
    try:
        running = RealSandbox()
        running.start()
    except UserError as error:
        pytest.exit(f"cannot run real nodes: {error}", returncode=1)
    return running


@pytest.fixture
def cluster(sandbox, installed_crds, own_kubeconfig, tmp_path_factory):
    with RealCluster(sandbox, installed_crds, own_kubeconfig, tmp_path_factory.mktemp("cwd")) as fresh:
        yield fresh
