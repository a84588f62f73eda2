import pytest

from tests.support.manifests import cloneset


@pytest.fixture
def running(cluster):
    """Creates the CloneSet `web` with these fields, and waits for its pods."""

    def start(**spec):
        cluster.create(cloneset(**spec))
        cluster.kruise("reconcile --until-settled")

    return start
