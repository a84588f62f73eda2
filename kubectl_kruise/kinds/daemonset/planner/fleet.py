"""A DaemonSet's pods, node by node, and the figures that follow from the number of nodes."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from kubectl_kruise.kinds.daemonset.view import GENERATION_LABEL, DaemonSet
from kubectl_kruise.model.eligibility import Eligibility, Fit, node_of
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import IN_PLACE_GATE, Pod
from kubectl_kruise.model.template import canonical_template
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.plan import History, ReplicaStatus


class Host:
    """One node, with the members that are bound or pinned to it, most senior first."""

    __slots__ = ("fit", "misfit", "name", "node", "pods", "present")

    def __init__(self, node: Node, eligibility: Eligibility, pods: list[Pod]) -> None:
        self.node = node
        self.name = node.name
        self.fit, self.misfit = eligibility.of(node)
        self.pods = sorted(pods, key=_seniority) if len(pods) > 1 else pods
        self.present = [pod for pod in self.pods if not pod.is_deleting]


class DaemonSetPods:
    """Sets hold pod names. `hashes` are those that stand for the template: its revision's, and any duplicate's."""

    def __init__(
        self, draft: Draft, daemonset: DaemonSet, history: History, hashes: Collection[str], members: list[Pod]
    ) -> None:
        self.daemonset = daemonset
        self.strategy = daemonset.update_strategy
        self.history = history
        self.hashes = hashes
        self.members = members
        self.knows_nodes = Node not in draft.snapshot.unknown

        by_node: dict[str, list[Pod]] = defaultdict(list)
        for pod in members:
            by_node[node_of(pod)].append(pod)
        by_node.pop("", None)
        eligibility = Eligibility(canonical_template(daemonset.template, draft.manager.version)["spec"])
        nodes = sorted(draft.snapshot.all(Node), key=lambda node: node.name) if self.knows_nodes else []
        self.hosts = [Host(node, eligibility, by_node.pop(node.name, [])) for node in nodes]
        self.eligible = [host for host in self.hosts if host.fit is Fit.ELIGIBLE]
        # Those whose node was not seen.
        self.strays = [pod for pods in by_node.values() for pod in pods]

        generation, min_ready = daemonset.template_generation, daemonset.min_ready_seconds
        self.new = frozenset(
            pod.name
            for pod in members
            if pod.revision_label in hashes or (generation and pod.labels.get(GENERATION_LABEL) == generation)
        )
        self.available = frozenset(pod.name for pod in members if _is_available(pod, min_ready, draft.now))
        self.serving = self.available.intersection(pod.name for pod in members if is_live(pod))

        stated = daemonset.status.get("desiredNumberScheduled") or 0
        self.desired: int = len(self.eligible) if self.knows_nodes else stated
        self.partition = min(self.strategy.partition.rounded_down(self.desired), self.desired)
        self.max_surge = self.strategy.max_surge.rounded_up(self.desired) if self.strategy.surges else 0
        self.max_unavailable = self.strategy.max_unavailable.rounded_up(self.desired)

    @cached_property
    def window(self) -> list[Host]:
        """The nodes that the update may touch. Those that it has begun on come first, so it finishes them."""
        begun, vacant, untouched = [], [], []
        selector = self.strategy.nodes
        for host in reversed(self.eligible):
            if len(host.present) > 1 or self.has_new(host):
                begun.append(host)
            elif not host.present or is_leaving(host.present[0]):
                vacant.append(host)
            elif selector is None or selector.matches(host.node.labels):
                untouched.append(host)
        return [*begun, *vacant, *untouched][: self.desired - self.partition]

    @cached_property
    def outdated(self) -> list[Host]:
        """The eligible nodes that run an old pod and have no new one yet."""
        return [host for host in self.eligible if any(map(is_live, host.present)) and not self.has_new(host)]

    def has_new(self, host: Host) -> bool:
        return any(pod.name in self.new for pod in host.present)

    @cached_property
    def watched(self) -> list[Pod]:
        """The pods that should become available, or that a hook has yet to let go."""
        if not self.knows_nodes:
            return [pod for pod in self.members if pod.is_active]
        return [
            pod
            for host in self.hosts
            for pod in host.present
            if is_leaving(pod) or (pod.is_active and host.fit is Fit.ELIGIBLE)
        ]

    @property
    def replica_status(self) -> ReplicaStatus:
        """A pod on a keep-only node is left out, since it is neither wanted nor due to go."""
        doomed = (pod for host in self.hosts if host.fit is Fit.EXCLUDED for pod in host.present if is_live(pod))
        pods = tuple(pod for pod in (*self.watched, *doomed) if pod.is_active)
        names = frozenset(pod.name for pod in pods)
        old = {pod.revision_label for pod in pods if pod.name not in self.new}
        in_use = [each for each in self.history.revisions if self.daemonset.revision_key(each) in old]
        return ReplicaStatus(
            history=replace(self.history, current=in_use[-1]) if in_use else self.history,
            desired=self.desired,
            expected_updated=len(self.window) if self.knows_nodes else self.desired - self.partition,
            max_unavailable=self.max_unavailable,
            max_surge=self.max_surge,
            pods=pods,
            updated=self.new & names,
            available=self.serving & names,
        )


def is_leaving(pod: Pod) -> bool:
    return pod.state == LifecycleState.PREPARING_DELETE


def is_live(pod: Pod) -> bool:
    return pod.is_active and not is_leaving(pod)


def _seniority(pod: Pod) -> tuple[bool, float, str]:
    return not pod.node_name, pod.created_at or 0, pod.name


def _is_available(pod: Pod, min_ready_seconds: int, now: float) -> bool:
    """Unlike for other kinds, neither the phase nor the lifecycle state counts."""
    is_updating = pod.condition(IN_PLACE_GATE) not in (None, "True") and pod.has_gate(IN_PLACE_GATE)
    if is_updating or not pod.has_ready_condition:
        return False
    if not min_ready_seconds:
        return True
    since = pod.condition_since("Ready")
    return since is not None and since + min_ready_seconds < now
