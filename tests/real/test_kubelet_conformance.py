from contextlib import contextmanager

import pytest

from tests.real.harness.cluster import RealCluster
from tests.support.kubelet_conformance import CHECKS, running_checks


class Nodes:
    def __init__(self, cluster):
        self._cluster = cluster
        self.evict = cluster.provoke_eviction

    @contextmanager
    def slow_pull(self, image):
        with self._cluster.registry.slow_pull(image) as pulls:
            yield
            self._cluster.eventually(lambda: pulls)


@pytest.fixture(scope="module")
def outcomes(sandbox, installed_crds, tmp_path_factory):
    folder = tmp_path_factory.mktemp("conformance")
    with (
        RealCluster(sandbox, installed_crds, folder / "kubeconfig", folder) as cluster,
        running_checks(cluster, Nodes(cluster)) as futures,
    ):
        yield futures


@pytest.mark.parametrize("check", CHECKS)
def test_on_real_nodes(outcomes, check):
    outcomes[check].result()
