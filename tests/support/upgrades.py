"""Workloads on which versions of kruise-manager differ, and clusters in memory that hold them."""

import json
from dataclasses import replace

from kubectl_kruise.common.patches import patched
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.objects import LAST_APPLIED_ANNOTATION
from kubectl_kruise.preflight.upgrade.report import upgrade_preflight
from kubectl_kruise.simulate.forecast.admission import through_webhooks
from tests.support.builders import node, view_of
from tests.support.daemonsets import daemonset
from tests.support.manifests import cloneset
from tests.support.statefulsets import statefulset
from tests.support.world import World

_APP = {"name": "app", "image": "shop:1"}
_RBD = {"monitors": ["10.0.0.1:6789"], "image": "disk", "readOnly": True}
# What each adds to a pod's spec.
PODS = {
    "plain": {},
    "init": {"initContainers": [{"name": "setup", "image": "tool:1"}]},
    # Known from 1.7, 1.8 and 1.9.
    "sidecar": {"initContainers": [{"name": "proxy", "image": "proxy:1", "restartPolicy": "Always"}]},
    "apparmor": {"securityContext": {"appArmorProfile": {"type": "RuntimeDefault"}}},
    "groups": {"securityContext": {"supplementalGroupsPolicy": "Merge"}},
    # Escaped differently from 1.8.
    "formfeed": {"containers": [_APP | {"args": ["page\fbreak"]}]},
    # Defaulted only by 1.6, and only up to 1.8.
    "hostport": {"hostNetwork": True, "containers": [_APP | {"ports": [{"containerPort": 8080}]}]},
    "rbd": {"volumes": [{"name": "disk", "rbd": _RBD}]},
}


def workload(kind, policy, pod, name="web"):
    """Two pods, with a PVC each unless it is a DaemonSet. `policy` is ReCreate, InPlaceIfPossible or InPlaceOnly."""
    extra = PODS[pod]
    if kind == "cloneset":
        manifest = cloneset(name, replicas=2, pvcs=True, updateStrategy={"type": policy, "maxUnavailable": 2})
    elif kind == "asts":
        rolling = {"podUpdatePolicy": policy, "partition": 0, "maxUnavailable": 2}
        manifest = statefulset(name, replicas=2, pvcs=True, parallel=True, rolling=rolling, revisionHistoryLimit=10)
        manifest["spec"]["updateStrategy"]["type"] = "RollingUpdate"
        extra = extra | {"readinessGates": [{"conditionType": "InPlaceUpdateReady"}]}
    else:
        rolling = {"rollingUpdateType": "Standard" if policy == "ReCreate" else policy, "maxUnavailable": 2}
        manifest = daemonset(name, version="apps.kruise.io/v1alpha1", rolling=rolling, revisionHistoryLimit=10)
        manifest["spec"]["updateStrategy"]["type"] = "RollingUpdate"
        manifest["spec"]["burstReplicas"] = 250
    return patched(manifest, {"spec": {"template": {"spec": extra}}})


def installed(version, **gates):
    return Manager(version, gates, is_inspected=True)


def cluster(manifest, manager, written="apply"):
    """At rest on two nodes. It was `written` by apply, by create, or as it is, with no webhook ("unadmitted")."""
    stored = view_of(manifest)
    if written != "unadmitted" and manager.is_inspected:
        stored = through_webhooks(None, stored, manager)
    raw = stored.raw
    if written != "create":
        raw = patched(raw, {"metadata": {"annotations": {LAST_APPLIED_ANNOTATION: json.dumps(manifest)}}})
    world = World(raw, node("a"), node("b"), manager=manager)
    world.settle()
    return world


def checked(world, release, gates=None, manager=None):
    context = replace(world.context, manager=manager or world.context.manager)
    return upgrade_preflight(release, gates, world.snapshot, context)


def outcomes(rows):
    """From the JSON's `workloads`, such as `{"start": "recreated 2, PVCs 2"}`."""
    nouns = {"recreated": "recreated", "removed": "removed", "inPlace": "in place", "pvcsDeleted": "PVCs"}

    def outcome(row):
        parts = [f"{noun} {len(row[key])}" for key, noun in nouns.items() if row[key]]
        return ", ".join([*parts, *(["stalls"] if row["stalls"] else [])]) or "held"

    return {row["when"]: outcome(row) for row in rows}


def outcomes_of(result):
    return outcomes(result.sections[0].json["workloads"])


def codes(result, *, errors=False):
    return [each.code for each in result.findings if each.is_error or not errors]
