"""Which budgets an eviction must pass, and whether they will let a set of pods go."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from kubectl_kruise.common.text import counted, name_all, some_of
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.causes.classify import cause_of
from kubectl_kruise.diagnose.cluster_facts import ClusterFacts
from kubectl_kruise.diagnose.phrases import by_reason, quoted, verb
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.budget import UnavailableBudget, budget_name
from kubectl_kruise.model.disruption_budget import DisruptionBudget
from kubectl_kruise.model.namespace import namespace_labels
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import PODS
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.webhooks import ValidatingConfiguration, Webhook, kruise_webhooks
from kubectl_kruise.planner.disruption import budget_of

DRAIN_BLOCKED = "drain-blocked"
_EVICTIONS = PODS._replace(plural="pods/eviction")


class Answer(Enum):
    AT_ONCE = auto()
    # Each pod goes when the replacement of an earlier one is ready.
    IN_TURNS = auto()
    # It depends on pods that are starting now, or on a count that has yet to be made.
    NOT_YET = auto()
    NEVER = auto()


@dataclass(frozen=True, slots=True)
class Demand:
    """What the eviction of some pods asks of one budget, of either kind."""

    budget: DisruptionBudget | UnavailableBudget
    pods: Sequence[Pod]
    allowed: int
    healthy: int
    needed: int
    expected: int
    # All that it covers, as far as they were read.
    covered: Sequence[Pod]

    @property
    def title(self) -> str:
        return f"{self.budget.resource.kind} {self.budget.name} in {self.budget.namespace}"

    @property
    def is_retried(self) -> bool:
        """Kruise's webhook refuses with 403, and `kubectl drain` tries again only after a 429."""
        return isinstance(self.budget, DisruptionBudget)

    @property
    def failure(self) -> str:
        return self.budget.failure if isinstance(self.budget, DisruptionBudget) else ""

    @property
    def unready(self) -> list[Pod]:
        return [pod for pod in self.covered if pod.is_active and not pod.has_ready_condition]

    def recovering(self, cluster: ClusterFacts) -> list[Pod]:
        """The pods that may soon count again, themselves or through their replacement."""
        starting = [
            pod
            for pod in self.unready
            if pod.condition("PodScheduled") != "False"
            and not cluster.is_overdue(pod.condition_since("Ready") or pod.created_at)
        ]
        stopping = [
            pod for pod in self.covered if pod.is_deleting and pod.owners and not cluster.is_overdue(pod.deleted_at)
        ]
        return [*starting, *stopping][: max(self.expected - self.healthy, 0)]

    def answer(self, cluster: ClusterFacts, unreplaced: Collection[Pod] = ()) -> Answer:
        """In the worst order, since a drain asks for all its pods at once. `unreplaced` never refill the budget."""
        if self.failure:
            return Answer.NEVER
        if self.is_retried and not self.budget.is_observed:
            return Answer.NOT_YET
        ready = [pod for pod in self.pods if pod.has_ready_condition]
        lost = sum(pod in unreplaced for pod in ready)
        # An unready pod needs only that the budget is met.
        spare = self.allowed or min(self.healthy - self.needed, 0) + (not ready and self.needed > 0)

        def runs_dry(spare: int) -> bool:
            return spare <= 0 or (lost >= spare and len(self.pods) > spare)

        if not runs_dry(spare):
            return Answer.AT_ONCE if len(self.pods) <= spare else Answer.IN_TURNS
        # The status may not yet count a pod that has just become ready.
        uncounted = sum(pod.is_active and pod.has_ready_condition for pod in self.covered) - self.healthy
        lag = max(uncounted, 0) if self.is_retried and self.expected else 0
        return Answer.NEVER if runs_dry(spare + lag + len(self.recovering(cluster))) else Answer.NOT_YET

    @property
    def counts(self) -> str:
        return f"it has {counted(self.healthy, 'healthy pod')}, needs {self.needed}, and allows {self.allowed} to go"


def demands_of(pods: Iterable[Pod], cluster: ClusterFacts) -> list[Demand]:
    """One for each budget that would be asked for any of these pods."""
    snapshot, manager = cluster.snapshot, cluster.context.manager
    native: dict[DisruptionBudget, list[Pod]] = {}
    kruise: dict[UnavailableBudget, list[Pod]] = {}
    for pod in pods:
        budgets = _disruption_budgets(pod, snapshot)
        if len(budgets) == 1 and (pod.has_ready_condition or not budgets[0].lets_unready_pods_go):
            native.setdefault(budgets[0], []).append(pod)
        guard = budget_of(pod, snapshot, manager)
        if guard and "EVICT" in guard.operations and _is_guarded(pod, cluster):
            kruise.setdefault(guard, []).append(pod)
    demands = []
    for budget, asking in native.items():
        healthy, needed, total = map(budget.count, ("currentHealthy", "desiredHealthy", "expectedPods"))
        covered = [*filter(budget.covers, snapshot.all(Pod, budget.namespace))]
        demands.append(Demand(budget, asking, budget.count("disruptionsAllowed"), healthy, needed, total, covered))
    for guard, asking in kruise.items():
        healthy, needed, total = (
            guard.status.get(key) or 0 for key in ("currentAvailable", "desiredAvailable", "totalReplicas")
        )
        covered = [pod for pod in snapshot.all(Pod, guard.namespace) if budget_name(pod) == guard.name]
        demands.append(Demand(guard, asking, guard.allowance, healthy, needed, total, covered))
    return demands


