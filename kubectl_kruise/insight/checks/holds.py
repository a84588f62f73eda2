"""What stops a rollout on purpose: partitions, pauses and lifecycle hooks."""

from collections import Counter
from collections.abc import Iterator

from kubectl_kruise.insight import commands
from kubectl_kruise.insight.case import Case, Rollout
from kubectl_kruise.insight.diagnosis import Trouble, overdue_with
from kubectl_kruise.insight.finding import Command, Finding, Severity
from kubectl_kruise.insight.phrases import by_reason, verb
from kubectl_kruise.insight.release import progress_of
from kubectl_kruise.model.lifecycle import State
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.release.hold import CONTROL_ANNOTATION
from kubectl_kruise.model.text import counted, name_all
from kubectl_kruise.planner.lifecycle import hook_wait
from kubectl_kruise.planner.plan import Cause


def _is_released(case: Case) -> bool:
    return CONTROL_ANNOTATION in case.workload.annotations or progress_of(case.workload, case.snapshot) is not None


def partition_holds(rollout: Rollout) -> Iterator[Finding]:
    workload = rollout.workload
    for wait in rollout.waits(Cause.PARTITION)[:1]:
        ways = [commands.see_change(workload)]
        advice = "Nothing is wrong if this is intended. Lower the partition to go on."
        if _is_released(rollout):
            advice = "A batch release sets this partition: advance the release, and leave the partition alone."
        elif path := commands.strategy_field(workload, "selector"):
            advice = "Nothing is wrong if this is intended. To go on, widen the node selector and lower any partition."
            line = commands.set_field(workload, path.rpartition(".")[0], {"selector": None, "partition": None})
            ways.append(Command("Update the rest", line, _cost_of_going_on(rollout)))
        elif path := commands.strategy_field(workload, "partition"):
            ways.append(Command("Update the rest", commands.set_field(workload, path, 0), _cost_of_going_on(rollout)))
        yield Finding("partition-holds", Severity.INFO, wait.reason, [workload, *wait.objects], advice, (), ways)


def update_paused(case: Case) -> Iterator[Finding]:
    workload = case.workload
    for wait in case.waits(Cause.PAUSED)[:1]:
        ways = [commands.see_change(workload)] if isinstance(case, Rollout) else []
        if (path := commands.strategy_field(workload, "paused")) and not _is_released(case):
            ways.append(Command("Resume", commands.set_field(workload, path, False), _cost_of_going_on(case)))
        advice = (
            "Go on once you have seen the pending change. Until then a replacement pod may still get the new template."
        )
        yield Finding("update-paused", Severity.INFO, wait.reason, [workload, *wait.objects], advice, (), ways)


def partition_overshot(rollout: Rollout) -> Iterator[Finding]:
    standing, workload = rollout.standing, rollout.workload
    is_moving = rollout.pod_actions or rollout.waits(Cause.UPDATE_BUDGET) or len(standing.pods) > standing.desired
    if not rollout.old or is_moving or (rollout.has_updates_due and not rollout.waits(Cause.PAUSED)):
        return
    running = Counter(workload.pod_revision_key(pod) for pod in standing.pods)
    if len(standing.updated) > standing.expected_updated:
        summary = f"{len(standing.updated)} pods are updated, where the partition asks for {standing.expected_updated}"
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


def hook_waiting(rollout: Rollout) -> Iterator[Finding]:
    found = overdue_with(rollout, Trouble.HOOK)
    # Losing its node does not free a pod that a hook keeps from leaving.
    found |= {
        pod: pod.state_since or since
        for pod, since in overdue_with(rollout, Trouble.NODE_LOST).items()
        if pod.state == State.PREPARING_DELETE
        and hook_wait(pod, rollout.workload.lifecycle)
        and rollout.scene.is_overdue(pod.state_since or since)
    }
    if not found:
        return
    pods = [*found]
    yield Finding(
        "hook-waiting",
        Severity.ERROR,
        f"{name_all('pod', pods)} {verb(pods, 'has', 'have')} been held by a lifecycle hook "
        f"{rollout.scene.lasting(min(found.values()))}",
        pods,
        "Repair the hook's controller, or do its work (such as draining traffic) and then change the keys yourself. "
        "Never edit the state label.",
        by_reason("pod", pods, lambda pod: hook_wait(pod, rollout.workload.lifecycle)),
        [_answer_hook(rollout, pods[0])],
    )


def _answer_hook(rollout: Rollout, pod: Pod) -> Command:
    lifecycle, lost = rollout.workload.lifecycle, ""
    hooks = {State.PREPARING_DELETE: lifecycle.pre_delete, State.PREPARING_NORMAL: lifecycle.pre_normal}
    hook = hooks.get(pod.state, lifecycle.in_place_update)
    is_leaving = pod.state in (State.PREPARING_DELETE, State.PREPARING_UPDATE)
    keys = {
        "labels": dict.fromkeys(hook.labels) if is_leaving else dict(hook.labels),
        "$deleteFromPrimitiveList/finalizers" if is_leaving else "finalizers": list(hook.finalizers),
    }
    if pod.state == State.PREPARING_DELETE:
        pvcs = rollout.pvcs_of([pod])
        lost = f"pod {pod.name}" + (
            f" and, unless they are retained, the data in {name_all('PVC', pvcs)}" if pvcs else ""
        )
    elif is_leaving:
        lost = f"the running containers of {pod.name}, which restart"
    body = commands.compact({"metadata": {key: value for key, value in keys.items() if value}})
    return Command(f"Answer for the {hook.name} hook", commands.on([pod], "patch", "-p", body), lost)


def _cost_of_going_on(case: Case) -> str:
    return "the old pods' containers" + (
        ", and any PVCs that go with a recreated pod" if case.has_pvcs_at_stake else ""
    )
