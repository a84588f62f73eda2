"""Small clusters written out object by object, for the checks that look at a whole cluster."""

from kubectl_kruise.common.times import format_time
from kubectl_kruise.diagnose.cluster_facts import DEFAULT_STUCK_AFTER, ClusterFacts
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.model.budget import BUDGET_ANNOTATION, UnavailableBudget
from kubectl_kruise.model.disruption_budget import DisruptionBudget
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.service import Service
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.model.webhooks import ValidatingConfiguration
from tests.support import builders
from tests.support.builders import NAMESPACE

NOW = 1_800_000_000.0
HOSTNAME = "kubernetes.io/hostname"


def made(view, name, *, owners=(), metadata=None, **fields):
    place = {"namespace": NAMESPACE} if view.resource.namespaced else {}
    references = [owner if isinstance(owner, dict) else owner.owner_reference() for owner in owners]
    identity = {"name": name, "uid": f"{view.kind_name()}-{name}", "ownerReferences": references, **place}
    header = {"apiVersion": view.resource.api_version, "kind": view.resource.kind}
    return view({**header, "metadata": identity | (metadata or {}), **fields})


def of_kind(kind, name, **fields):
    return made(KINDS[KINDS.resource(kind)].view, name, **fields)


def controller(kind, name="web", api_version="apps/v1"):
    return {"apiVersion": api_version, "kind": kind, "name": name, "uid": f"{kind}-{name}", "controller": True}


def node(name, *, room=None, **fields):
    raw = builders.node(name, **fields)
    raw["status"] |= {"allocatable": {"pods": "110", **room}} if room else {}
    return Node(raw)


def pod(name, on="node-1", *, owners=None, ready=True, age=3600, phase="Running", mounts=(), metadata=None, **spec):
    """Its label `app` is the first part of its name, and a ReplicaSet of that name owns it."""
    app, since = name.partition("-")[0], format_time(NOW - age)
    volumes = [{"name": each, "persistentVolumeClaim": {"claimName": each}} for each in mounts]
    condition = {"type": "Ready", "status": str(ready), "lastTransitionTime": since}
    return made(
        Pod,
        name,
        owners=[controller("ReplicaSet", app)] if owners is None else owners,
        metadata={"labels": {"app": app}, "creationTimestamp": since, **(metadata or {})},
        spec={"nodeName": on, "containers": [{"name": "app", "image": "shop:1"}], "volumes": volumes, **spec},
        status={"phase": phase, "conditions": [condition]},
    )


def guarded_pod(name, on="node-1", annotations=None, **fields):
    return pod(name, on, metadata={"annotations": {BUDGET_ANNOTATION: "web", **(annotations or {})}}, **fields)


def stored(name, *, owners=(), policy="Delete", on=None):
    """A PVC and its volume, which only the node `on` reaches."""
    term = {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": [on]}]}
    affinity = {"nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}} if on else {}
    return [
        made(PVC, name, owners=owners, spec={"volumeName": f"pv-{name}"}, status={"phase": "Bound"}),
        made(Volume, f"pv-{name}", spec={"persistentVolumeReclaimPolicy": policy, **affinity}),
    ]


def pdb(healthy, needed, *, expected=None, name="web", status=None, **spec):
    counts = {"currentHealthy": healthy, "desiredHealthy": needed, "expectedPods": expected or healthy}
    counts |= {"disruptionsAllowed": max(healthy - needed, 0), "observedGeneration": 1}
    spec = {"selector": {"matchLabels": {"app": "web"}}, **spec}
    return made(DisruptionBudget, name, metadata={"generation": 1}, spec=spec, status=counts | (status or {}))


def pub(healthy, needed, **metadata):
    counts = {"currentAvailable": healthy, "desiredAvailable": needed, "totalReplicas": healthy}
    return made(UnavailableBudget, "web", metadata=metadata, status=counts | {"unavailableAllowed": healthy - needed})


def service(name="web", **spec):
    return made(Service, name, spec={"selector": {"app": name}, **spec})


def eviction_webhook(**entry):
    rule = {"apiGroups": [""], "operations": ["CREATE"], "resources": ["pods/eviction"]}
    webhook = {"name": "vpodeviction.kb.io", "rules": [rule], **entry}
    return made(ValidatingConfiguration, ValidatingConfiguration.kruise_name, webhooks=[webhook])


def snapshot_of(*objects, unread=()):
    """What is of an unread kind is left out."""
    snapshot = Snapshot(each for each in objects if type(each) not in unread)
    snapshot.unknown.update(dict.fromkeys(unread, "forbidden"))
    return snapshot


def facts_of(snapshot, manager=None):
    return ClusterFacts(snapshot, Context(NOW, manager or Manager(), kinds=KINDS), DEFAULT_STUCK_AFTER)


def told(result):
    return sorted(f"{finding.severity.value} {finding.code}" for finding in result.findings)
