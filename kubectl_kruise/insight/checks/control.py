"""Whether a controller is there, acts, and reports the truth."""

from collections.abc import Iterator, Sequence

from kubectl_kruise.insight import commands
from kubectl_kruise.insight.case import Case, Rollout
from kubectl_kruise.insight.finding import Command, Finding, Severity
from kubectl_kruise.insight.leaders import deployment_of, is_unattended, leader_of, lease_of, official_lease
from kubectl_kruise.insight.phrases import few
from kubectl_kruise.model.lease import OWN_LEASE
from kubectl_kruise.model.official import Official
from kubectl_kruise.model.text import counted, some_of
from kubectl_kruise.model.times import format_time, parse_time
from kubectl_kruise.planner.plan import are_all_holds

# No handover between two leaders takes this long.
_DEAD_AFTER = 60
_COUNTS = (
    *("replicas", "readyReplicas", "availableReplicas", "updatedReplicas", "updatedReadyReplicas"),
    *("desiredNumberScheduled", "currentNumberScheduled", "updatedNumberScheduled", "numberReady", "numberAvailable"),
)


def spec_invalid(case: Case) -> Iterator[Finding]:
    if error := case.plan.invalid:
        advice = error.remedy[:1].upper() + error.remedy[1:] if error.remedy else "Correct that field"
        yield Finding(
            "spec-invalid",
            Severity.ERROR,
            error.message,
            [case.workload],
            f"{advice}. Until then nothing can be planned for this workload.",
            commands=[Command("See the spec", commands.on([case.workload], "get", "-o", "yaml"))],
        )


def manager_down(cases: Sequence[Case]) -> Iterator[Finding]:
    waiting: dict[Official, list[Case]] = {}
    for case in cases:
        if is_unattended(case) and _has_waited(case):
            waiting.setdefault(case.workload.official_controller, []).append(case)
    for official, group in waiting.items():
        case = group[0]
        lease, deployment = official_lease(case), deployment_of(official, case.snapshot)
        namespace, name = lease_of(official, case.snapshot)
        state = f"has not been renewed {case.scene.lasting(lease.renewed_at)}" if lease else "does not exist"
        pods = counted(deployment.status.get("readyReplicas") or 0, "ready pod") if deployment else ""
        yield Finding(
            "manager-down",
            Severity.ERROR,
            f"no controller is running: {official.name}'s Lease {namespace}/{name} {state}",
            [*filter(None, (lease, deployment)), *(each.workload for each in group)],
            f"Repair {official.name}; one malformed object can crash it. "
            "You can stand in for it while it holds no Lease.",
            [
                f"Deployment {official.deployment} has {pods}" if pods else "",
                *few([f"{each.workload}: {_owed(each)}" for each in group]),
            ],
            [
                Command("See its pods", commands.kubectl(namespace, "get", "pods")),
                Command("See what standing in would do", commands.kruise(case.workload, "reconcile", "--dry-run")),
                Command(
                    "Stand in", commands.kruise(case.workload, "reconcile"), "the pods and claims that the spec retires"
                ),
            ],
        )


def stalled(case: Case) -> Iterator[Finding]:
    leader = leader_of(case) if case.is_owed_work and not case.workload.is_read_only else None
    if leader is None:
        return
    since = max(_owed_since(case), parse_time(leader.spec.get("acquireTime")) or 0)
    if not case.scene.is_overdue(since):
        return
    workload, official = case.workload, case.workload.official_controller
    nudge = f"kubectl-kruise.io/nudged-at={format_time(case.scene.context.now)}"
    ways = [Command("Make it look again", commands.on([workload], "annotate", "--overwrite", nudge))]
    if leader.name != OWN_LEASE:
        restart = commands.kubectl(leader.namespace, "rollout", "restart", f"deployment/{official.deployment}")
        ways.append(Command("Failing that, restart it", restart, f"the pods of {official.name}, one at a time"))
    yield Finding(
        "controller-stalled",
        Severity.ERROR,
        f"the controller holds Lease {leader.namespace}/{leader.name}, yet has not acted {case.scene.lasting(since)}",
        [workload, leader],
        "Touch the workload, which cures a dropped event; failing that, restart the leader.",
        [_owed(case), "inferred: it dropped an event, or waits for one that never comes"],
        ways,
    )


def status_misleading(rollout: Rollout) -> Iterator[Finding]:
    status, step = rollout.workload.status, rollout.plan.status
    if step is None or rollout.is_owed_work:
        return
    due = (step.actions[0].patch or {}).get("status") or {}
    wrong = [
        f"status.{key} is {status.get(key) or 0}, and the pods say {due[key] or 0}"
        for key in _COUNTS
        if key in due and (due[key] or 0) != (status.get(key) or 0)
    ]
    ready_at = max((pod.condition_since("Ready") or 0 for pod in rollout.owned), default=0)
    if not rollout.scene.is_overdue(max(rollout.moved_at, ready_at + rollout.workload.min_ready_seconds)):
        wrong = []
    if are_all_holds(rollout.plan.waits) and rollout.is_quiet:
        failures = (each for each in status.get("conditions") or () if str(each.get("type")).startswith("Failed"))
        wrong += [
            f"condition {each['type']} is still True, though nothing is failing"
            for each in failures
            if each.get("status") == "True"
        ]
    if wrong:
        yield Finding(
            "status-misleading",
            Severity.WARNING,
            "the workload's status disagrees with its pods",
            [rollout.workload],
            "Call a rollout done only when its generation is observed and the updated pods are available.",
            wrong,
            [Command("Judge it by its pods, in a pipeline", commands.kruise(rollout.workload, "status", "--check"))],
        )


def _owed_since(case: Case) -> float:
    is_dated = bool(case.workload.metadata.get("managedFields"))
    return case.spec_changed_at if is_dated and not case.workload.is_observed else case.moved_at


def _has_waited(case: Case) -> bool:
    lease, scene = official_lease(case), case.scene
    if lease and lease.holder:
        return scene.context.now - lease.expires_at >= min(_DEAD_AFTER, scene.stuck_after)
    # No controller acts on an invalid spec, so its lag tells nothing.
    return not case.plan.invalid and scene.is_overdue(_owed_since(case))


def _owed(case: Case) -> str:
    workload = case.workload
    if not workload.is_observed:
        return f"generation {workload.generation} has not been acted on"
    verbs = sorted({action.verb.value for action in case.pod_actions})
    return f"{counted(len({action.target.name for action in case.pod_actions}), 'pod')} to {some_of(verbs)}"
