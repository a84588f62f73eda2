"""kruise-manager, kruise-rollout and kruise-daemon, whether or not any work is waiting for them."""

from collections.abc import Iterator, Sequence

from kubectl_kruise.common.text import counted, some_of
from kubectl_kruise.common.times import parse_time
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.causes.classify import cause_of
from kubectl_kruise.diagnose.cluster_facts import ClusterFacts
from kubectl_kruise.diagnose.facts import Facts
from kubectl_kruise.diagnose.leaders import deployment_of, lease_of
from kubectl_kruise.diagnose.own_controller import held_lease
from kubectl_kruise.diagnose.phrases import by_reason, quoted
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.lease import Lease
from kubectl_kruise.model.namespace import Namespace
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import NATIVE_DAEMONSETS, PODS
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.model.upstream import (
    DEAD_AFTER,
    KRUISE_DAEMON,
    KRUISE_MANAGER,
    ControllerDeployment,
    UpstreamController,
    has_ready_pods,
)
from kubectl_kruise.model.webhooks import Webhook, kruise_webhooks


def controllers_in_scope(cluster: ClusterFacts, all_facts: Sequence[Facts]) -> list[UpstreamController]:
    """A named workload's check does not fail for a controller that has nothing to do with it."""
    actors = (actor for facts in all_facts for actor in cluster.actors.get(facts.workload, ()))
    kinds = [*(facts.kind for facts in all_facts), *map(cluster.context.kinds.of, actors)]
    return sorted(
        {kind.controller for kind in (cluster.context.kinds if cluster.overview else kinds) if kind.controller}
    )


def without_pods(cluster: ClusterFacts, upstream: UpstreamController, served: Sequence[Facts]) -> Finding | None:
    """One that was never installed is not down: a cluster may run on `reconcile` alone."""
    snapshot, now = cluster.snapshot, cluster.context.now
    deployment, lease = deployment_of(upstream, snapshot), snapshot.get(Lease, *lease_of(upstream, snapshot))
    if not (deployment and deployment.status) or has_ready_pods(deployment) or (lease and lease.is_live(now)):
        return None
    available = deployment.condition_named("Available")
    since = parse_time(available.get("lastTransitionTime")) if available.get("status") == "False" else None
    if lease and lease.holder:
        if now - lease.expires_at < min(DEAD_AFTER, cluster.stuck_after):
            return None
    elif not cluster.is_overdue(since or (lease and lease.renewed_at) or deployment.created_at):
        return None
    namespace, target = deployment.namespace, f"deployment/{deployment.name}"
    if upstream == KRUISE_MANAGER and (webhook := _own_webhook(cluster, deployment)):
        return _blocked(cluster, deployment, webhook, served)
    state, advice = "has no ready pod", "Find out why its pods are not ready; one malformed object can crash it."
    ways = [
        Command("See its pods", commands.kubectl(namespace, "get", "pods")),
        Command("See its log", commands.kubectl(namespace, "logs", target, "--tail=50")),
    ]
    if deployment.spec.get("replicas") == 0:
        state, advice = "is scaled to 0", "Scale it up, unless it was stopped on purpose."
        ways = [
            Command("Start it", commands.kubectl(namespace, "scale", target, "--current-replicas=0", "--replicas=2"))
        ]
    elif refusal := _refusal(deployment):
        state, advice = f"cannot create pods: {quoted(refusal)}", "Fix what the refusal names."
        ways = [commands.describe(deployment)]
    unattended = [facts.workload for facts in served if not held_lease(snapshot, facts.workload.namespace, now)]
    is_replaced = bool(served) and not unattended
    return Finding(
        "manager-down",
        Severity.WARNING if is_replaced else Severity.ERROR,
        f"{upstream.name} is down: Deployment {namespace}/{deployment.name} {state}",
        [deployment, *unattended],
        advice,
        [
            f"it has been unavailable {cluster.lasting(since)}" if since else "",
            "reconcile does its work here, but not that of its webhooks"
            if is_replaced
            else "running pods go on, but no change is acted on",
        ],
        ways,
    )


def _refusal(deployment: ControllerDeployment) -> str:
    failure = deployment.condition_named("ReplicaFailure")
    return str(failure.get("message") or "") if failure.get("status") == "True" else ""


