import pytest

from kubectl_kruise.model.eligibility import Eligibility, Fit, node_of, pinned_to
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from tests.support.builders import node

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def fit(spec, **node_fields):
    return Eligibility(spec).of(Node(node("a", labels={"pool": "gpu", "cores": "8"}, **node_fields))).fit


def affinity(*terms):
    return {"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": list(terms)}}}}


def labels(key, operator, *values):
    return {"matchExpressions": [{"key": key, "operator": operator, "values": list(values)}]}


def name(operator, *values):
    return {"matchFields": [{"key": "metadata.name", "operator": operator, "values": list(values)}]}


@pytest.mark.parametrize(
    ("spec", "fits"),
    [
        ({}, True),
        ({"nodeName": "a"}, True),
        ({"nodeName": "b"}, False),
        ({"nodeSelector": {"pool": "gpu"}}, True),
        ({"nodeSelector": {"pool": "gpu", "zone": "x"}}, False),
        ({"affinity": {"nodeAffinity": {}}}, True),
        (affinity(labels("pool", "In", "cpu"), labels("pool", "Exists")), True),
        (affinity(labels("pool", "In", "gpu") | name("NotIn", "a")), False),
        (affinity(labels("zone", "NotIn", "x")), True),
        (affinity(labels("pool", "DoesNotExist")), False),
        (affinity(labels("cores", "Gt", "4")), True),
        (affinity(labels("cores", "Lt", "8")), False),
        (affinity(labels("pool", "Gt", "4")), False),
        (affinity(name("In", "a")), True),
        (affinity(), False),
        (affinity({}), False),
        (affinity(name("In", "a", "b")), False),
        (affinity(labels("cores", "Gt", "few")), False),
        (affinity(labels("zone", "NotIn")), False),
        (affinity(labels("pool", "Like", "gpu")), False),
        (affinity(labels("pool", "Like", "gpu"), name("In", "a")), True),
    ],
)
def test_a_node_must_meet_the_name_the_selector_and_one_sound_affinity_term(spec, fits):
    assert fit(spec) is (Fit.ELIGIBLE if fits else Fit.EXCLUDED)


@pytest.mark.parametrize(
    ("effect", "toleration", "expected"),
    [
        ("NoExecute", None, Fit.EXCLUDED),
        ("NoSchedule", None, Fit.KEEP_ONLY),
        ("PreferNoSchedule", None, Fit.ELIGIBLE),
        ("NoExecute", {"operator": "Exists"}, Fit.ELIGIBLE),
        ("NoExecute", {"key": "team", "value": "ml", "tolerationSeconds": 1}, Fit.ELIGIBLE),
        ("NoExecute", {"key": "team", "operator": "Equal", "value": "web"}, Fit.EXCLUDED),
        ("NoExecute", {"key": "team", "operator": "Exists", "effect": "NoSchedule"}, Fit.EXCLUDED),
        ("NoSchedule", {"key": "other", "operator": "Exists"}, Fit.KEEP_ONLY),
    ],
)
def test_an_untolerated_taint_keeps_new_pods_away_or_evicts(effect, toleration, expected):
    taints = [{"key": "team", "value": "ml", "effect": effect}]
    assert fit({"tolerations": [toleration] if toleration else []}, taints=taints) is expected


def test_a_cordoned_or_unready_node_is_eligible_but_one_without_network_only_for_the_hosts_own():
    def tainted(trouble, effect):
        return [{"key": f"node.kubernetes.io/{trouble}", "effect": effect}]

    assert fit({}, unschedulable=True, taints=tainted("unschedulable", "NoSchedule")) is Fit.ELIGIBLE
    assert fit({}, ready=False, taints=tainted("not-ready", "NoExecute")) is Fit.ELIGIBLE
    assert fit({}, taints=tainted("network-unavailable", "NoSchedule")) is Fit.KEEP_ONLY
    assert fit({"hostNetwork": True}, taints=tainted("network-unavailable", "NoSchedule")) is Fit.ELIGIBLE


def test_a_daemons_toleration_replaces_the_templates_limited_one_where_it_stands():
    lasting = {"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute"}
    tolerations = pinned_to("a", {"tolerations": [lasting | {"tolerationSeconds": 30}]})["tolerations"]
    assert tolerations[0] == lasting
    assert [each["key"].rpartition("/")[2] for each in tolerations[1:]] == [
        *("not-ready", "disk-pressure", "memory-pressure", "pid-pressure", "unschedulable")
    ]


def test_the_pin_replaces_the_required_terms_and_keeps_every_other_affinity():
    spec = affinity(labels("pool", "Exists"), name("In", "b"))
    spec["affinity"]["podAntiAffinity"] = {}
    pinned = pinned_to("a", spec)
    assert pinned["affinity"] == affinity(name("In", "a"))["affinity"] | {"podAntiAffinity": {}}


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({"nodeName": "b", **affinity(name("In", "a"))}, "b"),
        (affinity(name("NotIn", "b"), name("In", "a")), "a"),
        (affinity(name("In", "a", "b")), ""),
        ({}, ""),
    ],
)
def test_a_pods_node_is_where_it_is_bound_or_else_pinned(spec, expected):
    assert node_of(Pod({"metadata": {"name": "pod"}, "spec": spec})) == expected
