"""What only a CloneSet does: it deletes PVCs along with pods, and never clears away failed pods."""

from collections.abc import Iterator
from typing import cast

from kubectl_kruise.common.text import name_all
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.checks.pvcs import left_over
from kubectl_kruise.diagnose.checks.recreation import recreated, with_stray_fields
from kubectl_kruise.diagnose.facts import WorkloadFacts
from kubectl_kruise.diagnose.losses import describe_pvc, loss_with, retain_volumes
from kubectl_kruise.diagnose.phrases import by_reason, verb
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.kinds.cloneset.view import CloneSet, instance_of
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.update_policy import UpdatePolicy
from kubectl_kruise.planner.actions import Verb
from kubectl_kruise.planner.in_place.qualify import Obstacle
from kubectl_kruise.planner.plan import Cause


def recreated_instead(facts: WorkloadFacts) -> Iterator[Finding]:
    if facts.old and facts.workload.update_policy is UpdatePolicy.IN_PLACE_IF_POSSIBLE:
        yield from recreated(
            facts,
            with_stray_fields(_recreations(facts)),
            cost=", with a new name, IP and node",
            advice="Pause and revert the stray field, "
            "or accept the recreation after checking which PVCs go with the pods.",
            pause=_pause(facts),
        )


def pvc_loss_ahead(facts: WorkloadFacts) -> Iterator[Finding]:
    doomed = _doomed_pods(facts) if facts.pvcs else {}
    pvcs = [pvc for pvc in facts.pvcs_of(doomed) if not pvc.is_deleting]
    if not pvcs:
        return
    pods = [pod for pod in doomed if pod.pvc_names]
    held = " once the update goes on" if facts.waits(Cause.PARTITION, Cause.PAUSED) and _recreations(facts) else ""
    yield Finding(
        "pvc-loss-ahead",
        Severity.WARNING,
        f"{name_all('PVC', pvcs)} will be deleted with {verb(pods, 'its pod', 'their pods')}{held}",
        pvcs,
        "If the data matters, snapshot it or set the volumes to Retain first. "
        "Data that must outlive its pod belongs in a StatefulSet.",
        [
            *by_reason("pod", pods, doomed.__getitem__, always_named=True),
            *by_reason("PVC", pvcs, lambda pvc: f"size {describe_pvc(pvc, facts.snapshot)}"),
        ],
        [*(_pause(facts) if _recreations(facts) else ()), *retain_volumes(pvcs, facts.snapshot)]
        or [commands.describe(pvcs[0], "See the PVC")],
    )


def pvcs_left_over(facts: WorkloadFacts) -> Iterator[Finding]:
    if len(facts.replica_status.pods) < facts.replica_status.desired or facts.lacks_pods:
        return
    pvcs = [each for each in facts.pvcs if not (each.is_deleting or facts.snapshot.pods_mounting(each))]
    if pvcs:
        going = set() if facts.is_quiet else {action.target for action in facts.plan.actions}
        instances = {instance_of(pod) for pod in facts.owned}
        pvcs = [pvc for pvc in pvcs if not (instance_of(pvc) in instances or pvc in going)]
    if pvcs:
        advice = "With PVC reuse on, the next new pod gets this data. Delete a PVC only if nobody needs it."
        yield left_over(facts, pvcs, "no replica is missing", advice)


def failed_pods_piling(facts: WorkloadFacts) -> Iterator[Finding]:
    pods = [pod for pod in facts.owned if pod.is_finished and not pod.is_deleting]
    if not pods:
        return
    newest = max(pod.created_at or 0 for pod in pods)
    still = "" if facts.cluster.is_overdue(newest) else ", so the cause may still be at work"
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
            f"the newest was created {facts.cluster.age(newest)} ago{still}",
        ],
        [
            commands.describe(pods[0], "See why"),
            Command("Delete", commands.on(pods, "delete"), loss_with(facts, pods)),
        ],
    )


def _cloneset(facts: WorkloadFacts) -> CloneSet:
    return cast("CloneSet", facts.workload)


def _recreations(facts: WorkloadFacts) -> dict[Pod, Obstacle]:
    """The old pods that the update would delete."""
    strategy = _cloneset(facts).update_strategy
    is_blind = strategy.policy is UpdatePolicy.IN_PLACE_IF_POSSIBLE and not facts.cluster.knows(Revision)
    if strategy.on_delete or strategy.policy is UpdatePolicy.IN_PLACE_ONLY or is_blind:
        return {}
    return facts.obstacles


def _doomed_pods(facts: WorkloadFacts) -> dict[Pod, str]:
    """The pods that take their PVCs along, and why."""
    cloneset = _cloneset(facts)
    surplus = [action.target for action in facts.pod_actions if action.verb is Verb.DELETE]
    surplus += [item for wait in facts.waits(Cause.DELETE_BUDGET) for item in wait.objects]
    surplus += [pod for pod in facts.replica_status.pods if pod.state == LifecycleState.PREPARING_DELETE]
    is_surging = facts.replica_status.max_surge and facts.old
    fate = "to be removed in favour of a surge pod, or by scaling in" if is_surging else "to be removed by scaling in"
    doomed = {pod: fate for pod in surplus if isinstance(pod, Pod)}
    doomed |= {pod: "marked for deletion" for pod in facts.replica_status.pods if cloneset.is_marked_for_deletion(pod)}
    doomed |= {pod: f"to be recreated, because {why.reason}" for pod, why in _recreations(facts).items()}
    if not cloneset.scale_strategy.reuses_pvcs:
        doomed |= {pod: "going or gone, and PVC reuse is off" for pod in facts.owned if not pod.is_active}
    return dict(sorted(doomed.items(), key=lambda entry: entry[0].name))


def _pause(facts: WorkloadFacts) -> list[Command]:
    strategy = _cloneset(facts).update_strategy
    return commands.pause(facts.workload, strategy.path, is_paused=strategy.paused)
