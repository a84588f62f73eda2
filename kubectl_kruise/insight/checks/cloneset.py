"""What only a CloneSet does: it deletes PVCs along with pods, and never clears away failed pods."""

from collections.abc import Iterator
from typing import cast

from kubectl_kruise.insight import commands
from kubectl_kruise.insight.case import Rollout
from kubectl_kruise.insight.checks.pvcs import left_over
from kubectl_kruise.insight.checks.recreation import recreated, with_stray_fields
from kubectl_kruise.insight.finding import Command, Finding, Severity
from kubectl_kruise.insight.losses import describe_pvc, loss_with, retain_volumes
from kubectl_kruise.insight.phrases import by_reason, verb
from kubectl_kruise.model.cloneset import CloneSet, instance_of
from kubectl_kruise.model.lifecycle import State
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.text import name_all
from kubectl_kruise.model.update_policy import UpdatePolicy
from kubectl_kruise.planner.actions import Verb
from kubectl_kruise.planner.in_place.qualify import Obstacle
from kubectl_kruise.planner.plan import Cause


def recreated_instead(rollout: Rollout) -> Iterator[Finding]:
    if rollout.old and rollout.workload.update_policy is UpdatePolicy.IN_PLACE_IF_POSSIBLE:
        yield from recreated(
            rollout,
            with_stray_fields(_recreations(rollout)),
            cost=", with a new name, IP and node",
            advice="Pause and revert the stray field, "
            "or accept the recreation after checking which PVCs go with the pods.",
            pause=_pause(rollout),
        )


def pvc_loss_ahead(rollout: Rollout) -> Iterator[Finding]:
    doomed = _doomed_pods(rollout) if rollout.pvcs else {}
    pvcs = [pvc for pvc in rollout.pvcs_of(doomed) if not pvc.is_deleting]
    if not pvcs:
        return
    pods = [pod for pod in doomed if pod.pvc_names]
    held = " once the update goes on" if rollout.waits(Cause.PARTITION, Cause.PAUSED) and _recreations(rollout) else ""
    yield Finding(
        "pvc-loss-ahead",
        Severity.WARNING,
        f"{name_all('PVC', pvcs)} will be deleted with {verb(pods, 'its pod', 'their pods')}{held}",
        pvcs,
        "If the data matters, snapshot it or set the volumes to Retain first. "
        "Data that must outlive its pod belongs in a StatefulSet.",
        [
            *by_reason("pod", pods, doomed.__getitem__, always_named=True),
            *by_reason("PVC", pvcs, lambda pvc: f"size {describe_pvc(pvc, rollout.snapshot)}"),
        ],
        [*(_pause(rollout) if _recreations(rollout) else ()), *retain_volumes(pvcs, rollout.snapshot)]
        or [commands.describe(pvcs[0], "See the PVC")],
    )


def pvcs_left_over(rollout: Rollout) -> Iterator[Finding]:
    if len(rollout.standing.pods) < rollout.standing.desired or rollout.lacks_pods:
        return
    pvcs = [each for each in rollout.pvcs if not (each.is_deleting or rollout.snapshot.pods_mounting(each))]
    if pvcs:
        going = set() if rollout.is_quiet else {action.target for action in rollout.plan.actions}
        instances = {instance_of(pod) for pod in rollout.owned}
        pvcs = [pvc for pvc in pvcs if not (instance_of(pvc) in instances or pvc in going)]
    if pvcs:
        advice = "With PVC reuse on, the next new pod gets this data. Delete a PVC only if nobody needs it."
        yield left_over(rollout, pvcs, "no replica is missing", advice)


def failed_pods_piling(rollout: Rollout) -> Iterator[Finding]:
    pods = [pod for pod in rollout.owned if pod.is_finished and not pod.is_deleting]
    if not pods:
        return
    newest = max(pod.created_at or 0 for pod in pods)
    still = "" if rollout.scene.is_overdue(newest) else ", so the cause may still be at work"
    yield Finding(
        "failed-pods-piling",
        Severity.WARNING,
        f"{name_all('pod', pods)} {verb(pods, 'has', 'have')} ended, and a CloneSet never removes such pods",
        pods,
        "Fix what ends them, then delete them.",
        [
            *by_reason(
                "pod", pods, lambda pod: f"{pod.status.get('reason') or pod.phase} on {pod.node_name or 'no node'}"
            ),
            f"the newest was created {rollout.scene.age(newest)} ago{still}",
        ],
        [
            commands.describe(pods[0], "See why"),
            Command("Delete", commands.on(pods, "delete"), loss_with(rollout, pods)),
        ],
    )


def _cloneset(rollout: Rollout) -> CloneSet:
    return cast("CloneSet", rollout.workload)


def _recreations(rollout: Rollout) -> dict[Pod, Obstacle]:
    """The old pods that the update would delete."""
    strategy = _cloneset(rollout).update_strategy
    is_blind = strategy.policy is UpdatePolicy.IN_PLACE_IF_POSSIBLE and not rollout.scene.knows(Revision)
    if strategy.on_delete or strategy.policy is UpdatePolicy.IN_PLACE_ONLY or is_blind:
        return {}
    return rollout.obstacles


def _doomed_pods(rollout: Rollout) -> dict[Pod, str]:
    """The pods that take their PVCs along, and why."""
    cloneset = _cloneset(rollout)
    surplus = [action.target for action in rollout.pod_actions if action.verb is Verb.DELETE]
    surplus += [item for wait in rollout.waits(Cause.DELETE_BUDGET) for item in wait.objects]
    surplus += [pod for pod in rollout.standing.pods if pod.state == State.PREPARING_DELETE]
    is_surging = rollout.standing.max_surge and rollout.old
    fate = "to be removed in favour of a surge pod, or by scaling in" if is_surging else "to be removed by scaling in"
    doomed = {pod: fate for pod in surplus if isinstance(pod, Pod)}
    doomed |= {pod: "marked for deletion" for pod in rollout.standing.pods if cloneset.is_marked_for_deletion(pod)}
    doomed |= {pod: f"to be recreated, because {why.reason}" for pod, why in _recreations(rollout).items()}
    if not cloneset.scale_strategy.reuses_pvcs:
        doomed |= {pod: "going or gone, and PVC reuse is off" for pod in rollout.owned if not pod.is_active}
    return dict(sorted(doomed.items(), key=lambda entry: entry[0].name))


def _pause(rollout: Rollout) -> list[Command]:
    strategy = _cloneset(rollout).update_strategy
    return commands.pause(rollout.workload, strategy.path, is_paused=strategy.paused)
