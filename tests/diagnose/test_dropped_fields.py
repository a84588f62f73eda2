"""A template field that the manager does not know is named, before the change and after it."""

import json

import pytest

from kubectl_kruise.common.patches import patched
from kubectl_kruise.diagnose.dropped_fields import dropped_field_notes
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.objects import LAST_APPLIED_ANNOTATION
from kubectl_kruise.simulate.forecast import applied, as_manifest, forecast_each_way
from tests.support.daemonsets import NodeWorld, daemonset
from tests.support.evidence import report_of
from tests.support.manifests import cloneset
from tests.support.statefulsets import statefulset

CONTAINER = {"name": "app", "image": "shop:1", "lifecycle": {"stopSignal": "SIGUSR1"}}
NEWER = {"spec": {"template": {"spec": {"hostnameOverride": "web", "containers": [CONTAINER]}}}}
PATHS = ("spec.template.spec.hostnameOverride", "spec.template.spec.containers[0].lifecycle.stopSignal")
KINDS = pytest.mark.parametrize("manifest", [cloneset(), statefulset(), daemonset()], ids=lambda each: each["kind"])


def names_both(notes):
    return [all(path in note for path in PATHS) for note in notes] == [True]


@KINDS
@pytest.mark.parametrize("is_new", [False, True])
def test_a_forecast_warns_of_them(manifest, is_new):
    world = NodeWorld.running(manifest)
    written = as_manifest(patched(manifest, NEWER), "other" if is_new else world.workload.namespace)
    change = applied(type(world.workload), written, None if is_new else world.workload)
    [result] = forecast_each_way([change], world.snapshot, world.context)
    assert names_both(result.warnings)


@KINDS
def test_status_notes_them(manifest):
    assert report_of(NodeWorld.running(manifest)).workloads[0].summary.notices == ()
    assert names_both(report_of(NodeWorld.running(patched(manifest, NEWER))).workloads[0].summary.notices)


@pytest.mark.parametrize(("record", "count"), [(json.dumps(NEWER), 1), ('{"spec": 1}', 0), ("{", 0)])
def test_status_notes_those_that_a_webhook_took_out_of_what_was_applied(record, count):
    world = NodeWorld.running(patched(cloneset(), {"metadata": {"annotations": {LAST_APPLIED_ANNOTATION: record}}}))
    assert [PATHS[0] in note for note in report_of(world).workloads[0].summary.notices] == [True] * count


@pytest.mark.parametrize(
    ("manager", "words"),
    [
        (Manager((1, 9)), None),
        (Manager((1, 6)), "kruise-manager 1.6 does not know"),
        (Manager().unread(), "if kruise-manager is as old as 1.6"),
    ],
)
def test_the_release_decides(manager, words):
    notes = dropped_field_notes({"spec": {"initContainers": [{"restartPolicy": "Always"}]}}, manager)
    assert [note.startswith(words) for note in notes] == ([True] if words else [])
