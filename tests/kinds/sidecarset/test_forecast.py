import pytest

from kubectl_kruise.applying.applier import How
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kinds.sidecarset.view import SidecarSet
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.render.plan.document import review_json
from kubectl_kruise.render.plan.markdown import review_markdown
from kubectl_kruise.simulate.forecast.forecaster import Proposal, forecaster_of
from kubectl_kruise.simulate.forecast.review import Review
from tests.kinds.sidecarset.states import opened, state

NOT_IN_PLACE = "only an image can change in place"
ENV = [{"name": "LEVEL", "value": "debug"}]


def review(folder, name, container, *, is_new=False, **strategy):
    snapshot = opened(folder, state(name)).snapshot
    [live] = snapshot.all(SidecarSet)
    spec = {"selector": live.spec["selector"], "containers": [{"name": "agent", **container}]}
    manifest = {"metadata": {"name": live.name}, "spec": spec | {"updateStrategy": strategy}}
    proposal = Proposal(Identity.of(live), manifest, None if is_new else live, snapshot.all, lambda _: False, How())
    return Review(sidecars=list(forecaster_of(KINDS.of(live)).review(proposal)))


@pytest.mark.parametrize(
    ("name", "container", "strategy", "restarted", "kept"),
    [
        ("healthy", {"image": "agent:1"}, {}, 0, []),
        ("healthy", {"image": "agent:2"}, {}, 4, []),
        ("healthy", {"image": "agent:2"}, {"partition": "90%"}, 1, ["partition 90% holds them"] * 3),
        ("healthy", {"image": "agent:2"}, {"paused": True}, 0, ["its update is paused"] * 4),
        ("healthy", {"image": "agent:2", "env": ENV}, {}, 0, [NOT_IN_PLACE] * 4),
        # This tag changes the default of imagePullPolicy.
        ("healthy", {"image": "agent:latest"}, {}, 0, [NOT_IN_PLACE] * 4),
        ("crashes-in-two-workloads", {"image": "agent:1"}, {}, 2, []),
        ("one-pod-replaced", {"image": "agent:3", "env": ENV}, {}, 1, [NOT_IN_PLACE]),
        ("one-pod-replaced", {"image": "agent:1"}, {}, 0, [NOT_IN_PLACE]),
    ],
)
def test_each_pod_gets_the_change_or_has_a_reason_not_to(name, container, strategy, restarted, kept, tmp_path):
    [forecast] = review_json(review(tmp_path, name, container, **strategy))["sidecarSets"]
    assert sum(len(each["restarted"]) for each in forecast["workloads"]) == restarted
    assert [pod["reason"] for each in forecast["workloads"] for pod in each["kept"]] == kept


def test_the_pods_are_given_by_workload_and_no_gate_fails(tmp_path):
    result = review(tmp_path, "healthy", {"image": "agent:2"})
    text = review_markdown(result)
    assert "the sidecar restarts in 4 pods" in text
    assert text.index("cloneset/api in crash") < text.index("cloneset/web in crash")
    assert result.outcomes == result.unknowns == []


def test_a_new_one_reaches_no_running_pod(tmp_path):
    [forecast] = review(tmp_path, "missing-from-crashing-pods", {"image": "agent:1"}, is_new=True).sidecars
    assert (forecast.is_new, forecast.restarted, forecast.kept) == (True, 0, 2)
