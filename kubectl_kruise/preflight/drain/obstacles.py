"""What keeps a drain from ending."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from kubectl_kruise.common.text import counted, name_all, some_of
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.cluster_facts import ClusterFacts
from kubectl_kruise.diagnose.eviction import Answer, Demand, demands_of, eviction_webhooks, overlaps, refusal
from kubectl_kruise.diagnose.phrases import by_reason, grouped, verb
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.service import Service
from kubectl_kruise.model.webhooks import Webhook
from kubectl_kruise.preflight.drain.evictions import Eviction, Replacement
from kubectl_kruise.preflight.result import Gap

# The Job controller removes it as soon as it has counted the pod.
_PROMPT_FINALIZERS = {"batch.kubernetes.io/job-tracking"}


class Obstacles:
    def __init__(self, evictions: Sequence[Eviction], cluster: ClusterFacts) -> None:
        self._cluster, self._snapshot = cluster, cluster.snapshot
        self._pods = [each.pod for each in evictions]
        self._unreplaced = {each.pod for each in evictions if each.is_unreplaced}
        self._unplaced = {each.pod for each in evictions if each.replacement is Replacement.UNKNOWN}
        self.answers = [(each, each.answer(cluster, self._unreplaced)) for each in demands_of(self._pods, cluster)]

    @cached_property
    def findings(self) -> list[Finding]:
        return [
            *self._dead_webhooks(),
            *overlaps(self._pods, self._snapshot, Severity.ERROR),
            *filter(None, (self._of_budget(*each) for each in self.answers)),
            *self._lost_nodes(),
            *self._finalizers(),
        ]

    @cached_property
    def refused(self) -> set[Pod]:
        """The pods whose eviction may be refused. Which of them a budget lets go first is chance."""
        budgeted = (pod for demand, answer in self.answers if _is_refused(demand, answer) for pod in demand.pods)
        others = (*self._dead_webhooks(), *overlaps(self._pods, self._snapshot, Severity.ERROR))
        return {*budgeted, *(item for each in others for item in each.objects if isinstance(item, Pod))}

    @cached_property
    def delayed(self) -> set[Pod]:
        return {pod for demand, answer in self.answers if answer is not Answer.AT_ONCE for pod in demand.pods}

    def gaps(self) -> Iterator[Gap]:
        for demand, answer in self.answers:
            if _is_refused(demand, answer):
                continue
            if answer is Answer.NOT_YET:
                pods = demand.recovering(self._cluster)
                what = f"{name_all('pod', pods)} to be ready or replaced" if pods else "Kubernetes to count its pods"
                yield Gap(demand.title, f"it is waiting for {what}; check again in a moment")
            elif answer is Answer.IN_TURNS and (why := self._doubt_of_refill(demand)):
                yield Gap(demand.title, f"it refills only if replacements become ready, and {why}")

    def _doubt_of_refill(self, demand: Demand) -> str:
        failing = set(demand.unready) - set(demand.recovering(self._cluster))
        owners = {pod.controller_uid for pod in failing}
        alike = {pod for pod in demand.pods if pod.controller_uid in owners}
        if demand.answer(self._cluster, self._unreplaced | alike) is not Answer.IN_TURNS:
            names = sorted(failing, key=lambda pod: pod.name)
            return f"{name_all('pod', names)} of the same workload {verb(names, 'is', 'are')} not"
        is_sure = demand.answer(self._cluster, self._unreplaced | alike | self._unplaced) is Answer.IN_TURNS
        return "" if is_sure else "it is unknown whether they find a node"

    def _of_budget(self, demand: Demand, answer: Answer) -> Finding | None:
        if _is_refused(demand, answer):
            return refusal(demand, self._cluster, Severity.ERROR, self._unreplaced)
        if answer is not Answer.IN_TURNS:
            return None
        return Finding(
            "drain-waits",
            Severity.INFO,
            f"{demand.title} lets {name_all('pod', demand.pods)} go {demand.allowed} at a time",
            [demand.budget, *demand.pods],
            "Allow time: each further pod is evicted when a replacement is ready.",
            [demand.counts],
            page="drain",
        )

    def _dead_webhooks(self) -> Iterator[Finding]:
        by_namespace = grouped(self._pods, lambda pod: pod.namespace).values()
        dead: dict[str, tuple[Webhook, list[Pod]]] = {}
        for pods in by_namespace:
            for webhook in filter(self._is_dead, eviction_webhooks(pods[0], self._snapshot)):
                dead.setdefault(webhook.name, (webhook, []))[1].extend(pods)
        for webhook, pods in dead.values():
            namespace, name = webhook.service or ("", "")
            yield Finding(
                "webhook-unreachable",
                Severity.ERROR,
                f"the eviction of {counted(len(pods), 'pod')} is refused: webhook {webhook.name} cannot be reached",
                [webhook.configuration, *pods],
                "Restore kruise-manager before you drain.",
                [f"Service {namespace}/{name} has no ready pod"],
                [Command("See the manager's pods", commands.kubectl(namespace, "get", "pods"))],
            )

    def _is_dead(self, webhook: Webhook) -> bool:
        if not (webhook.fails_closed and webhook.service and self._cluster.knows(Service, Pod)):
            return False
        service = self._snapshot.get(Service, *webhook.service)
        return service is None or bool(service.spec.get("selector") and not service.endpoints(self._snapshot))

    def _lost_nodes(self) -> Iterator[Finding]:
        for name, pods in grouped(
            (pod for pod in self._pods if not pod.is_finished), lambda pod: pod.node_name
        ).items():
            node = self._snapshot.get(Node, "", name)
            # A kubelet that reports False is still there to stop its pods.
            if node and node.ready_condition.get("status") == "Unknown":
                yield Finding(
                    "node-not-ready",
                    Severity.ERROR,
                    f"node {name} does not answer, so {name_all('pod', pods)} would hang in Terminating",
                    [node, *pods],
                    "Bring the node back, or delete it once you know that it is off.",
                    commands=[commands.describe(node, "See what became of the node")],
                )

    def _finalizers(self) -> Iterator[Finding]:
        def holders(pod: Pod) -> str:
            return some_of([each for each in pod.finalizers if each not in _PROMPT_FINALIZERS])

        for namespace, pods in grouped(filter(holders, self._pods), lambda pod: pod.namespace).items():
            stuck = [pod for pod in pods if self._cluster.is_overdue(pod.deleted_at)]
            yield Finding(
                "terminating-finalizer" if stuck else "drain-waits",
                Severity.ERROR if stuck else Severity.WARNING,
                f"the drain {'hangs on' if stuck else 'waits for'} the finalizers of "
                f"{name_all('pod', stuck or pods)} in {namespace}",
                stuck or pods,
                "Make sure that the controller which removes them runs.",
                by_reason("pod", stuck or pods, holders),
                page="drain",
            )


def _is_refused(demand: Demand, answer: Answer) -> bool:
    return answer is Answer.NEVER or not (demand.is_retried or answer is Answer.AT_ONCE)
