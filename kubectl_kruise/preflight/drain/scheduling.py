"""Where the replacements of evicted pods can run. No node is added, and no pod is preempted."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from fractions import Fraction
from typing import NamedTuple

from kubectl_kruise.common.text import counted
from kubectl_kruise.model.eligibility import Eligibility, Fit
from kubectl_kruise.model.namespace import namespace_labels
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.quantity import parse_quantity
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.volume import Volume

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_CORDON = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}
# Says why a node is out, completing "the node ...". Empty if it is not.
_Filter = Callable[[Node], str]


class Placement(NamedTuple):
    node: Node | None
    # Where there is none.
    why: str = ""


class Scheduler:
    """Each replacement that it places takes up room for the next."""

    def __init__(self, snapshot: Snapshot, drained: Collection[str], leaving: Collection[Pod]) -> None:
        self._snapshot = snapshot
        nodes = sorted(snapshot.all(Node), key=lambda node: node.name)
        self.nodes = [_with_cordon(node, node.name in drained or node.is_cordoned) for node in nodes]
        by_name = {node.name: node for node in self.nodes}
        self._pods_on: dict[Node, list[Pod]] = {node: [] for node in self.nodes}
        self._placed_in: dict[str, list[tuple[Pod, Node]]] = {}
        self._repelling: list[tuple[Pod, Node]] = []
        self._used: dict[Node, dict[str, Fraction]] = {}
        for pod in snapshot.all(Pod):
            if pod.is_active and pod.node_name in by_name and pod not in leaving:
                self._bind(pod, by_name[pod.node_name])

    def place(self, pod: Pod, volumes: Collection[Volume]) -> Placement:
        """For a pod like this one, which mounts these volumes."""
        eligibility = Eligibility({**pod.spec, "nodeName": ""}, is_daemon=False)

        def is_unfit(node: Node) -> str:
            if not all(volume.is_reachable_from(node) for volume in volumes):
                return "cannot reach its volume"
            reason = eligibility.of(node).reason
            return "is cordoned" if _CORDON["key"] in reason else reason or ("" if node.is_ready else "is not ready")

        filters = [is_unfit, *self._anti_affinity(pod), *self._spread(pod), self._ports(pod), self._room(pod)]
        reasons = Counter[str]()
        for node in sorted(self.nodes, key=lambda node: (node.is_cordoned, len(self._pods_on[node]))):
            if not (reason := next(filter(None, (each(node) for each in filters)), "")):
                self._bind(pod, node)
                return Placement(node)
            reasons[reason] += 1
        return Placement(
            None, "; ".join(f"{counted(number, 'node')}: {why}" for why, number in sorted(reasons.items()))
        )

    def _bind(self, pod: Pod, node: Node) -> None:
        self._pods_on[node].append(pod)
        self._placed_in.setdefault(pod.namespace, []).append((pod, node))
        self._used.pop(node, None)
        if _terms(pod, "podAntiAffinity"):
            self._repelling.append((pod, node))

    def _matcher(self, owner: Pod, term: Json) -> Callable[[Pod], bool]:
        """Whether a pod is one that this term of the owner's spec means."""
        if term.get("labelSelector") is None:
            return lambda pod: False
        selector = Selector.from_json(term["labelSelector"], f"{owner}: labelSelector")
        shared = {key: owner.labels[key] for key in term.get("matchLabelKeys") or () if key in owner.labels}
        spaces = term.get("namespaceSelector")
        by_label = None if spaces is None else Selector.from_json(spaces, f"{owner}: namespaceSelector")
        named = term.get("namespaces") or ([] if by_label else [owner.namespace])

        def matches(pod: Pod) -> bool:
            return (selector.matches(pod.labels) and shared.items() <= pod.labels.items()) and (
                pod.namespace in named
                or bool(by_label and by_label.matches(namespace_labels(pod.namespace, self._snapshot)))
            )

        return matches

    def _anti_affinity(self, pod: Pod) -> Iterator[_Filter]:
        taken = set()
        for term in _terms(pod, "podAntiAffinity"):
            matches, key = self._matcher(pod, term), term.get("topologyKey") or ""
            spaces = self._placed_in if _looks_elsewhere(term) else [pod.namespace]
            placed = (each for space in spaces for each in self._placed_in.get(space, ()))
            taken |= {(key, node.labels.get(key)) for other, node in placed if matches(other)}
        for other, node in self._repelling:
            for term in _terms(other, "podAntiAffinity"):
                if (other.namespace == pod.namespace or _looks_elsewhere(term)) and self._matcher(other, term)(pod):
                    taken.add((key := term.get("topologyKey") or "", node.labels.get(key)))
        if taken:
            yield lambda node: "" if taken.isdisjoint(node.labels.items()) else "is ruled out by pod anti-affinity"

    def _spread(self, pod: Pod) -> Iterator[_Filter]:
        for rule in pod.spec.get("topologySpreadConstraints") or ():
            if rule.get("whenUnsatisfiable") == "DoNotSchedule":
                yield self._skew(pod, rule)

    def _skew(self, pod: Pod, rule: Json) -> _Filter:
        key, matches = rule.get("topologyKey") or "", self._matcher(pod, rule)
        # By default a cordoned node still counts, as a domain with no pods.
        heeded = ("nodeSelector", "affinity") if rule.get("nodeAffinityPolicy") != "Ignore" else ()
        any_taint = [{"operator": "Exists"}]
        tolerations = pod.spec.get("tolerations") if rule.get("nodeTaintsPolicy") == "Honor" else any_taint
        scope = Eligibility(
            {part: pod.spec.get(part) for part in heeded} | {"tolerations": tolerations}, is_daemon=False
        )
        nodes = {node for node in self.nodes if key in node.labels and scope.of(node).fit is Fit.ELIGIBLE}
        counts = Counter({node.labels[key]: 0 for node in nodes})
        placed = self._placed_in.get(pod.namespace, ())
        counts.update(node.labels[key] for other, node in placed if node in nodes and matches(other))
        least = min(counts.values(), default=0) if len(counts) >= (rule.get("minDomains") or 1) else 0
        most = least + (rule.get("maxSkew") or 1) - matches(pod)
        return lambda node: (
            "" if key in node.labels and counts[node.labels[key]] <= most else "would break its topology spread"
        )

    def _ports(self, pod: Pod) -> _Filter:
        wanted = _host_ports(pod)

        def is_taken(node: Node) -> str:
            held = (port for other in self._pods_on[node] for port in _host_ports(other)) if wanted else ()
            return "" if wanted.isdisjoint(held) else "has its host port in use"

        return is_taken

    def _room(self, pod: Pod) -> _Filter:
        wanted = _requests(pod)

        def is_full(node: Node) -> str:
            if not (room := node.status.get("allocatable")):
                return ""
            if node not in self._used:
                self._used[node] = _sum(*map(_requests, self._pods_on[node]))
            used = self._used[node]
            lacking = (name for name in wanted if wanted[name] + used.get(name, 0) > parse_quantity(room.get(name, 0)))
            return next((f"has too little {name} left" for name in lacking if wanted[name]), "")

        return is_full