def _own_webhook(cluster: ClusterFacts, deployment: ControllerDeployment) -> Webhook | None:
    """The webhook that it serves, and that must admit its own pods."""
    refusal, namespace = _refusal(deployment), cluster.snapshot.get(Namespace, "", deployment.namespace)
    labels = ((deployment.spec.get("template") or {}).get("metadata") or {}).get("labels") or {}
    lacks_pods = deployment.spec.get("replicas") != 0 and not deployment.status.get("replicas")
    for webhook in kruise_webhooks(cluster.snapshot):
        if webhook.fails_closed and {"CREATE", "*"} & webhook.operations_on(PODS):
            is_named = f'failed calling webhook "{webhook.name}"' in refusal
            if webhook.covers(namespace.labels, labels) and (is_named or lacks_pods) if namespace else is_named:
                return webhook
    return None


def _blocked(
    cluster: ClusterFacts, deployment: ControllerDeployment, webhook: Webhook, served: Sequence[Facts]
) -> Finding:
    namespace = deployment.namespace
    exemptions = (
        f"{each.key}={each.values[0] if each.values else 'openkruise'}"
        for each in Selector.from_json(webhook.raw.get("namespaceSelector"), "namespaceSelector").requirements
        if each.operator in ("!", "notin") and each.key != "kubernetes.io/metadata.name"
    )
    advice = f"Exclude namespace {namespace} in the webhook's namespaceSelector."
    ways = [Command("See the webhook", commands.on([webhook.configuration], "get", "-o", "yaml"))]
    if label := next(exemptions, ""):
        advice = f"Give namespace {namespace} the label {label}, which takes it out of the webhook's reach."
        ways = [Command("Label it", commands.kubectl("", "label", "namespace", namespace, label, "--overwrite"))]
    return Finding(
        "manager-down",
        Severity.ERROR,
        f"{KRUISE_MANAGER.name} cannot start: its own webhook {webhook.name} covers its namespace {namespace}, "
        "and refuses its pods while none of them runs",
        [deployment, webhook.configuration, *(facts.workload for facts in served)],
        f"{advice} Its ReplicaSet tries again by itself, which can take some minutes.",
        [quoted(_refusal(deployment))],
        ways,
    )


def daemon_down(cluster: ClusterFacts, all_facts: Sequence[Facts]) -> Iterator[Finding]:
    """Most workloads do without it, so it fails only a check of everything, and only if it runs nowhere."""
    snapshot, now = cluster.snapshot, cluster.context.now
    found = (each for each in snapshot.all(cluster.context.kinds[NATIVE_DAEMONSETS].view) if each.name == KRUISE_DAEMON)
    daemon = next(found, None)
    if daemon is None or KRUISE_MANAGER not in controllers_in_scope(cluster, all_facts):
        return
    wanted, ready = (daemon.status.get(key) or 0 for key in ("desiredNumberScheduled", "numberReady"))
    pods = snapshot.controlled_by(Pod, daemon)
    unready = (pod for pod in pods if not pod.has_ready_condition)
    late = (pod for pod in unready if cluster.is_overdue(pod.condition_since("Ready") or pod.created_at))
    # A node's own trouble is not the daemon's.
    causes = {pod: cause for pod in late if not (cause := cause_of(pod, snapshot, now)).subject.startswith("node/")}
    has_none = not (pods or ready) and cluster.is_overdue(daemon.created_at)
    if ready >= wanted or not (causes or has_none):
        return
    nodes = sorted({pod.node_name for pod in causes} - {""})
    yield Finding(
        "daemon-down",
        Severity.ERROR if cluster.overview and not ready else Severity.WARNING,
        f"{KRUISE_DAEMON} is ready on {ready} of {counted(wanted, 'node')}"
        + (f", and not on {some_of(nodes)}" if nodes else ""),
        [daemon, *causes],
        "Fix its pods. Where it does not run, image pull jobs, container restarts and pod probes wait, and so do "
        "in-place updates of env variables.",
        by_reason("pod", [*causes], lambda pod: causes[pod].text),
        [commands.describe(next(iter(causes), daemon))],
    )
