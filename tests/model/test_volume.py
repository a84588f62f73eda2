import pytest

from kubectl_kruise.formats.dump.masked_objects import masked
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.manager import NEWEST_VERSION
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.volume import Volume


def in_zones(*zones):
    terms = [{"matchExpressions": [{"key": "zone", "operator": "In", "values": [zone]}]} for zone in zones]
    spec = {"nodeAffinity": {"required": {"nodeSelectorTerms": terms}}} if zones else {}
    status = {"phase": "Released", "lastPhaseTransitionTime": "1970-01-01T00:01:00Z"}
    return Volume({"metadata": {"name": "disk"}, "spec": spec | {"hostPath": {"path": "/private"}}, "status": status})


@pytest.mark.parametrize(("zones", "is_reachable"), [((), True), (("a",), True), (("b",), False), (("b", "a"), True)])
def test_a_node_must_meet_one_term_also_in_a_masked_dump(zones, is_reachable):
    node = Node({"metadata": {"name": "one", "labels": {"zone": "a"}}})
    copy = Volume(*masked([in_zones(*zones)], NEWEST_VERSION, KINDS))
    assert in_zones(*zones).is_reachable_from(node) == copy.is_reachable_from(node) == is_reachable
    assert (copy.phase, copy.phase_since) == ("Released", 60)
    assert "private" not in str(copy.raw)
