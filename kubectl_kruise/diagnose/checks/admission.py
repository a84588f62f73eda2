"""Pods that the API server will not admit."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kubectl_kruise.common.text import counted, some_of
from kubectl_kruise.common.times import format_time, parse_time
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.cluster_facts import ClusterFacts
from kubectl_kruise.diagnose.facts import Facts, WorkloadFacts
from kubectl_kruise.diagnose.leaders import deployment_of, shows_life
from kubectl_kruise.diagnose.phrases import quoted, verb
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.event import DRY_RUN_ACCEPTED, DRY_RUN_REFUSED, DRY_RUN_TIMED_OUT, Event, events_about
from kubectl_kruise.model.namespace import namespace_labels
from kubectl_kruise.model.resources import PODS
from kubectl_kruise.model.upstream import KRUISE_MANAGER
from kubectl_kruise.model.webhooks import EndpointSlice, Webhook, is_served, kruise_webhooks

_FAILED_CALL = re.compile(r'failed calling webhook "([^"]*)"')
_FAILURE_CONDITIONS = ("FailedScale", "FailedCreatePod", "ReplicaFailure")
# A controller retries at least this often, so an older failure is no longer happening.
_CURRENT_SECONDS = 20 * 60


class AdmissionRefusal(NamedTuple):
    source: str
    message: str

    def __str__(self) -> str:
        return f"{self.source}: {quoted(self.message)}"


def create_rejected(facts: WorkloadFacts) -> Iterator[Finding]:
    refusal = _refusal(facts)
    if refusal is None or _FAILED_CALL.search(refusal.message) or "already exists" in refusal.message:
        return
    is_quota = "quota" in refusal.message
    # A pod that is shutting down in good time is about to give its share of the quota back.
    if is_quota and any(pod.is_deleting and not facts.cluster.is_overdue(pod.deleted_at) for pod in facts.owned):
        return
    workload = facts.workload
    quotas = Command("See the quotas and their use", commands.kubectl(workload.namespace, "describe", "resourcequota"))
    yield Finding(
        "create-rejected",
        Severity.ERROR,
        f"{counted(facts.missing_pods, 'pod')} cannot be created: the API server refuses",
        [workload],
        "Fix what the refusal names."
        + (" A surge needs spare quota." if is_quota and facts.replica_status.max_surge else ""),
        [str(refusal)],
        [quotas if is_quota else commands.describe(workload)],
    )


def webhook_unreachable(cluster: ClusterFacts, all_facts: Sequence[Facts]) -> Iterator[Finding]:
    snapshot, all_facts = cluster.snapshot, [facts for facts in all_facts if facts.kind.planner]
    closed = [each for each in kruise_webhooks(snapshot) if each.fails_closed and each.operations_on(PODS)]
    services = {each.service for each in closed if each.service} if cluster.knows(EndpointSlice) else set()
    unserved = {service for service in services if not is_served(service, snapshot)}
    blocked, evidence = [], []
    webhooks: dict[str, Webhook] = {}
    names: set[str] = set()
    for facts in all_facts:
        dry_run, refusal = _dry_run(facts), _refusal(facts)
        covering = [each for each in closed if _covers(each, facts)]
        dead = [each for each in covering if each.service in unserved]
        if dry_run and dry_run.reason == DRY_RUN_ACCEPTED:
            continue
        if refusal and (call := _FAILED_CALL.search(refusal.message)):
            names.add(call[1])
            evidence.append(str(refusal))
        elif dry_run and dry_run.reason == DRY_RUN_TIMED_OUT and covering:
            dead = covering
            evidence.append("inferred: a dry run of a new pod got no answer in time")
        elif not dead:
            continue
        blocked.append(facts.workload)
        webhooks |= {each.name: each for each in covering if each in dead or each.name in names}
    if not blocked:
        return
    every_name = sorted({*names, *webhooks})
    namespaces = sorted({workload.namespace for workload in blocked})
    dead_services = sorted({each.service for each in webhooks.values() if each.service} & unserved)
    yield Finding(
        "webhook-unreachable",
        Severity.ERROR,
        f"pod writes are refused in {verb(namespaces, 'namespace', 'namespaces')} {some_of(namespaces)}: "
        f"{verb(every_name, 'webhook', 'webhooks')} {some_of(every_name)} cannot be reached",
        [*(each.configuration for each in webhooks.values()), *blocked],
        "Restore what serves the webhook, its certificate or the route to it. A controller run from this machine is "
        "blocked too. Relaxing the policy is an administrator's call: pods then start without injected sidecars.",
        [*(f"Service {space}/{name} has no ready endpoint" for space, name in dead_services), *evidence[:1]],
        _ways_out(all_facts[0], is_kruise=bool(webhooks) or any(name.endswith(".kb.io") for name in names)),
    )


def _ways_out(facts: Facts, *, is_kruise: bool) -> list[Command]:
    if not is_kruise:
        kinds = "mutatingwebhookconfigurations,validatingwebhookconfigurations"
        return [Command("Find who serves it", commands.kubectl("", "describe", kinds))]
    deployment = deployment_of(KRUISE_MANAGER, facts.snapshot)
    namespace = deployment.namespace if deployment else KRUISE_MANAGER.namespace
    rescue = commands.kubectl(facts.workload.namespace, "kruise", "rescue", "start", "--dry-run")
    look = Command("See the manager's pods and endpoints", commands.kubectl(namespace, "get", "pods,endpointslices"))
    if shows_life(KRUISE_MANAGER, facts.cluster):
        return [look]
    return [look, Command("If it cannot be restored soon, see what opening this namespace would cost", rescue)]


def _covers(webhook: Webhook, facts: Facts) -> bool:
    labels = (
        (facts.workload.template.get("metadata") or {}).get("labels") or {} if isinstance(facts, WorkloadFacts) else {}
    )
    return webhook.covers(namespace_labels(facts.workload.namespace, facts.snapshot), labels)


def _dry_run(facts: Facts) -> Event | None:
    outcomes = (DRY_RUN_ACCEPTED, DRY_RUN_REFUSED, DRY_RUN_TIMED_OUT)
    events = events_about(facts.workload, facts.snapshot) if facts.lacks_pods else ()
    return next((event for event in events if event.reason in outcomes), None)


def _refusal(facts: Facts) -> AdmissionRefusal | None:
    """The server's words against the next pod. A dry run beats what a controller recorded earlier."""
    if not facts.lacks_pods:
        return None
    dry_run = _dry_run(facts)
    if dry_run and dry_run.reason != DRY_RUN_TIMED_OUT:
        return AdmissionRefusal("a dry run was refused", dry_run.message) if dry_run.reason == DRY_RUN_REFUSED else None
    last_success = max((pod.created_at or 0 for pod in facts.owned), default=0)
    current_from = max(last_success, facts.cluster.context.now - _CURRENT_SECONDS)
    for event in events_about(facts.workload, facts.snapshot):
        if event.reason == "FailedCreate" and event.last_seen_at >= current_from:
            return AdmissionRefusal(f"event FailedCreate at {format_time(event.last_seen_at)}", event.message)
    for condition in facts.workload.status.get("conditions") or ():
        since = parse_time(condition.get("lastTransitionTime")) or 0
        is_current = since >= current_from
        if condition.get("type") in _FAILURE_CONDITIONS and condition.get("status") == "True" and is_current:
            return AdmissionRefusal(
                f"condition {condition['type']} since {format_time(since)}", condition.get("message") or ""
            )
    return None
