"""What stops a rollout on purpose: partitions, pauses and lifecycle hooks."""

from collections import Counter
from collections.abc import Iterator

from kubectl_kruise.common.text import counted, name_all
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.diagnosis import Trouble, overdue_with
from kubectl_kruise.diagnose.facts import Facts, WorkloadFacts
from kubectl_kruise.diagnose.losses import updating
from kubectl_kruise.diagnose.phrases import by_reason, verb
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.kind_api.owner import Part
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.planner.lifecycle import hook_wait
from kubectl_kruise.planner.plan import Cause


def partition_holds(facts: WorkloadFacts) -> Iterator[Finding]:
    workload = facts.workload
    for wait in facts.waits(Cause.PARTITION)[:1]:
        ways = [commands.see_change(workload)]
        advice = "Nothing is wrong if this is intended. Lower the partition to go on."
        if owner := facts.owner_of(Part.HOLD):
            advice, ways = owner.advice, [*ways, *owner.commands]
        elif path := commands.strategy_field(workload, "selector"):
            advice = "Nothing is wrong if this is intended. To go on, widen the node selector and lower any partition."
            line = commands.set_field(workload, path.rpartition(".")[0], {"selector": None, "partition": None})
            ways.append(updating("Update the rest", line, "the old pods", facts))
        elif path := commands.strategy_field(workload, "partition"):
            ways.append(updating("Update the rest", commands.set_field(workload, path, 0), "the old pods", facts))
        yield Finding("partition-holds", Severity.INFO, wait.reason, [workload, *wait.objects], advice, (), ways)


def update_paused(facts: Facts) -> Iterator[Finding]:
    workload = facts.workload
    for wait in facts.waits(Cause.PAUSED)[:1]:
        ways = [commands.see_change(workload)] if isinstance(facts, WorkloadFacts) else []
        advice = (
            "Go on once you have seen the pending change. Until then a replacement pod may still get the new template."
        )
        if owner := facts.owner_of(Part.HOLD):
            advice, ways = owner.advice, [*ways, *owner.commands]
        elif path := commands.strategy_field(workload, "paused"):
            ways.append(updating("Resume", commands.set_field(workload, path, False), "the old pods", facts))
        yield Finding("update-paused", Severity.INFO, wait.reason, [workload, *wait.objects], advice, (), ways)


def partition_overshot(facts: WorkloadFacts) -> Iterator[Finding]:
    replica_status, workload = facts.replica_status, facts.workload
    is_moving = (
        facts.pod_actions or facts.waits(Cause.UPDATE_BUDGET) or len(replica_status.pods) > replica_status.desired
    )
    if not facts.old or is_moving or (facts.has_updates_due and not facts.waits(Cause.PAUSED)):
        return
    running = Counter(workload.pod_revision_key(pod) for pod in replica_status.pods)
    if len(replica_status.updated) > replica_status.expected_updated:
        asked = replica_status.expected_updated
        summary = f"{len(replica_status.updated)} pods are updated, where the partition asks for {asked}"
    elif len(running) > 2:
        summary = f"{len(running)} revisions are running at once"
    else:
        return
    yield Finding(
        "partition-overshot",
        Severity.WARNING,
        summary,
        [workload],
        "Raising a partition rolls nothing back. To go back, restore the template of the revision that you want.",
        [", ".join(f"{counted(count, 'pod')} at {key}" for key, count in running.most_common(5))],
        [Command("See the revisions and who runs them", commands.kruise(workload, "history"))],
    )


def hook_waiting(facts: WorkloadFacts) -> Iterator[Finding]:
    found = overdue_with(facts, Trouble.HOOK)
    # Losing its node does not free a pod that a hook keeps from leaving.
    found |= {
        pod: pod.state_since or since
        for pod, since in overdue_with(facts, Trouble.NODE_LOST).items()
        if pod.state == LifecycleState.PREPARING_DELETE
        and hook_wait(pod, facts.workload.lifecycle)
        and facts.cluster.is_overdue(pod.state_since or since)
    }
    if not found:
        return
    pods = [*found]
    yield Finding(
        "hook-waiting",
        Severity.ERROR,
        f"{name_all('pod', pods)} {verb(pods, 'has', 'have')} been held by a lifecycle hook "
        f"{facts.cluster.lasting(min(found.values()))}",
        pods,
        "Repair the hook's controller, or do its work (such as draining traffic) and then change the keys yourself. "
        "Never edit the state label.",
        by_reason("pod", pods, lambda pod: hook_wait(pod, facts.workload.lifecycle)),
        [_answer_hook(facts, pods[0])],
    )


def _answer_hook(facts: WorkloadFacts, pod: Pod) -> Command:
    lifecycle, lost = facts.workload.lifecycle, ""
    hooks = {
        LifecycleState.PREPARING_DELETE: lifecycle.pre_delete,
        LifecycleState.PREPARING_NORMAL: lifecycle.pre_normal,
    }
    hook = hooks.get(pod.state, lifecycle.in_place_update)
    is_leaving = pod.state in (LifecycleState.PREPARING_DELETE, LifecycleState.PREPARING_UPDATE)
    keys = {
        "labels": dict.fromkeys(hook.labels) if is_leaving else dict(hook.labels),
        "$deleteFromPrimitiveList/finalizers" if is_leaving else "finalizers": list(hook.finalizers),
    }
    if pod.state == LifecycleState.PREPARING_DELETE:
        pvcs = facts.pvcs_of([pod])
        lost = f"pod {pod.name}" + (
            f" and, unless they are retained, the data in {name_all('PVC', pvcs)}" if pvcs else ""
        )
    elif is_leaving:
        lost = f"the running containers of {pod.name}, which restart"
    body = commands.compact({"metadata": {key: value for key, value in keys.items() if value}})
    return Command(f"Answer for the {hook.name} hook", commands.on([pod], "patch", "-p", body), lost)