def eviction_webhooks(pod: Pod, snapshot: Snapshot) -> list[Webhook]:
    """Those of Kruise that see this pod's eviction. An Eviction has no labels of its own."""
    labels = namespace_labels(pod.namespace, snapshot)
    return [each for each in kruise_webhooks(snapshot) if each.operations_on(_EVICTIONS) and each.covers(labels, {})]


def _is_guarded(pod: Pod, cluster: ClusterFacts) -> bool:
    """Only the webhook enforces a PodUnavailableBudget. Where that cannot be seen, it is taken to."""
    manager, gate = cluster.context.manager, "PodUnavailableBudgetDeleteGate"
    is_off = manager.is_sure_of(gate) and not manager.has(gate)
    return not is_off and (not cluster.knows(ValidatingConfiguration) or bool(eviction_webhooks(pod, cluster.snapshot)))


def _disruption_budgets(pod: Pod, snapshot: Snapshot) -> list[DisruptionBudget]:
    if not pod.is_active or pod.phase == "Pending":
        return []
    budgets = (each for each in snapshot.all(DisruptionBudget, pod.namespace) if each.covers(pod))
    return sorted(budgets, key=lambda each: each.name)


def overlaps(pods: Iterable[Pod], snapshot: Snapshot, severity: Severity) -> list[Finding]:
    groups: dict[tuple[DisruptionBudget, ...], list[Pod]] = {}
    for pod in pods:
        if len(budgets := _disruption_budgets(pod, snapshot)) > 1:
            groups.setdefault(tuple(budgets), []).append(pod)
    return [
        Finding(
            DRAIN_BLOCKED,
            severity,
            f"{name_all('pod', group)} in {group[0].namespace} cannot be evicted from {_nodes(group)}: "
            f"{name_all('PodDisruptionBudget', budgets)} cover {verb(group, 'it', 'them')}",
            [*budgets, *group],
            "Have their owner narrow the selectors, so that each pod is under one budget.",
            ["the API server refuses to evict a pod that is under several, whatever they allow"],
            [Command("See the selectors", commands.on(budgets, "describe"))],
            page="drain",
        )
        for budgets, group in groups.items()
    ]


def refusal(demand: Demand, cluster: ClusterFacts, severity: Severity, unreplaced: Collection[Pod] = ()) -> Finding:
    """For a demand that a drain hangs on or gives up on."""
    pods, unready = demand.pods, demand.unready
    lost = [pod for pod in pods if pod in unreplaced]
    evidence = by_reason(
        "pod", unready, lambda pod: cause_of(pod, cluster.snapshot, cluster.context.now).text, always_named=True
    )
    if demand.failure:
        evidence = [f"Kubernetes cannot count its pods: {quoted(demand.failure)}"]
        advice = "Have its owner give it a whole number as minAvailable, which needs no count of replicas."
    elif demand.allowed and demand.answer(cluster, unreplaced) is Answer.IN_TURNS:
        advice = "Run the drain again each time that a replacement is ready."
    elif demand.allowed:
        evidence.append(f"no replacement of {name_all('pod', lost)} will be ready to refill it")
        advice = "Remove what keeps those replacements from running, or have the budget's owner relax it."
    elif unready:
        advice = "Restore the pods that are not ready, or have the budget's owner relax it."
        if not all(pod.has_ready_condition for pod in pods):
            advice += " With unhealthyPodEvictionPolicy: AlwaysAllow, it would let the unready ones go."
    elif demand.healthy < demand.expected:
        evidence.append(f"it expects {demand.expected}, and the others are missing or leaving")
        advice = "Bring the missing pods back, or have the budget's owner relax it."
    else:
        advice = "It needs every pod. Add a replica if it sets minAvailable, or have its owner relax it."
    which = f"only {demand.allowed} of {name_all('pod', pods)}" if demand.allowed else name_all("pod", pods)
    return Finding(
        DRAIN_BLOCKED,
        severity,
        f"{demand.title} {'lets' if demand.allowed else 'does not let'} {which} leave {_nodes(pods)}, "
        f"so a drain {'hangs' if demand.is_retried else 'fails'}",
        [demand.budget, *pods, *unready],
        advice,
        ["" if demand.failure else demand.counts, *evidence],
        [commands.describe(demand.budget, "See the budget")],
        page="drain",
    )


def _nodes(pods: Iterable[Pod]) -> str:
    return some_of(sorted({pod.node_name for pod in pods}))
