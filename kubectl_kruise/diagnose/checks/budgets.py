"""Budgets that are used up and do not come back."""

from collections.abc import Iterator

from kubectl_kruise.common.text import name_all
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.diagnosis import (
    Trouble,
    are_all_overdue,
    cause_for,
    describe_node,
    diagnose,
    is_late,
    is_on_lost_node,
)
from kubectl_kruise.diagnose.facts import WorkloadFacts
from kubectl_kruise.diagnose.losses import loss_with
from kubectl_kruise.diagnose.phrases import by_reason, verb
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.budget import UnavailableBudget, budget_name
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.pod import SPECIFIED_DELETE_LABEL, Pod
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.planner.actions import Verb
from kubectl_kruise.planner.plan import Cause


def spent_elsewhere(facts: WorkloadFacts) -> Iterator[Finding]:
    waits = facts.waits(Cause.UPDATE_BUDGET)
    if not waits:
        return
    due = {action.target for action in facts.pod_actions}
    holders = (item for wait in facts.waits(Cause.NAME_HELD) for item in wait.objects if isinstance(item, Pod))
    pods = [pod for pod in facts.unavailable if pod not in due and _is_down_by_itself(facts, pod)]
    pods += [pod for pod in holders if not pod.is_deleting or facts.cluster.is_overdue(pod.deleted_at)]
    surge = max(len(facts.replica_status.pods) - facts.replica_status.desired, 0)
    if len(pods) < max(facts.replica_status.max_unavailable + surge, 1):
        return
    yield Finding(
        "budget-spent-elsewhere",
        Severity.ERROR,
        waits[0].reason,
        pods,
        "Fix or replace those pods; where a node is lost, bring it back or delete it once it is off. "
        "Raise maxUnavailable only if the service can bear it.",
        [
            f"{name_all('pod', pods)} {verb(pods, 'uses', 'use')} the budget, for reasons outside the new template",
            *by_reason("pod", pods, lambda pod: _why_down(facts, pod)),
        ],
        _ways_to_free(facts, pods),
    )


def _ways_to_free(facts: WorkloadFacts, pods: list[Pod]) -> list[Command]:
    # On a lost node, a deleted pod only hangs in Terminating.
    if free := [pod for pod in pods if not (pod.is_deleting or is_on_lost_node(pod, facts.cluster))][:1]:
        return [commands.describe(free[0]), Command("Replace it", commands.on(free, "delete"), loss_with(facts, free))]
    if is_on_lost_node(pods[0], facts.cluster):
        return [Command("See what became of its node", commands.kubectl("", "describe", "node", pods[0].node_name))]
    return [commands.describe(pods[0])]


def scale_throttled(facts: WorkloadFacts) -> Iterator[Finding]:
    # In a rollout, the pods that wait to be deleted are the old ones, and it is their successors that are late.
    is_rolling = bool(facts.old and facts.replica_status.updated) and not facts.waits(Cause.PARTITION, Cause.PAUSED)
    waits = facts.waits(Cause.SCALE_LIMIT, *(() if is_rolling else (Cause.DELETE_BUDGET, Cause.MARKED_FIRST)))
    pods = facts.unavailable
    if not waits or facts.lacks_pods or not are_all_overdue(facts, pods):
        return
    yield Finding(
        "scale-throttled",
        # A long minReadySeconds ends by itself.
        Severity.WARNING if pods and all(pod.is_serving for pod in pods) else Severity.ERROR,
        waits[0].reason,
        [facts.workload, *pods, *waits[0].objects],
        "Clear the unavailable or marked pods, or correct the limit or minReadySeconds.",
        by_reason("pod", pods, lambda pod: _why_down(facts, pod), always_named=True),
        [commands.describe(pods[0] if pods else facts.workload)],
    )


