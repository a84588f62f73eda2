import pytest

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.controller.observing.routing import woken
from kubectl_kruise.kind_api.selection import kind_named, select
from kubectl_kruise.kinds.daemonset.view import AdvancedDaemonSet, NativeDaemonSet
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.snapshot import Snapshot
from tests.support.builders import node, patched, view_of
from tests.support.daemonsets import ALPHA, BETA, IN_PLACE, daemonset, taint


@pytest.mark.parametrize(
    ("kind", "spellings"),
    [
        (NativeDaemonSet, ["ds", "DaemonSet", "daemonsets", "daemonsets.apps", "DaemonSet.v1.apps"]),
        (AdvancedDaemonSet, ["ads", "daemon", "daemonsets.apps.kruise.io", "DaemonSet.v1alpha1.apps.kruise.io"]),
    ],
)
def test_bare_names_mean_the_native_kind(kind, spellings):
    assert {kind_named(each, KINDS.planned, KINDS) for each in spellings} == {kind}


@pytest.mark.parametrize(
    ("version", "rolling", "limits"),
    [
        (BETA, None, (1, 0)),
        (BETA, {"maxSurge": 2}, (0, 2)),
        (BETA, {"maxUnavailable": "10%"}, ("10%", 0)),
        (ALPHA, {"rollingUpdateType": "Surging"}, (0, 1)),
    ],
)
def test_the_webhooks_defaults_apply_in_memory(version, rolling, limits):
    strategy = view_of(daemonset(version=version, rolling=rolling)).update_strategy
    assert (strategy.max_unavailable.written, strategy.max_surge.written) == limits


@pytest.mark.parametrize(
    ("fields", "path"),
    [
        ({"rolling": {"maxUnavailable": 0}}, "maxUnavailable"),
        ({"rolling": {"maxUnavailable": 1, "maxSurge": 1}}, "maxSurge"),
        ({"rolling": {"maxSurge": 1, **IN_PLACE}}, "maxSurge"),
        ({"rolling": {"partition": "101%"}}, "partition"),
        ({"rolling": {"rollingUpdateType": "Surging"}}, "rollingUpdateType"),
        ({"rolling": {"selector": {"pool": "gpu"}}}, "selector.pool"),
        ({"rolling": {"pasued": True}}, "pasued"),
        ({"burstReplicas": -1}, "burstReplicas"),
        ({"replicas": 3}, "replicas"),
        ({"selector": {}}, "selector"),
        ({"lifecycle": {"inPlaceUpdate": {}}}, "inPlaceUpdate"),
        ({"pod": {"restartPolicy": "Never"}}, "restartPolicy"),
        ({"version": ALPHA, "scaleStrategy": {"partitionedScaling": True}}, "scaleStrategy"),
    ],
)
def test_an_invalid_spec_is_refused_by_its_field(fields, path):
    with pytest.raises(InvalidField) as refusal:
        view_of(daemonset(**fields)).validate(Manager())
    assert refusal.value.path.endswith(f".{path}")


@pytest.mark.parametrize(
    ("old", "new", "wakes"),
    [
        (None, node("a"), True),
        (node("a"), None, True),
        (node("a"), node("a", labels={"pool": "gpu"}), True),
        (node("a"), patched(node("a"), **taint("NoSchedule")), True),
        (node("a"), node("a", ready=False), False),
        (node("a"), patched(node("a"), metadata={"resourceVersion": "9", "annotations": {"beat": "9"}}), False),
    ],
)
def test_only_a_node_change_that_can_move_a_pod_wakes_the_loop(old, new, wakes):
    agent = view_of(daemonset())
    found = woken([KINDS.of(AdvancedDaemonSet)], old and view_of(old), new and view_of(new), Snapshot([agent]))
    assert found == ([agent] if wakes else [])


def test_a_native_daemonset_that_is_not_found_points_to_the_advanced_kind():
    assert "write ads/agent" in select(["ds/agent"], KINDS.planned, KINDS, "shop").not_found().remedy
