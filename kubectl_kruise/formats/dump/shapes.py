"""Holds the objects of a file to the shapes that the API server guarantees, and that every view relies on.

A shape is a Python type, `TIME`, `[shape]` for a list, `{"*": shape}` for a map, or a map of field names, where `!`
marks a required one. A workload's spec is left out: a cluster can hold anything there, so its view checks it.
"""

from typing import Any

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.names import DNS_LABEL_RULE, is_dns_label
from kubectl_kruise.common.times import parse_time
from kubectl_kruise.model.resources import Json, Resource
from kubectl_kruise.model.template import FieldPath, format_path

TIME = "time"
_QUANTITY = (str, int, float)
_WORDS: dict[object, str] = {
    str: "a string",
    int: "a whole number",
    bool: "true or false",
    dict: "a map",
    list: "a list",
    _QUANTITY: "a quantity",
    TIME: "a time, such as 2025-01-31T09:00:00Z",
}
# 1970 to 9000, so that a time can still be printed after a deadline is added to it.
_TIMES = (0, 221_845_392_000)


def _all(shape: object, names: str) -> Json:
    return dict.fromkeys(names.split(), shape)


_TEXTS = {"*": str}
_METADATA = {
    **_all(str, "name! uid namespace generateName resourceVersion"),
    **_all(int, "generation deletionGracePeriodSeconds"),
    **_all(TIME, "creationTimestamp deletionTimestamp"),
    **_all(_TEXTS, "labels annotations"),
    "finalizers": [str],
    "ownerReferences": [{**_all(str, "apiVersion! kind! name! uid"), "controller": bool}],
    "managedFields": [{**_all(str, "apiVersion manager operation subresource"), "fieldsV1": dict, "time": TIME}],
}
_CONDITION = {
    **_all(str, "type status reason message"),
    **_all(TIME, "lastTransitionTime lastUpdateTime lastProbeTime lastHeartbeatTime"),
}
_STATUS = {**_all(str, "phase reason message"), "conditions": [_CONDITION], "observedGeneration": int}
_SELECTOR = {"matchLabels": _TEXTS, "matchExpressions": [{**_all(str, "key! operator!"), "values": [str]}]}
_REFERENCE = _all(str, "apiVersion kind namespace name uid fieldPath")
_AMOUNTS = _all({"*": _QUANTITY}, "limits requests")
_VARIABLE = {
    **_all(str, "name! value"),
    "valueFrom": {"fieldRef": {"fieldPath": str}, **_all(_all(str, "name key"), "configMapKeyRef secretKeyRef")},
}
_CONTAINER = {
    **_all(str, "name! image imagePullPolicy restartPolicy"),
    **_all([str], "command args"),
    **_all(dict, "readinessProbe livenessProbe startupProbe lifecycle"),
    **_all([dict], "resizePolicy ports volumeMounts envFrom"),
    "env": [_VARIABLE],
    "resources": _AMOUNTS,
}
_NODE_TERM = _all(_SELECTOR["matchExpressions"], "matchExpressions matchFields")
_NODE_AFFINITY = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [_NODE_TERM]}}
_POD_SPEC = {
    **_all(str, "nodeName schedulerName restartPolicy hostname subdomain"),
    **_all([_CONTAINER], "containers initContainers"),
    "terminationGracePeriodSeconds": int,
    "nodeSelector": _TEXTS,
    "affinity": {"nodeAffinity": _NODE_AFFINITY, **_all(dict, "podAffinity podAntiAffinity")},
    "tolerations": [{**_all(str, "key operator value effect"), "tolerationSeconds": int}],
    "topologySpreadConstraints": [{"topologyKey": str}],
    "readinessGates": [{"conditionType!": str}],
    "schedulingGates": [{"name!": str}],
    "volumes": [{"name": str, "persistentVolumeClaim": {"claimName": str}}],
}
_STATE = {"*": {**_all(str, "reason message"), **_all(TIME, "startedAt finishedAt"), "exitCode": int}}
_CONTAINER_STATUS = {
    **_all(str, "name! image imageID containerID"),
    **_all(bool, "ready started"),
    **_all(_STATE, "state lastState"),
    "restartCount": int,
    "resources": _AMOUNTS,
}
_WEBHOOK = {
    **_all(str, "name failurePolicy"),
    **_all(_SELECTOR, "namespaceSelector objectSelector"),
    "clientConfig": {"url": str, "service": _all(str, "namespace name path")},
    "rules": [_all([str], "apiGroups apiVersions operations resources")],
}
_BUILT_IN: dict[str, Json] = {
    "Pod": {
        "spec": _POD_SPEC,
        "status": {
            **_STATUS,
            **_all(str, "podIP hostIP resize"),
            **_all([_CONTAINER_STATUS], "containerStatuses initContainerStatuses"),
            "startTime": TIME,
        },
    },
    "PersistentVolumeClaim": {
        "spec": {**_all(str, "storageClassName volumeName volumeMode"), "accessModes": [str], "resources": _AMOUNTS},
        "status": {**_STATUS, "capacity": {"*": _QUANTITY}},
    },
    "PersistentVolume": {"spec": {"persistentVolumeReclaimPolicy": str, "claimRef": _REFERENCE}},
    "StorageClass": {**_all(str, "provisioner reclaimPolicy volumeBindingMode"), "allowVolumeExpansion": bool},
    "ControllerRevision": {"revision": int},
    "Node": {"spec": {"unschedulable": bool, "taints": [{**_all(str, "key value effect"), "timeAdded": TIME}]}},
    "Lease": {"spec": {"holderIdentity": str, "leaseDurationSeconds": int, **_all(TIME, "renewTime acquireTime")}},
    "Deployment": {"spec": {"replicas": int, "template": {"spec": _POD_SPEC}}},
    "ReplicaSet": {"spec": {"replicas": int, "template": {"spec": _POD_SPEC}}},
    "BatchRelease": {
        "status": {
            **_STATUS,
            **_all(str, "stableRevision updateRevision"),
            "observedWorkloadReplicas": int,
            "canaryStatus": _all(int, "currentBatch noNeedUpdateReplicas"),
        }
    },
    "Rollout": {
        "spec": {"strategy": _all({"steps": [{"pause": {"duration": int}}]}, "canary blueGreen")},
        "status": {**_STATUS, **_all({"currentStepIndex": int}, "canaryStatus blueGreenStatus")},
    },
    "Event": {
        **_all(str, "type reason message"),
        **_all(TIME, "firstTimestamp lastTimestamp eventTime"),
        "count": int,
        "series": {"count": int, "lastObservedTime": TIME},
        "source": {"component": str},
        "involvedObject": _REFERENCE,
    },
    "EndpointSlice": {"endpoints": [{"addresses": [str], "conditions": {"*": bool}}]},
    "MutatingWebhookConfiguration": {"webhooks": [_WEBHOOK]},
    "ValidatingWebhookConfiguration": {"webhooks": [_WEBHOOK]},
    "ResourceQuota": {"status": _all({"*": _QUANTITY}, "hard used")},
    "CustomResourceDefinition": {
        "spec": {"versions": [{"name!": str, **_all(bool, "served storage")}], "conversion": {"strategy": str}}
    },
    "PodUnavailableBudget": {
        "spec": {**_all(_SELECTOR, "selector ignoredPodSelector"), "targetRef": _REFERENCE, "protectOperations": [str]},
        "status": {
            **_all(int, "unavailableAllowed currentAvailable desiredAvailable totalReplicas"),
            **_all(dict, "unavailablePods disruptedPods"),
        },
    },
}
_WORKLOAD_STATUS = {
    **_STATUS,
    **_all(str, "updateRevision currentRevision daemonSetHash labelSelector"),
    **_all(int, "collisionCount replicas readyReplicas availableReplicas currentReplicas expectedUpdatedReplicas"),
    **_all(int, "updatedReplicas updatedReadyReplicas updatedAvailableReplicas"),
    **_all(int, "currentNumberScheduled desiredNumberScheduled updatedNumberScheduled numberMisscheduled"),
    **_all(int, "numberReady numberAvailable numberUnavailable"),
}
_ANY_OBJECT = {"metadata": _METADATA, "spec": dict, "status": _WORKLOAD_STATUS}


