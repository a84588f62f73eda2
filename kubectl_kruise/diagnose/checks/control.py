"""Whether a controller is there, acts, and reports the truth."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kubectl_kruise.common.text import counted, some_of
from kubectl_kruise.common.times import format_time, parse_time
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.checks.installation import controllers_in_scope, without_pods
from kubectl_kruise.diagnose.cluster_facts import ClusterFacts
from kubectl_kruise.diagnose.facts import Facts, WorkloadFacts
from kubectl_kruise.diagnose.leaders import deployment_of, is_unattended, leader_of, lease_of, upstream_lease
from kubectl_kruise.diagnose.phrases import few, quoted
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.eligibility import node_of
from kubectl_kruise.model.event import Event, events_about
from kubectl_kruise.model.lease import OWN_LEASE, Lease
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.upstream import DEAD_AFTER, UpstreamController, is_hung
from kubectl_kruise.planner.actions import Verb

_COUNTS = (
    *("replicas", "readyReplicas", "availableReplicas", "updatedReplicas", "updatedReadyReplicas"),
    *("desiredNumberScheduled", "currentNumberScheduled", "updatedNumberScheduled", "numberReady", "numberAvailable"),
)


def spec_invalid(facts: Facts) -> Iterator[Finding]:
    if error := facts.plan.invalid:
        advice = error.remedy[:1].upper() + error.remedy[1:] if error.remedy else "Correct that field"
        yield Finding(
            "spec-invalid",
            Severity.ERROR,
            error.message,
            [facts.workload],
            f"{advice}. Until then nothing can be planned for this workload.",
            commands=[Command("See the spec", commands.on([facts.workload], "get", "-o", "yaml"))],
        )


def manager_down(cluster: ClusterFacts, all_facts: Sequence[Facts]) -> Iterator[Finding]:
    for upstream in controllers_in_scope(cluster, all_facts):
        served = [facts for facts in all_facts if facts.kind.controller == upstream]
        waiting = [facts for facts in served if facts.kind.planner and is_unattended(facts) and _has_waited(facts)]
        found = _hung(cluster, upstream, served) or without_pods(cluster, upstream, served)
        if waiting:
            work = _work_waits(upstream, waiting)
            found = _both(found, work) if found else work
        if found:
            yield found


def _both(cause: Finding, work: Finding) -> Finding:
    return replace(
        work,
        summary=f"no controller is running: {cause.summary}",
        objects=[*work.objects, *cause.objects],
        advice=f"{cause.advice} While it holds no Lease, reconcile can do its work.",
        commands=dict.fromkeys([*cause.commands, *work.commands]),
    )


def _work_waits(upstream: UpstreamController, group: Sequence[Facts]) -> Finding:
    facts = group[0]
    lease, deployment = upstream_lease(facts), deployment_of(upstream, facts.snapshot)
    namespace, name = lease_of(upstream, facts.snapshot)
    state = f"has not been renewed {facts.cluster.lasting(lease.renewed_at)}" if lease else "does not exist"
    pods = counted(deployment.status.get("readyReplicas") or 0, "ready pod") if deployment else ""
    return Finding(
        "manager-down",
        Severity.ERROR,
        f"no controller is running: {upstream.name}'s Lease {namespace}/{name} {state}",
        [*filter(None, (lease, deployment)), *(each.workload for each in group)],
        f"Repair {upstream.name}; one malformed object can crash it. "
        "While it holds no Lease, reconcile can do its work.",
        [
            f"Deployment {upstream.deployment} has {pods}" if pods else "",
            *few([f"{each.workload}: {_owed(each)}" for each in group]),
        ],
        [
            Command("See its pods", commands.kubectl(namespace, "get", "pods")),
            Command("See what reconcile would do", commands.kruise(facts.workload, "reconcile", "--dry-run")),
            Command(
                "Run the controller from here",
                commands.kruise(facts.workload, "reconcile"),
                "any pods and PVCs that the spec no longer needs",
            ),
        ],
    )


def _hung(cluster: ClusterFacts, upstream: UpstreamController, served: Sequence[Facts]) -> Finding | None:
    """Even with no work waiting: its webhooks hang with it, and the next pod write fails."""
    snapshot, patience = cluster.snapshot, min(DEAD_AFTER, cluster.stuck_after)
    lease, deployment = snapshot.get(Lease, *lease_of(upstream, snapshot)), deployment_of(upstream, snapshot)
    if not (lease and deployment and is_hung(deployment, lease, cluster.context.now, patience)):
        return None
    waiting = [each for each in served if each.kind.planner and each.is_owed_work]
    namespace, target = deployment.namespace, f"deployment/{deployment.name}"
    # Tied to what was seen, so that it cannot stop a manager that has been repaired since.
    guard = [f"--resource-version={deployment.resource_version}"] if deployment.resource_version else []
    return Finding(
        "manager-down",
        Severity.ERROR,
        f"{upstream.name} looks hung: it has {counted(deployment.status['readyReplicas'], 'ready pod')}, "
        f"but its Lease {lease.namespace}/{lease.name} has not been renewed {cluster.lasting(lease.renewed_at)}",
        [lease, deployment, *(each.workload for each in served)],
        "Restart it. reconcile refuses while it has a ready pod, which may wake up and write. If it hangs again, "
        "stop it, and run status once more to see how to do its work from here.",
        [
            "inferred: its webhooks may hang too, and then pods cannot be created, changed or deleted",
            f"if a pod of it has only just started, it takes the Lease within about {lease.duration}s",
            *few([f"{each.workload}: {_owed(each)}" for each in waiting]),
        ],
        [
            Command("See its log", commands.kubectl(namespace, "logs", target, "--tail=50")),
            Command(
                "Restart it",
                commands.kubectl(namespace, "rollout", "restart", target),
                restarts=f"the pods of {upstream.name}",
            ),
            Command(
                f"Or stop it, and later scale it back to {deployment.spec.get('replicas', 1)}",
                commands.kubectl(namespace, "scale", target, "--replicas=0", *guard),
                f"the pods of {upstream.name}; its webhooks refuse writes until it is back",
            ),
        ],
    )


def idle_since(facts: Facts) -> float | None:
    """Since when a live controller has left its work undone, if that is too long."""
    if not (facts.kind.controller and facts.is_owed_work and (leader := leader_of(facts))):
        return None
    since = max(_owed_since(facts), parse_time(leader.spec.get("acquireTime")) or 0)
    return since if facts.cluster.is_overdue(since) else None


def _failures(facts: Facts, since: float) -> list[str]:
    """What the controller itself has said since then. It keeps a condition forever, so an old one proves nothing."""
    events = (each for each in events_about(facts.workload, facts.snapshot) if each.is_warning)
    said = [(each.reason, each.message, each.last_seen_at) for each in events]
    said += [
        (str(each.get("type")), each.get("message") or "", parse_time(each.get("lastTransitionTime")) or 0)
        for each in facts.workload.status.get("conditions") or ()
        if each.get("status") == "True"
    ]
    lines = (
        f"{reason}: {quoted(message)}"
        for reason, message, at in said
        # A write conflict is over with the next try.
        if reason.startswith("Failed") and at >= int(since) and "the object has been modified" not in message
    )
    return few([*dict.fromkeys(lines)])


def stalled(facts: Facts) -> Iterator[Finding]:
    workload, upstream, leader, since = facts.workload, facts.kind.controller, leader_of(facts), idle_since(facts)
    if not (upstream and leader) or since is None:
        return
    if failures := _failures(facts, _owed_since(facts)):
        yield Finding(
            "controller-failing",
            Severity.ERROR,
            f"the controller is running, but its work has been failing {facts.cluster.lasting(since)}",
            [workload],
            "Fix what the message names, such as a webhook, a policy or a missing right. The controller keeps "
            "trying, and restarting it does not help.",
            [*failures, _owed(facts)],
            [commands.describe(workload)],
        )
        return
    nudge = f"kubectl-kruise.io/nudged-at={format_time(facts.cluster.context.now)}"
    ways = [Command("Make it look again", commands.on([workload], "annotate", "--overwrite", nudge))]
    if leader.name != OWN_LEASE:
        restart = commands.kubectl(leader.namespace, "rollout", "restart", f"deployment/{upstream.deployment}")
        ways.append(
            Command("Failing that, restart it", restart, restarts=f"the pods of {upstream.name}, one at a time")
        )
    yield Finding(
        "controller-stalled",
        Severity.ERROR,
        f"the controller holds Lease {leader.namespace}/{leader.name}, "
        f"yet has not acted {facts.cluster.lasting(since)}",
        [workload, leader],
        "Touch the workload, which cures a dropped event; failing that, restart the leader.",
        [
            _owed(facts),
            "inferred: it dropped an event, or waits for one that never comes",
            "" if facts.cluster.knows(Event) else "its events could not be read, and may tell another cause",
        ],
        ways,
    )


def status_misleading(facts: WorkloadFacts) -> Iterator[Finding]:
    status, step = facts.workload.status, facts.plan.status
    # A file may have been saved without the status.
    if step is None or facts.is_owed_work or status.keys().isdisjoint(_COUNTS):
        return
    due = (step.actions[0].patch or {}).get("status") or {}
    wrong = [
        f"status.{key} is {status.get(key) or 0}, and the pods say {due[key] or 0}"
        for key in _COUNTS
        if key in due and (due[key] or 0) != (status.get(key) or 0)
    ]
    ready_at = max((pod.condition_since("Ready") or 0 for pod in facts.owned), default=0)
    if not facts.cluster.is_overdue(max(facts.moved_at, ready_at + facts.workload.min_ready_seconds)):
        wrong = []
    if wrong:
        yield Finding(
            "status-misleading",
            Severity.WARNING,
            "the workload's status disagrees with its pods",
            [facts.workload],
            "Call a rollout done only when its generation is observed and the updated pods are available.",
            wrong,
            [Command("Judge it by its pods, in a pipeline", commands.kruise(facts.workload, "status", "--check"))],
        )


def _owed_since(facts: Facts) -> float:
    is_dated = bool(facts.workload.metadata.get("managedFields"))
    return facts.spec_changed_at if is_dated and not facts.workload.is_observed else facts.moved_at


def _has_waited(facts: Facts) -> bool:
    lease, cluster = upstream_lease(facts), facts.cluster
    if lease and lease.holder:
        return cluster.context.now - lease.expires_at >= min(DEAD_AFTER, cluster.stuck_after)
    # No controller acts on an invalid spec, so its lag tells nothing.
    return not facts.plan.invalid and cluster.is_overdue(_owed_since(facts))


def _owed(facts: Facts) -> str:
    workload = facts.workload
    if not workload.is_observed:
        return f"generation {workload.generation} has not been acted on"
    names: dict[str, dict[str, None]] = {}
    for action in facts.pod_actions:
        pod = action.target
        node = node_of(pod) if isinstance(pod, Pod) else ""
        # The name of a pod that is yet to be created may be ours alone.
        name = "a pod" if action.verb is Verb.CREATE else f"pod {pod.name}"
        names.setdefault(action.verb.value, {})[name + (f" on node {node}" if node else "")] = None
    if Verb.CREATE.value in names and names[Verb.CREATE.value].keys() == {"a pod"}:
        names[Verb.CREATE.value] = {counted(facts.missing_pods, "pod"): None}
    return "; ".join(f"{some_of([*pods])} to {verb}" for verb, pods in sorted(names.items()))
