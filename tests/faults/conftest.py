from contextlib import closing

import pytest

from tests.faults.harness import Harness
from tests.faults.observer import Observer


@pytest.fixture
def harness(cluster, tmp_path):
    with closing(cluster.sandbox.client(pool_size=64)) as client, Observer(client) as observer:
        yield Harness(cluster.sandbox, client, observer, tmp_path)
