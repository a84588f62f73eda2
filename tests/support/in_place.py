"""A workload of each kind that updates its one pod in place."""

import pytest

from tests.support.builders import node, patched
from tests.support.daemonsets import IN_PLACE, daemonset
from tests.support.manifests import cloneset
from tests.support.statefulsets import statefulset
from tests.support.world import World

MANIFESTS = {
    "CloneSet": cloneset(replicas=1, pvcs=True, updateStrategy={"type": "InPlaceIfPossible"}),
    "StatefulSet": statefulset(replicas=1, pvcs=True, parallel=True, rolling={"podUpdatePolicy": "InPlaceIfPossible"}),
    "DaemonSet": daemonset(rolling=IN_PLACE),
}
READS_LABEL = {
    "name": "app",
    "image": "shop:1",
    "env": [{"name": "MODE", "valueFrom": {"fieldRef": {"fieldPath": "metadata.labels['mode']"}}}],
}
each_kind = pytest.mark.parametrize("kind", MANIFESTS)


def running_in_place(kind, container, metadata=None, **options):
    template = {"metadata": metadata or {}, "spec": {"containers": [container]}}
    return World.running(patched(MANIFESTS[kind], spec={"template": template}), node("a"), **options)