class _Misfit(Exception):
    """Gathers its path on the way up, so that a sound object pays nothing for paths."""

    def __init__(self, problem: str, path: FieldPath = ()) -> None:
        self.problem = problem
        self.path = path


def check_shape(raw: Json, resource: Resource) -> float:
    """Raise InvalidField for a misfit, and drop null fields as the server does. Returns its newest past time."""
    times: list[float] = []
    try:
        _check(raw, _ANY_OBJECT | _BUILT_IN.get(resource.kind, {}), times)
    except _Misfit as misfit:
        raise InvalidField(format_path(misfit.path), misfit.problem) from None
    metadata = raw["metadata"]
    if resource.namespaced and not is_dns_label(metadata.get("namespace", "")):
        # Misspelt, it would silently part the object from its owner.
        problem = f"must be {DNS_LABEL_RULE}" if metadata.get("namespace") else "is missing"
        raise InvalidField("metadata.namespace", problem)
    if (deadline := parse_time(metadata.get("deletionTimestamp"))) is not None:
        # It tells when the grace period ends. The deletion was asked for that much earlier.
        times.remove(deadline)
        times.append(min(deadline, deadline - metadata.get("deletionGracePeriodSeconds", 0)))
    return max(times, default=0)


def read_time(value: object) -> float | None:
    instant = parse_time(value)
    return instant if instant is not None and _TIMES[0] <= instant < _TIMES[1] else None


def _check(value: Any, shape: Any, times: list[float]) -> None:
    if shape is TIME:
        # Go writes a time that was never set as the year 1.
        if (instant := read_time(value)) is None and value != "0001-01-01T00:00:00Z":
            raise _Misfit(f"must be {_WORDS[TIME]}")
        times.append(instant or 0)
        return
    kind = type(shape)
    wanted = kind if kind is dict or kind is list else shape
    if type(value) is not wanted and not (kind is tuple and type(value) in shape):
        raise _Misfit(f"must be {_WORDS[wanted]}")
    if wanted is int and abs(value) >= 2**63:
        raise _Misfit("must fit in 64 bits")
    if kind is list:
        for position, item in enumerate(value):
            _check_child(position, item, shape[0], times)
    elif kind is dict:
        _check_fields(value, shape, times)


def _check_fields(value: Json, shape: Json, times: list[float]) -> None:
    for key, inner in dict.fromkeys(value, shape["*"]).items() if "*" in shape else shape.items():
        is_required = key[-1:] == "!" and "*" not in shape
        name = key[:-1] if is_required else key
        child = value.get(name)
        if is_required and child in (None, ""):
            raise _Misfit("is missing", (name,))
        if child is None:
            value.pop(name, None)
        elif inner is TIME and type(child) is str and child[10:11] == " ":
            # This is how a YAML library writes back a time that it has read.
            value[name] = child.replace(" ", "T", 1)
            _check_child(name, value[name], inner, times)
        elif inner is not str or type(child) is not str:
            _check_child(name, child, inner, times)


def _check_child(step: str | int, value: object, shape: object, times: list[float]) -> None:
    try:
        _check(value, shape, times)
    except _Misfit as misfit:
        misfit.path = (step, *misfit.path)
        raise
