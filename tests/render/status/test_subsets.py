import pytest

from kubectl_kruise.cli.main import run
from tests.support.dumps import first, saved
from tests.support.evidence import running

RULE = {"matchExpressions": [{"key": "zone", "operator": "In", "values": ["west"]}]}
CHOICE = {"apps.kruise.io/matched-workloadspread": '{"name":"zones","subset":"west"}'}


@pytest.mark.parametrize(
    ("message", "is_told_once"),
    [("3 node(s) didn't match Pod's node affinity/selector.", True), ("3 Insufficient cpu.", False)],
)
def test_a_subset_with_no_nodes_is_told_once(tmp_path, capsys, message, is_told_once):
    document = {"apiVersion": "v1", "kind": "List", "items": [each.raw for each in running(replicas=1).snapshot]}
    pod, web = first(document, "Pod"), first(document, "CloneSet")
    del pod["spec"]["nodeName"]
    pod["metadata"].setdefault("annotations", {}).update(CHOICE)
    condition = {"type": "PodScheduled", "status": "False", "message": f"0/3 nodes are available: {message}"}
    pod["status"] = {"phase": "Pending", "conditions": [condition]}
    spec = {
        "targetRef": {"apiVersion": web["apiVersion"], "kind": "CloneSet", "name": "web"},
        "subsets": [{"name": "west", "requiredNodeSelectorTerm": RULE}],
    }
    metadata = {"name": "zones", "namespace": "default", "uid": "zones"}
    spread = {"apiVersion": "apps.kruise.io/v1alpha1", "kind": "WorkloadSpread", "metadata": metadata, "spec": spec}
    document["items"].append(spread)

    run(["status", "-f", saved(tmp_path, document), "--stuck-after=0s"])

    text = capsys.readouterr().out
    assert "error subset-unschedulable" in text
    assert "new-pods-unhealthy" in text
    assert ("error new-pods-unhealthy" not in text) == is_told_once
