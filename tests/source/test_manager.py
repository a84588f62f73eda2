import pytest

from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.source.manager import find_manager
from kubectl_kruise.source.reader import Reader
from tests.support.upstream import give_lease_to_manager


@pytest.mark.parametrize(
    ("cluster", "version"),
    [("ours", (1, 9)), ("kruise-1.6.2", (1, 6)), ("kruise-1.9.0", (1, 9)), ("kruise-next", (1, 10))],
    indirect=["cluster"],
)
def test_without_a_deployment_the_crds_tell_the_version(cluster, version):
    manager = find_manager(Reader(cluster.client, KINDS))
    assert (manager.possible_versions, manager.are_gates_guessed) == ((version,), False)


def test_a_leader_with_no_deployment_is_a_manager_that_we_do_not_know(cluster):
    give_lease_to_manager(cluster)
    manager = find_manager(Reader(cluster.client, KINDS))
    assert manager.are_gates_guessed
    assert manager.possible_versions[0] == (1, 6)
