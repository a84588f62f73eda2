import pytest

from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.source.members import covering

TIERS = {"matchExpressions": [{"key": "tier", "operator": "NotIn", "values": ["db"]}]}


def labelled(**labels):
    return {"matchLabels": labels}


@pytest.mark.parametrize(
    ("selectors", "expected"),
    [
        ([TIERS, TIERS], "tier notin (db)"),
        ([labelled(app="web", tier="a"), labelled(app="api")], "app in (api,web)"),
        (
            [labelled(app="web"), {"matchExpressions": [{"key": "app", "operator": "In", "values": ["a"]}]}],
            "app in (a,web)",
        ),
        ([labelled(app="web"), labelled(name="api")], ""),
        ([labelled(tier="web"), TIERS], ""),
        ([labelled(app="web"), None], ""),
        ([labelled(app="web"), labelled(app=7)], ""),
        ([labelled(app=f"web-{number}", team="shop") for number in range(200)], "team in (shop)"),
    ],
)
def test_one_selector_leaves_out_no_pod_of_any_workload(selectors, expected):
    workloads = [CloneSet({"metadata": {"name": "web"}, "spec": {"selector": each}}) for each in selectors]
    assert str(covering(workloads)) == expected
