"""Which nodes a pod spec fits, and how a pod is tied to one of them."""

import re
from enum import Enum, auto
from typing import NamedTuple

from kubectl_kruise.common.names import is_label_key, is_label_value
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.selectors import Requirement, Selector

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_NAME_FIELD = "metadata.name"
_OPERATORS = {"In": "in", "NotIn": "notin", "Exists": "exists", "DoesNotExist": "!", "Gt": ">", "Lt": "<"}
# A daemon is what a troubled node most needs, so these troubles never keep it away.
_TROUBLES = {
    **dict.fromkeys(("not-ready", "unreachable"), "NoExecute"),
    **dict.fromkeys(("disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"), "NoSchedule"),
}


class Fit(Enum):
    ELIGIBLE = auto()
    # It keeps the pod that it has, and gets no other.
    KEEP_ONLY = auto()
    EXCLUDED = auto()


class NodeFit(NamedTuple):
    fit: Fit
    # Completes "the node ...".
    reason: str = ""


_ELIGIBLE = NodeFit(Fit.ELIGIBLE)


class _Term(NamedTuple):
    labels: Selector
    fields: Selector


class Eligibility:
    """Reads a canonical pod spec once, and then judges any number of nodes."""

    def __init__(self, spec: Json, *, is_daemon: bool = True) -> None:
        self._node_name = spec.get("nodeName")
        self._labels = (spec.get("nodeSelector") or {}).items()
        self._tolerations = _daemon_tolerations(spec) if is_daemon else spec.get("tolerations") or []
        self._terms: list[_Term] | None = None
        if (required := _node_affinity(spec).get(_REQUIRED)) is not None:
            self._terms = list(filter(None, map(_read_term, required.get("nodeSelectorTerms") or ())))

    def of(self, node: Node) -> NodeFit:
        if self._node_name and self._node_name != node.name:
            return NodeFit(Fit.EXCLUDED, "is not the template's nodeName")
        if not self._labels <= node.labels.items():
            return NodeFit(Fit.EXCLUDED, "does not match the nodeSelector")
        if self._terms is not None and not any(
            term.labels.matches(node.labels) and term.fields.matches({_NAME_FIELD: node.name}) for term in self._terms
        ):
            return NodeFit(Fit.EXCLUDED, "does not match the node affinity")
        return self._by_taints(node.taints) if node.taints else _ELIGIBLE

    def _by_taints(self, taints: list[Json]) -> NodeFit:
        for effect, fit in (("NoExecute", Fit.EXCLUDED), ("NoSchedule", Fit.KEEP_ONLY)):
            for taint in taints:
                if taint.get("effect") == effect and not any(_covers(each, taint) for each in self._tolerations):
                    return NodeFit(fit, f"has the untolerated taint {taint.get('key')}:{effect}")
        return _ELIGIBLE


def meets_term(node: Node, term: Json) -> bool:
    """Whether the node meets one term of a node affinity."""
    read = _read_term(term)
    return bool(read and read.labels.matches(node.labels) and read.fields.matches({_NAME_FIELD: node.name}))


def pinned_to(node_name: str, spec: Json) -> Json:
    """The fields to lay over a pod spec so that the scheduler can bind it to this node, and to no other."""
    term = {"matchFields": [{"key": _NAME_FIELD, "operator": "In", "values": [node_name]}]}
    node_affinity = {**_node_affinity(spec), _REQUIRED: {"nodeSelectorTerms": [term]}}
    affinity = {**(spec.get("affinity") or {}), "nodeAffinity": node_affinity}
    return {"affinity": affinity, "tolerations": _daemon_tolerations(spec)}


def node_of(pod: Pod) -> str:
    """The node that a pod is bound or pinned to. Empty if it is neither."""
    if pod.node_name:
        return pod.node_name
    terms = (_node_affinity(pod.spec).get(_REQUIRED) or {}).get("nodeSelectorTerms") or ()
    for field in (field for term in terms for field in term.get("matchFields") or ()):
        if (field.get("key"), field.get("operator")) == (_NAME_FIELD, "In"):
            values: list[str] = field.get("values") or []
            return values[0] if len(values) == 1 else ""
    return ""


def _node_affinity(spec: Json) -> Json:
    return (spec.get("affinity") or {}).get("nodeAffinity") or {}


def _daemon_tolerations(spec: Json) -> list[Json]:
    tolerations = [each or {} for each in spec.get("tolerations") or ()]
    troubles = _TROUBLES | ({"network-unavailable": "NoSchedule"} if spec.get("hostNetwork") else {})
    for trouble, effect in troubles.items():
        lasting = {"key": f"node.kubernetes.io/{trouble}", "operator": "Exists", "effect": effect}
        tolerations = [lasting if _without_time_limit(each) == lasting else each for each in tolerations]
        if lasting not in tolerations:
            tolerations.append(lasting)
    return tolerations


def _without_time_limit(toleration: Json) -> Json:
    return {key: value for key, value in toleration.items() if value and key != "tolerationSeconds"}


def _covers(toleration: Json, taint: Json) -> bool:
    if any(toleration.get(part) and toleration[part] != taint.get(part) for part in ("effect", "key")):
        return False
    operator = toleration.get("operator") or "Equal"
    is_equal = (toleration.get("value") or "") == (taint.get("value") or "")
    return operator == "Exists" or (operator == "Equal" and is_equal)


def _read_term(term: Json) -> _Term | None:
    """None for an empty or malformed term, which matches no node."""
    labels, fields = (tuple(map(_requirement, term.get(part) or ())) for part in ("matchExpressions", "matchFields"))
    is_sound = all(map(_is_label_test, labels)) and all(map(_is_name_test, fields))
    return _Term(Selector(labels), Selector(fields)) if is_sound and (labels or fields) else None


def _requirement(expression: Json) -> Requirement:
    operator = _OPERATORS.get(expression.get("operator") or "", "")
    return Requirement(expression.get("key") or "", operator, tuple(expression.get("values") or ()))


def _is_label_test(test: Requirement) -> bool:
    if not (test.operator and is_label_key(test.key) and all(map(is_label_value, test.values))):
        return False
    if test.operator in ("<", ">"):
        return len(test.values) == 1 and bool(re.fullmatch(r"[0-9]{1,19}", test.values[0]))
    return bool(test.values) == (test.operator in ("in", "notin"))


def _is_name_test(test: Requirement) -> bool:
    return test.key == _NAME_FIELD and test.operator in ("in", "notin") and len(test.values) == 1
