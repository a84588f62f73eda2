"""What only a DaemonSet meets: each pod belongs to one node, and its replacement must go to the same one."""

from collections.abc import Iterator
from typing import cast

from kubectl_kruise.common.text import counted, name_all, some_of
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.checks.budgets import spent_elsewhere
from kubectl_kruise.diagnose.checks.defects import known_defect
from kubectl_kruise.diagnose.checks.recreation import recreated
from kubectl_kruise.diagnose.diagnosis import describe_node, is_late, is_on_lost_node
from kubectl_kruise.diagnose.facts import WorkloadFacts
from kubectl_kruise.diagnose.leaders import is_led_by_upstream
from kubectl_kruise.diagnose.phrases import by_reason, quoted, verb
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.kinds.daemonset.view import GENERATION_ANNOTATION, ROLLING_PATH, AdvancedDaemonSet, DaemonSet
from kubectl_kruise.model.eligibility import node_of
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.planner.plan import Cause


def budget_spent_on_nodes(facts: WorkloadFacts) -> Iterator[Finding]:
    """Nodes that are down although no pod of the rollout is, which the check for all kinds cannot see."""
    strategy, replica_status = _daemonset(facts).update_strategy, facts.replica_status
    if strategy.surges or facts.waits(Cause.PAUSED) or not facts.has_updates_due or any(spent_elsewhere(facts)):
        return
    going = [pod for wait in facts.waits(Cause.NODE_HELD) for pod in wait.objects if isinstance(pod, Pod)]
    held = [pod for pod in going if facts.cluster.is_overdue(pod.deleted_at)]
    unfit = _down_on_unfit_nodes(facts, {*replica_status.pods, *going})
    lost = [pod for pod in facts.unavailable if is_on_lost_node(pod, facts.cluster) and is_late(facts, pod)]
    pods = [*held, *unfit, *lost]
    nodes = {name: facts.snapshot.get(Node, "", name) for name in map(node_of, pods)}
    if not (held or unfit) or len(nodes) < replica_status.max_unavailable:
        return
    limit = strategy.max_unavailable.describe(replica_status.desired)
    raised = commands.set_field(facts.workload, f"{ROLLING_PATH}.maxUnavailable", len(nodes) + 1)
    found = [node for node in nodes.values() if node]
    yield Finding(
        "budget-spent-elsewhere",
        Severity.ERROR,
        f"{counted(len(facts.old), 'pod')} to update, but maxUnavailable {limit} is taken up by "
        f"{name_all('node', found)}, for reasons outside the new template",
        [*pods, *found],
        "Repair or remove those nodes, or clear their pods. Raise maxUnavailable only if the cluster can bear it.",
        [
            *by_reason("pod", pods, lambda pod: _why_node_is_down(facts, pod), always_named=True),
            "inferred: the controller counts nodes that can get no new pod" if unfit else "",
        ],
        [
            commands.describe(found[0], "See the node"),
            Command("Go on with the other nodes, one at a time", raised, restarts="the old pods"),
        ],
    )


def pods_ending(facts: WorkloadFacts) -> Iterator[Finding]:
    revision = facts.history.update
    pods = [
        pod
        for pod in facts.owned
        if pod.is_finished
        and not (pod.is_deleting or pod.state)
        and facts.workload.is_at(pod, revision)
        and facts.cluster.is_overdue(_ended_at(pod))
    ]
    if pods:
        yield Finding(
            "new-pods-unhealthy",
            Severity.ERROR,
            f"{name_all('pod', pods)} ended and {verb(pods, 'has', 'have')} not been replaced "
            f"{facts.cluster.lasting(min(map(_ended_at, pods)))}, at revision {revision.name}",
            pods,
            "Fix what ends the pods, in the template or on their nodes. "
            "After each failure on a node the controller waits longer, up to 15 minutes.",
            by_reason("pod", pods, _why_ended),
            [commands.describe(pods[0], "See why")],
        )


