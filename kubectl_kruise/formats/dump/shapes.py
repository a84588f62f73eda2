"""Holds the objects of a file to the shapes that the API server guarantees, and that every view relies on.

A shape is a Python type, `TIME`, `[shape]` for a list, `{"*": shape}` for a map, or a map of field names, where `!`
marks a required one. A workload's spec is left out: a cluster can hold anything there, so its view checks it.
"""

from typing import Any

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.names import DNS_LABEL_RULE, is_dns_label
from kubectl_kruise.common.times import parse_time
from kubectl_kruise.model.resources import Json, Resource
from kubectl_kruise.model.template import format_path
from kubectl_kruise.model.template.paths import Misfit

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


def all_of(shape: object, names: str) -> Json:
    return dict.fromkeys(names.split(), shape)


_TEXTS = {"*": str}
_METADATA = {
    **all_of(str, "name! uid namespace generateName resourceVersion"),
    **all_of(int, "generation deletionGracePeriodSeconds"),
    **all_of(TIME, "creationTimestamp deletionTimestamp"),
    **all_of(_TEXTS, "labels annotations"),
    "finalizers": [str],
    "ownerReferences": [{**all_of(str, "apiVersion! kind! name! uid"), "controller": bool}],
    "managedFields": [{**all_of(str, "apiVersion manager operation subresource"), "fieldsV1": dict, "time": TIME}],
}
_CONDITION = {
    **all_of(str, "type status reason message"),
    **all_of(TIME, "lastTransitionTime lastUpdateTime lastProbeTime lastHeartbeatTime"),
}
STATUS = {**all_of(str, "phase reason message"), "conditions": [_CONDITION], "observedGeneration": int}
SELECTOR = {"matchLabels": _TEXTS, "matchExpressions": [{**all_of(str, "key! operator!"), "values": [str]}]}
REFERENCE = all_of(str, "apiVersion kind namespace name uid fieldPath")
_AMOUNTS = all_of({"*": _QUANTITY}, "limits requests")
_VARIABLE = {
    **all_of(str, "name! value"),
    "valueFrom": {"fieldRef": {"fieldPath": str}, **all_of(all_of(str, "name key"), "configMapKeyRef secretKeyRef")},
}
_CONTAINER = {
    **all_of(str, "name! image imagePullPolicy restartPolicy"),
    **all_of([str], "command args"),
    **all_of(dict, "readinessProbe livenessProbe startupProbe lifecycle"),
    **all_of([dict], "resizePolicy ports volumeMounts envFrom"),
    "env": [_VARIABLE],
    "resources": _AMOUNTS,
}
_NODE_TERM = all_of(SELECTOR["matchExpressions"], "matchExpressions matchFields")
_NODE_AFFINITY = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [_NODE_TERM]}}
POD_SPEC = {
    **all_of(str, "nodeName schedulerName restartPolicy hostname subdomain"),
    **all_of([_CONTAINER], "containers initContainers"),
    "terminationGracePeriodSeconds": int,
    "nodeSelector": _TEXTS,
    "affinity": {"nodeAffinity": _NODE_AFFINITY, **all_of(dict, "podAffinity podAntiAffinity")},
    "tolerations": [{**all_of(str, "key operator value effect"), "tolerationSeconds": int}],
    "topologySpreadConstraints": [{"topologyKey": str}],
    "readinessGates": [{"conditionType!": str}],
    "schedulingGates": [{"name!": str}],
    "volumes": [{"name": str, "persistentVolumeClaim": {"claimName": str}}],
}
_STATE = {"*": {**all_of(str, "reason message"), **all_of(TIME, "startedAt finishedAt"), "exitCode": int}}
_CONTAINER_STATUS = {
    **all_of(str, "name! image imageID containerID"),
    **all_of(bool, "ready started"),
    **all_of(_STATE, "state lastState"),
    "restartCount": int,
    "resources": _AMOUNTS,
}
_WEBHOOK = {
    **all_of(str, "name failurePolicy"),
    **all_of(SELECTOR, "namespaceSelector objectSelector"),
    "clientConfig": {"url": str, "service": all_of(str, "namespace name path")},
    "rules": [all_of([str], "apiGroups apiVersions operations resources")],
}
_BUILT_IN: dict[str, Json] = {
    "Pod": {
        "spec": POD_SPEC,
        "status": {
            **STATUS,
            **all_of(str, "podIP hostIP resize"),
            **all_of([_CONTAINER_STATUS], "containerStatuses initContainerStatuses"),
            "startTime": TIME,
        },
    },
    "PersistentVolumeClaim": {
        "spec": {**all_of(str, "storageClassName volumeName volumeMode"), "accessModes": [str], "resources": _AMOUNTS},
        "status": {**STATUS, "capacity": {"*": _QUANTITY}},
    },
    "PersistentVolume": {
        "spec": {
            **all_of(str, "persistentVolumeReclaimPolicy storageClassName volumeMode"),
            "accessModes": [str],
            "capacity": {"*": _QUANTITY},
            "claimRef": REFERENCE,
            "nodeAffinity": {"required": {"nodeSelectorTerms": [_NODE_TERM]}},
        },
        "status": {**STATUS, "lastPhaseTransitionTime": TIME},
    },
    "ControllerRevision": {"revision": int},
    "Node": {"spec": {"unschedulable": bool, "taints": [{**all_of(str, "key value effect"), "timeAdded": TIME}]}},
    "Lease": {"spec": {"holderIdentity": str, "leaseDurationSeconds": int, **all_of(TIME, "renewTime acquireTime")}},
    "Event": {
        **all_of(str, "type reason message reportingComponent"),
        **all_of(TIME, "firstTimestamp lastTimestamp eventTime"),
        "count": int,
        "series": {"count": int, "lastObservedTime": TIME},
        "source": all_of(str, "component host"),
        **all_of(REFERENCE, "involvedObject related"),
    },
    "EndpointSlice": {"endpoints": [{"addresses": [str], "conditions": {"*": bool}}]},
    "MutatingWebhookConfiguration": {"webhooks": [_WEBHOOK]},
    "ValidatingWebhookConfiguration": {"webhooks": [_WEBHOOK]},
    "ResourceQuota": {"status": all_of({"*": _QUANTITY}, "hard used")},
    "CustomResourceDefinition": {
        "spec": {"versions": [{"name!": str, **all_of(bool, "served storage")}], "conversion": {"strategy": str}}
    },
}
_WORKLOAD_STATUS = {
    **STATUS,
    **all_of(str, "updateRevision currentRevision daemonSetHash labelSelector"),
    **all_of(int, "collisionCount replicas readyReplicas availableReplicas currentReplicas expectedUpdatedReplicas"),
    **all_of(int, "updatedReplicas updatedReadyReplicas updatedAvailableReplicas"),
    **all_of(int, "currentNumberScheduled desiredNumberScheduled updatedNumberScheduled numberMisscheduled"),
    **all_of(int, "numberReady numberAvailable numberUnavailable"),
}
_ANY_OBJECT = {"metadata": _METADATA, "spec": dict, "status": _WORKLOAD_STATUS}


def check_shape(raw: Json, resource: Resource, checked: Json) -> float:
    """Raise InvalidField for a misfit, and drop null fields as the server does. Returns its newest past time."""
    times: list[float] = []
    try:
        _check(raw, _ANY_OBJECT | _BUILT_IN.get(resource.kind, {}) | checked, times)
    except Misfit as misfit:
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
            raise Misfit(f"must be {_WORDS[TIME]}")
        times.append(instant or 0)
        return
    kind = type(shape)
    wanted = kind if kind is dict or kind is list else shape
    if type(value) is not wanted and not (kind is tuple and type(value) in shape):
        raise Misfit(f"must be {_WORDS[wanted]}")
    if wanted is int and abs(value) >= 2**63:
        raise Misfit("must fit in 64 bits")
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
            raise Misfit("is missing", path=(name,))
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
    except Misfit as misfit:
        misfit.path = (step, *misfit.path)
        raise
