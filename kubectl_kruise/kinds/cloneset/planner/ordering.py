"""Which of a CloneSet's pods go first, in a scale-in and in an update."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from kubectl_kruise.kinds.cloneset.planner.fleet import CloneSetPods
from kubectl_kruise.kinds.cloneset.planner.scatter import scatter
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.planner.draft import Draft

_DELETION_COST_ANNOTATION = "controller.kubernetes.io/pod-deletion-cost"
_DELETION_COST = re.compile(r"0|-[0-9]{1,10}|[1-9][0-9]{0,9}")
_PHASE_ORDER = {"Unknown": 1, "Running": 2}
_HOSTNAME_LABEL = "kubernetes.io/hostname"

# Keys are tuples of numbers that end in the pod's name, and the lowest goes first.
_Key = tuple[float | str, ...]


def removal_order(draft: Draft, fleet: CloneSetPods, pods: list[Pod]) -> list[Pod]:
    spec = (fleet.history.update.template or {}).get("spec") or {}
    topology_keys = [each.get("topologyKey", "") for each in spec.get("topologySpreadConstraints") or ()]
    crowding = _spread_ranks(draft, pods, topology_keys) if topology_keys else _node_ranks(pods)
    return sorted(pods, key=lambda pod: _removal_key(pod, crowding, is_available=pod.name in fleet.available))


def update_order(draft: Draft, fleet: CloneSetPods, candidates: list[Pod]) -> list[Pod]:
    strategy = fleet.cloneset.update_strategy
    counts_sidecars = draft.manager.version >= (1, 9)

    def key(pod: Pod) -> _Key:
        sidecar_restarts = _most_restarts(_sidecar_statuses(pod)) if counts_sidecars else 0
        health = (*_placement(pod), pod.has_ready_condition, *_instability(pod), -sidecar_restarts)
        return *strategy.priority.rank(pod.labels), *health, *_youth(pod)

    ordered = scatter(sorted(candidates, key=key), fleet.pods, strategy.scatter)
    return sorted(ordered, key=lambda pod: pod.state != LifecycleState.PREPARING_UPDATE)


def _removal_key(pod: Pod, crowding: Mapping[str, float], *, is_available: bool = False) -> _Key:
    health = (*_placement(pod), is_available, pod.has_ready_condition)
    return *health, _deletion_cost(pod), -crowding.get(pod.name, 0), *_instability(pod), *_youth(pod)


def _placement(pod: Pod) -> _Key:
    return bool(pod.node_name), _PHASE_ORDER.get(pod.phase, 0)


def _instability(pod: Pod) -> _Key:
    ready_since = _latest_first(pod.condition_since("Ready")) if pod.has_ready_condition else 0
    return ready_since, -_most_restarts(pod.status.get("containerStatuses") or ())


def _youth(pod: Pod) -> _Key:
    return _latest_first(pod.created_at), pod.name


def _latest_first(instant: float | None) -> float:
    return -math.inf if instant is None else -instant


def _most_restarts(statuses: Iterable[Json]) -> int:
    return max((status.get("restartCount") or 0 for status in statuses), default=0)


def _sidecar_statuses(pod: Pod) -> list[Json]:
    sidecars = {each["name"] for each in pod.spec.get("initContainers") or () if each.get("restartPolicy") == "Always"}
    return [status for status in pod.status.get("initContainerStatuses") or () if status.get("name") in sidecars]


def _deletion_cost(pod: Pod) -> int:
    text = pod.annotations.get(_DELETION_COST_ANNOTATION, "")
    return int(text) if _DELETION_COST.fullmatch(text) and -(2**31) <= int(text) < 2**31 else 0


def _grouped(pods: list[Pod], group_of: Mapping[str, str | None], ranks: Mapping[str, float]) -> list[list[Pod]]:
    groups = defaultdict(list)
    for pod in sorted(pods, key=lambda pod: _removal_key(pod, ranks)):
        groups[group_of[pod.name]].append(pod)
    return [group for name, group in groups.items() if name is not None]


def _node_ranks(pods: list[Pod]) -> dict[str, float]:
    """For each pod, how many would still share its node if those ahead of it were gone."""
    groups = _grouped(pods, {pod.name: pod.node_name for pod in pods}, {})
    return {pod.name: len(group) - 1 - position for group in groups for position, pod in enumerate(group)}


def _spread_ranks(draft: Draft, pods: list[Pod], topology_keys: list[str]) -> dict[str, float]:
    node_ranks = _node_ranks(pods)
    nodes = {node.name: node.labels for node in draft.snapshot.all(Node)}
    ranks: dict[str, float] = defaultdict(float)
    for key in topology_keys:
        domain_of = {pod.name: nodes.get(pod.node_name, {}).get(key) for pod in pods}
        domains = _grouped(pods, domain_of, {} if key == _HOSTNAME_LABEL else node_ranks)
        for domain in domains:
            for position, pod in enumerate(domain):
                ranks[pod.name] += (len(domain) - position) * math.log(len(domains) + 2)
    return ranks
