import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kind_api.selection import kind_named, select
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kinds.statefulset.slots import Slots, ordinal_in
from kubectl_kruise.kinds.statefulset.view import AdvancedStatefulSet, NativeStatefulSet
from kubectl_kruise.model.manager import Manager
from tests.support.builders import patched, view_of
from tests.support.statefulsets import rolling_update, statefulset

SMALL = st.integers(0, 12)


@settings(derandomize=True, database=None, deadline=None)
@given(SMALL, SMALL, st.lists(st.tuples(SMALL, st.integers(1, 4)), max_size=4))
def test_slots_are_the_first_ordinals_that_are_not_reserved(start, count, gaps):
    reserved = [range(first, first + length) for first, length in gaps]
    expected = [each for each in range(start, 50) if not any(each in gap for gap in reserved)][:count]
    slots = Slots(start, count, reserved)
    assert list(slots) == [each for each in range(50) if each in slots] == expected
    assert [slots.below(each) for each in expected] == list(range(count))


def test_a_huge_reservation_is_never_listed():
    assert list(Slots(0, 2, [range(1, 2_000_000_000)])) == [0, 2_000_000_000]


@pytest.mark.parametrize(
    ("name", "ordinal"),
    [("db-0", 0), ("db-12", 12), ("db-01", None), ("db-", None), ("db-1-2", None), ("db-2147483648", None)],
)
def test_only_a_plain_32_bit_number_is_an_ordinal(name, ordinal):
    assert ordinal_in(name, "db") == ordinal


@pytest.mark.parametrize(
    ("kind", "spellings"),
    [
        (NativeStatefulSet, ["sts", "StatefulSet", "statefulsets", "statefulsets.apps", "StatefulSet.v1.apps"]),
        (AdvancedStatefulSet, ["asts", "statefulsets.apps.kruise.io", "StatefulSet.v1beta1.apps.kruise.io"]),
    ],
)
def test_the_bare_name_means_the_native_kind(kind, spellings):
    assert {kind_named(spelling, KINDS.planned, KINDS) for spelling in spellings} == {kind}


def test_a_native_set_that_is_not_found_points_to_the_advanced_kind():
    assert "write asts/db" in select(["sts/db"], KINDS.planned, KINDS, "default").not_found().remedy


ROLLING = "spec.updateStrategy.rollingUpdate"
PARALLEL = {"podManagementPolicy": "Parallel"}


@pytest.mark.parametrize(
    ("spec", "path"),
    [
        ({"replicas": -1}, "spec.replicas"),
        ({"revisionHistoryLimit": -1}, "spec.revisionHistoryLimit"),
        ({"minReadySeconds": 5}, "spec.minReadySeconds"),
        ({"podManagementPolicy": "parallel"}, "spec.podManagementPolicy"),
        ({"ordinals": {"start": -1}}, "spec.ordinals.start"),
        *(({"reserveOrdinals": [1, bad]}, "spec.reserveOrdinals[1]") for bad in ("3", "5-3", "a-b", -1, True, None)),
        ({"scaleStrategy": {"maxUnavailable": 2}}, "spec.scaleStrategy.maxUnavailable"),
        ({"updateStrategy": {"type": "OnDelete", "rollingUpdate": {}}}, ROLLING),
        (rolling_update(partition="50%"), f"{ROLLING}.partition"),
        (rolling_update(maxUnavailable="50%"), f"{ROLLING}.maxUnavailable"),
        (rolling_update(maxUnavailable="0%") | PARALLEL, f"{ROLLING}.maxUnavailable"),
        (rolling_update(minReadySeconds=301), f"{ROLLING}.minReadySeconds"),
        (rolling_update(unorderedUpdate={}), f"{ROLLING}.unorderedUpdate"),
        (rolling_update(podUpdatePolicy="InPlaceOnly"), "spec.template.spec.readinessGates"),
        ({"template": {"spec": {"restartPolicy": "Never"}}}, "spec.template.spec.restartPolicy"),
        (
            {"persistentVolumeClaimRetentionPolicy": {"whenScaled": "delete"}},
            "spec.persistentVolumeClaimRetentionPolicy.whenScaled",
        ),
        (
            {
                "volumeClaimTemplates": [
                    {"metadata": {"name": "a"}, "spec": {"resources": {"requests": {"storage": "x"}}}}
                ]
            },
            "spec.volumeClaimTemplates[0].spec.resources.requests.storage",
        ),
    ],
    ids=str,
)
def test_a_malformed_field_is_named_and_never_guessed_at(spec, path):
    with pytest.raises(InvalidField) as raised:
        view_of(patched(statefulset(), spec=spec)).validate(Manager())
    assert raised.value.path == path
