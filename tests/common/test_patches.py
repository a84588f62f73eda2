from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kubectl_kruise.common.patches import merge_diff, patched, strategically_patched, three_way_merge

KEYS = st.sampled_from("abc")
VALUES = st.recursive(
    st.sampled_from([0, 2, "", "x", [], [2]]), lambda inner: st.dictionaries(KEYS, inner), max_leaves=6
)


@pytest.mark.parametrize(
    ("target", "patch", "result"),
    [
        ({"a": {"b": 1, "c": 2}}, {"a": {"b": None, "d": 3}}, {"a": {"c": 2, "d": 3}}),
        ({"a": [1, 2]}, {"a": [None]}, {"a": [None]}),
        ({"a": 1}, {"a": {"b": None}}, {"a": {}}),
    ],
)
def test_a_merge_patch_merges_maps_and_replaces_the_rest(target, patch, result):
    assert patched(target, patch) == result


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(KEYS, VALUES), st.dictionaries(KEYS, VALUES))
def test_a_diff_leads_from_old_to_new_and_mutates_neither(old, new):
    before = deepcopy((old, new))
    assert patched(old, merge_diff(old, new)) == new
    assert (old, new) == before


def test_a_diff_holds_only_what_changed():
    old = {"same": [1], "map": {"same": 1, "gone": 1}, "type": [1]}
    assert merge_diff(old, {"same": [1], "map": {"same": 1}, "type": [True]}) == {"map": {"gone": None}, "type": [True]}


def test_containers_and_conditions_merge_by_key():
    pod = {
        "spec": {"containers": [{"name": "a", "image": "a:1", "args": ["x"]}, {"name": "b", "image": "b:1"}]},
        "status": {"conditions": [{"type": "Ready", "status": "False", "reason": "Starting"}]},
    }
    before = deepcopy(pod)
    conditions = [{"type": "Ready", "reason": None}, {"type": "Gate", "status": "True"}]
    result = strategically_patched(
        pod, {"spec": {"containers": [{"name": "a", "image": "a:2"}]}, "status": {"conditions": conditions}}
    )
    assert result["spec"]["containers"][0] == {"name": "a", "image": "a:2", "args": ["x"]}
    assert result["spec"]["containers"][1] is pod["spec"]["containers"][1]
    assert result["status"]["conditions"] == [{"type": "Ready", "status": "False"}, conditions[1]]
    assert pod == before


@pytest.mark.parametrize(
    ("patch", "finalizers", "owners"),
    [
        ({"finalizers": ["b", "c"]}, "abc", "12"),
        ({"$deleteFromPrimitiveList/finalizers": ["a"]}, "b", "12"),
        ({"ownerReferences": [{"uid": "1", "$patch": "delete"}]}, "ab", "2"),
    ],
)
def test_finalizers_and_owners_change_one_at_a_time(patch, finalizers, owners):
    pod = {"metadata": {"finalizers": ["a", "b"], "ownerReferences": [{"uid": "1"}, {"uid": "2"}]}}
    assert strategically_patched(pod, {"metadata": patch}) == {
        "metadata": {"finalizers": list(finalizers), "ownerReferences": [{"uid": uid} for uid in owners]}
    }


def test_apply_removes_only_what_an_earlier_apply_set():
    live = {"spec": {"replicas": 9, "paused": True, "defaulted": 1, "list": [1, 2]}}
    manifest = {"spec": {"replicas": 3, "list": [3]}}
    applied = {"spec": {"replicas": 3, "paused": True}}
    assert three_way_merge(applied, manifest, live) == {"spec": {"replicas": 3, "defaulted": 1, "list": [3]}}
    assert three_way_merge(None, manifest, live)["spec"]["paused"] is True