def not_modelled(pod: Pod) -> str:
    """What decides where this pod runs, and is not looked at here."""
    if pod.spec.get("schedulerName") not in (None, "default-scheduler"):
        return "another scheduler"
    return "pod affinity" if _terms(pod, "podAffinity") else "resource claims" if pod.spec.get("resourceClaims") else ""


def _with_cordon(node: Node, is_cordoned: bool) -> Node:
    """The taint follows a cordon and an uncordon only a moment later."""
    taints = [each for each in node.taints if each.get("key") != _CORDON["key"]]
    return Node(node.raw | {"spec": {"unschedulable": is_cordoned, "taints": [_CORDON] * is_cordoned + taints}})


def _terms(pod: Pod, part: str) -> list[Json]:
    return ((pod.spec.get("affinity") or {}).get(part) or {}).get(_REQUIRED) or []


def _looks_elsewhere(term: Json) -> bool:
    return bool(term.get("namespaces")) or term.get("namespaceSelector") is not None


def _host_ports(pod: Pod) -> set[tuple[int, str]]:
    ports = (port for container in pod.containers for port in container.get("ports") or ())
    return {(port["hostPort"], port.get("protocol") or "TCP") for port in ports if port.get("hostPort")}


def _requests(pod: Pod) -> dict[str, Fraction]:
    def of(holder: Json) -> dict[str, Fraction]:
        return _amounts((holder.get("resources") or {}).get("requests"))

    sidecars: dict[str, Fraction] = {}
    peaks = []
    for container in pod.spec.get("initContainers") or ():
        peaks.append(_sum(sidecars, of(container)))
        sidecars = peaks[-1] if container.get("restartPolicy") == "Always" else sidecars
    peaks.append(_sum(sidecars, *map(of, pod.containers)))
    most = {name: max(peak.get(name, Fraction()) for peak in peaks) for each in peaks for name in each}
    return _sum(most | of(pod.spec), _amounts(pod.spec.get("overhead")), {"pods": Fraction(1)})


def _amounts(written: Json | None) -> dict[str, Fraction]:
    return {name: parse_quantity(value) for name, value in (written or {}).items()}


def _sum(*parts: dict[str, Fraction]) -> dict[str, Fraction]:
    total: dict[str, Fraction] = {}
    for part in parts:
        for name, amount in part.items():
            total[name] = total.get(name, 0) + amount
    return total
