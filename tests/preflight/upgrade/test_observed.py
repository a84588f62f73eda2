"""What kruise-manager did on a real API server when it took over, and then at an apply and at an edit of an image.

A row names only the moments at which the outcome differed from that under the controller before it.
"""

import pytest

from kubectl_kruise.model.manager import Manager
from tests.support.upgrades import PODS, checked, cluster, installed, outcomes_of, workload

RECREATE, IN_PLACE, ONLY = "ReCreate", "InPlaceIfPossible", "InPlaceOnly"
NEW_PODS, NEW_PVCS = "recreated 2", "recreated 2, PVCs 2"


def refusals(result):
    return [each.summary for each in result.findings if each.code == "upgrade-spec-refused"]


@pytest.mark.parametrize("pod", ["plain", "sidecar", "formfeed", "hostport"])
@pytest.mark.parametrize(
    ("kind", "policy", "observed"),
    [
        ("cloneset", RECREATE, {}),
        ("cloneset", IN_PLACE, {"edit": NEW_PVCS}),
        ("asts", RECREATE, {}),
        ("asts", IN_PLACE, {"edit": NEW_PODS}),
        ("ads", RECREATE, {}),
        ("ads", IN_PLACE, {}),
    ],
)
def test_from_our_own_controller_to_1_9_0(kind, policy, pod, observed):
    result = checked(cluster(workload(kind, policy, pod), Manager()), "1.9.0")
    assert (outcomes_of(result), refusals(result)) == (observed, [])


@pytest.mark.parametrize(("kind", "refused"), [("cloneset", "every edit of the template"), ("asts", "every change")])
def test_1_9_0_refuses_its_own_defaults_under_in_place_only(kind, refused):
    result = checked(cluster(workload(kind, ONLY, "plain"), Manager()), "1.9.0")
    assert ([refused in each for each in refusals(result)], outcomes_of(result)) == ([True], {})


@pytest.mark.parametrize("pod", PODS)
@pytest.mark.parametrize("policy", [RECREATE, IN_PLACE])
@pytest.mark.parametrize("kind", ["cloneset", "asts", "ads"])
def test_from_1_6_2_to_1_9_0(kind, policy, pod):
    recreated = NEW_PVCS if kind == "cloneset" else NEW_PODS
    observed = {}
    if pod == "formfeed":
        observed = {"start": recreated if policy == RECREATE else "in place 2"}
    elif pod in ("sidecar", "apparmor", "groups"):
        observed = {"start" if kind == "ads" else "apply": recreated}
    elif pod in ("hostport", "rbd") and kind != "ads":
        observed = {"apply": recreated}
    result = checked(cluster(workload(kind, policy, pod), installed((1, 6))), "1.9.0")
    assert (outcomes_of(result), refusals(result)) == (observed, [])