def pod_for_removed_node(facts: WorkloadFacts) -> Iterator[Finding]:
    unscheduled = (pod for pod in facts.owned if pod.is_active and not pod.node_name and node_of(pod))
    pods = [pod for pod in unscheduled if not facts.snapshot.get(Node, "", node_of(pod))]
    yield from known_defect(
        facts,
        pods,
        f"Pending for node {some_of(sorted(map(node_of, pods)))}, which no longer exists",
        "kruise-manager does not clear away a pod that never reached its node",
        "Delete the pod, which has never run.",
    )


def recreated_instead(facts: WorkloadFacts) -> Iterator[Finding]:
    daemonset = _daemonset(facts)
    strategy = daemonset.update_strategy
    if strategy.on_delete or not strategy.in_place:
        return
    # A missing revision has a finding of its own.
    known = set(map(daemonset.revision_key, facts.history.revisions))
    yield from recreated(
        facts,
        {pod: obstacle for pod, obstacle in facts.obstacles.items() if pod.revision_label in known},
        cost="",
        advice="Pause and revert any stray field, or accept that each node is without its pod for a moment.",
        pause=commands.pause(daemonset, ROLLING_PATH, is_paused=strategy.paused),
    )


def burst_is_zero(facts: WorkloadFacts) -> Iterator[Finding]:
    daemonset = cast("AdvancedDaemonSet", facts.workload)
    if daemonset.burst.number:
        return
    for wait in facts.waits(Cause.SCALE_LIMIT):
        line = commands.set_field(daemonset, "spec.burstReplicas", None)
        yield Finding(
            "scale-throttled",
            Severity.ERROR,
            wait.reason,
            [daemonset],
            "With a burstReplicas of 0, no pod is ever created, updated or deleted.",
            commands=[Command("Go back to the default of 250", line, "any pods that the spec no longer needs")],
        )


def generation_frozen(facts: WorkloadFacts) -> Iterator[Finding]:
    daemonset, replica_status = _daemonset(facts), facts.replica_status
    if not (daemonset.template_generation and daemonset.is_observed):
        return
    stale = [pod for pod in replica_status.pods if not daemonset.is_at(pod, facts.history.update)]
    if pods := [pod for pod in stale if pod.name in replica_status.updated]:
        line = commands.on([daemonset], "annotate", f"{GENERATION_ANNOTATION}-")
        yield Finding(
            "update-paused",
            Severity.WARNING,
            f"{name_all('pod', pods)} {verb(pods, 'runs', 'run')} an old revision, yet {verb(pods, 'counts', 'count')} "
            f"as updated because of the annotation {GENERATION_ANNOTATION}",
            [daemonset, *pods],
            "It was probably copied from a native DaemonSet, and nothing raises it here. Remove it to let pods roll.",
            commands=[commands.see_change(daemonset), Command("Remove it", line, restarts="the old pods")],
        )


def _daemonset(facts: WorkloadFacts) -> DaemonSet:
    return cast("DaemonSet", facts.workload)


def _down_on_unfit_nodes(facts: WorkloadFacts, counted_already: set[Pod]) -> list[Pod]:
    """A lost node is tainted, which takes it out of our budget. The upstream controllers go on counting it."""
    if not (facts.workload.is_native or is_led_by_upstream(facts)):
        return []
    return [
        pod
        for pod in facts.owned
        if pod not in counted_already
        and facts.snapshot.get(Node, "", pod.node_name)
        and (pod.is_deleting or not pod.has_ready_condition)
        and facts.cluster.is_overdue(pod.deleted_at or pod.condition_since("Ready"))
    ]


def _why_node_is_down(facts: WorkloadFacts, pod: Pod) -> str:
    if is_on_lost_node(pod, facts.cluster):
        return describe_node(facts, pod.node_name)
    return "Terminating, and its node gets no other pod meanwhile" if pod.is_deleting else "not ready"


def _ended_at(pod: Pod) -> float:
    return pod.condition_since("Ready") or pod.created_at or 0


def _why_ended(pod: Pod) -> str:
    said = pod.status.get("message")
    return f"{pod.status.get('reason') or pod.phase} on {node_of(pod)}" + (f": {quoted(said)}" if said else "")
