from contextlib import nullcontext

import pytest

from kubectl_kruise.model.resources import PODS
from kubectl_kruise.simulate.node import EVICT_ANNOTATION
from tests.support.cluster import Cluster
from tests.support.kubelet_conformance import CHECKS, running_checks


class Nodes:
    def __init__(self, cluster):
        self._cluster = cluster

    def slow_pull(self, image):
        """The word in its tag is enough."""
        return nullcontext()

    def evict(self, pod):
        self._cluster.patch(PODS, pod, {"metadata": {"annotations": {EVICT_ANNOTATION: "true"}}})


@pytest.fixture(scope="module")
def outcomes(sandbox, installed_crds, tmp_path_factory):
    folder = tmp_path_factory.mktemp("conformance")
    with (
        Cluster(sandbox, installed_crds, folder / "kubeconfig", folder) as cluster,
        running_checks(cluster, Nodes(cluster)) as futures,
    ):
        yield futures


@pytest.mark.parametrize("check", CHECKS)
def test_on_simulated_nodes(outcomes, check):
    outcomes[check].result()
