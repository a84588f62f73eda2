import pytest

from kubectl_kruise.diagnose.report import examine
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kinds.registry import KINDS
from tests.support import estate
from tests.support.evidence import running


@pytest.mark.parametrize(
    ("is_cordoned", "budgets", "is_told"),
    [
        (True, [estate.pdb(3, 3)], True),
        (True, [estate.pdb(3, 0), estate.pdb(3, 0, name="again")], True),
        (False, [estate.pdb(3, 3)], False),
        (True, [estate.pdb(3, 2)], False),
        (True, [estate.pdb(3, 3, selector={"matchLabels": {"app": "other"}})], False),
        (True, [], False),
    ],
)
def test_status_tells_of_a_pod_that_a_budget_keeps_on_a_cordoned_node(is_cordoned, budgets, is_told):
    world = running()
    name = world.pods[0].node_name
    snapshot = estate.snapshot_of(*world.snapshot, estate.node(name, unschedulable=is_cordoned), *budgets)
    report = examine([world.workload], snapshot, Context(world.now, world.context.manager, kinds=KINDS))
    assert [(each.code, f"{name} is cordoned" in each.evidence) for each in report.all_findings] == [
        ("drain-blocked", True)
    ] * is_told
    assert not report.has_errors
