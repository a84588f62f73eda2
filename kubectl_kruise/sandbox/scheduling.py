"""Which simulated nodes may take a pod. Resources, ports and pod affinity play no part.

It shares no rule with `model.eligibility`, so that a test of a DaemonSet is judged by a second opinion.
"""

from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.selectors import Requirement
from kubectl_kruise.sandbox.nodes import is_lost

UNPROVISIONABLE = "unprovisionable"

_OPERATORS = {"In": "in", "NotIn": "notin", "Exists": "exists", "DoesNotExist": "!", "Gt": ">", "Lt": "<"}
_CORDON = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}


def wants_scheduling(pod: Json) -> bool:
    spec = pod["spec"]
    return (
        spec.get("schedulerName", "default-scheduler") == "default-scheduler"
        and not (spec.get("nodeName") or spec.get("schedulingGates") or pod["metadata"].get("deletionTimestamp"))
        and pod["status"].get("phase") not in ("Succeeded", "Failed")
    )


def node_blocker(pod: Json, node: Json) -> str:
    """Why the node cannot take the pod; empty if it can."""
    spec, node_spec = pod["spec"], node.get("spec", {})
    labels = node["metadata"].get("labels", {})
    tolerations = spec.get("tolerations", [])
    if not (spec.get("nodeSelector", {}).items() <= labels.items() and _meets_affinity(spec, node)):
        return "didn't match Pod's node affinity/selector"
    if is_lost(node):
        return "were not ready"
    if node_spec.get("unschedulable") and not _tolerates(tolerations, _CORDON):
        return "were unschedulable"
    for taint in node_spec.get("taints", []):
        if taint["effect"] != "PreferNoSchedule" and not _tolerates(tolerations, taint):
            return f"had untolerated taint {{{taint['key']}: {taint.get('value', '')}}}"
    return ""


def pvc_names(pod: Json) -> list[str]:
    volumes = pod["spec"].get("volumes", [])
    return [volume["persistentVolumeClaim"]["claimName"] for volume in volumes if "persistentVolumeClaim" in volume]


def pvc_blocker(name: str, pvc: Json | None) -> str:
    """Why no pod that mounts the PVC can start; empty if one can."""
    if pvc is None:
        return f'persistentvolumeclaim "{name}" not found'
    if pvc["metadata"].get("deletionTimestamp"):
        return f'persistentvolumeclaim "{name}" is being deleted'
    return "" if can_be_bound(pvc) else "pod has unbound immediate PersistentVolumeClaims"


def can_be_bound(pvc: Json) -> bool:
    return UNPROVISIONABLE not in pvc["spec"].get("storageClassName", "")


def _meets_affinity(spec: Json, node: Json) -> bool:
    required = spec.get("affinity", {}).get("nodeAffinity", {}).get("requiredDuringSchedulingIgnoredDuringExecution")
    return not required or any(
        term
        and _all_hold(term.get("matchExpressions", []), node["metadata"].get("labels", {}))
        and _all_hold(term.get("matchFields", []), {"metadata.name": node["metadata"]["name"]})
        for term in required["nodeSelectorTerms"]
    )


def _all_hold(expressions: list[Json], values: dict[str, str]) -> bool:
    return all(
        Requirement(each["key"], _OPERATORS[each["operator"]], tuple(each.get("values", ()))).admits(
            values.get(each["key"])
        )
        for each in expressions
    )


def _tolerates(tolerations: list[Json], taint: Json) -> bool:
    return any(
        toleration.get("effect", taint["effect"]) == taint["effect"]
        and toleration.get("key", taint["key"]) == taint["key"]
        and (toleration.get("operator") == "Exists" or toleration.get("value", "") == taint.get("value", ""))
        for toleration in tolerations
    )