def disruption_denied(facts: WorkloadFacts) -> Iterator[Finding]:
    denied = [(wait.objects[0], wait.objects[-1], "update") for wait in facts.waits(Cause.DISRUPTION_BUDGET)]
    budgets = facts.snapshot.all(UnavailableBudget, facts.workload.namespace) if facts.pod_actions else []
    for budget in budgets:
        denied += [(budget, pod, what) for pod, what in _disruptions(facts) if _denies(facts, budget, pod, what)]
    if not denied or not facts.is_quiet:
        return
    blocker, _, what = denied[0]
    pods = list({pod: None for each, pod, _ in denied if each is blocker})
    gate = "PodUnavailableBudgetUpdateGate"
    is_inferred = what == "update" and not facts.cluster.context.manager.has(gate)
    counts = "{currentAvailable} pods are available and it wants {desiredAvailable}"
    yield Finding(
        "disruption-denied",
        Severity.ERROR,
        f"PodUnavailableBudget {blocker.name} allows no more unavailable pods, and {name_all('pod', pods)} "
        f"{verb(pods, 'is', 'are')} due for {'deletion' if what == 'delete' else 'an update'}",
        [blocker, *pods],
        "Restore the pods that are unavailable, or have the budget's owner relax it.",
        [
            counts.format_map({"currentAvailable": 0, "desiredAvailable": 0} | blocker.status),
            f"inferred: it guards updates only under the gate {gate}" if is_inferred else "",
        ],
        [Command("See which pods it counts as unavailable", commands.on([blocker], "get", "-o", "yaml"))],
    )


def _disruptions(facts: WorkloadFacts) -> Iterator[tuple[Pod, str]]:
    for action in facts.pod_actions:
        pod = action.target
        if isinstance(pod, Pod) and pod.has_ready_condition and action.verb is not Verb.CREATE:
            if action.verb is Verb.DELETE:
                yield pod, "delete"
            elif action.changes_containers:
                yield pod, "update"


def _denies(facts: WorkloadFacts, budget: UnavailableBudget, pod: Pod, what: str) -> bool:
    manager, workload = facts.cluster.context.manager, facts.workload
    gate = f"PodUnavailableBudget{what.title()}Gate"
    if (
        budget.allowance
        or what.upper() not in budget.operations
        or (manager.is_sure_of(gate) and not manager.has(gate))
    ):
        return False
    if pod.name in budget.recorded_pods or budget.exempts(pod):
        return False
    target = budget.spec.get("targetRef") or {}
    selector = Selector.from_json(budget.spec.get("selector"), "spec.selector")
    return (
        budget_name(pod) == budget.name
        or (target.get("kind"), target.get("name")) == (workload.resource.kind, workload.name)
        or (not selector.is_empty and selector.matches(pod.labels))
    )


def _is_down_by_itself(facts: WorkloadFacts, pod: Pod) -> bool:
    trouble = diagnose(facts, pod).trouble
    is_old = pod.name not in facts.replica_status.updated
    # A pod that the rollout itself handed to a hook is being updated.
    is_rollouts = pod.state == LifecycleState.PREPARING_UPDATE or (is_old and SPECIFIED_DELETE_LABEL in pod.labels)
    is_outside = trouble in (Trouble.NODE_LOST, Trouble.PVC_UNUSABLE) or pod.state == LifecycleState.PREPARING_DELETE
    # Where a broken old pod may be updated for free, it only waits its turn behind the new ones.
    is_outside |= is_old and not facts.has_new_pods_down
    return is_outside and not is_rollouts and is_late(facts, pod)


def _why_down(facts: WorkloadFacts, pod: Pod) -> str:
    if not pod.is_active:
        return "its replica is missing while it holds the name"
    if diagnose(facts, pod).trouble is Trouble.NODE_LOST:
        return describe_node(facts, pod.node_name)
    if pod.is_serving:
        return f"ready for less than minReadySeconds ({facts.workload.min_ready_seconds})"
    return f"in {pod.state}" if pod.has_ready_condition else cause_for(facts, pod).text
