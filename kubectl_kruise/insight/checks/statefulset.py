"""What only a StatefulSet does: it works in order, and its PVCs follow a retention policy."""

from collections.abc import Iterator
from typing import cast

from kubectl_kruise.insight import commands
from kubectl_kruise.insight.case import Rollout
from kubectl_kruise.insight.checks.pvcs import left_over
from kubectl_kruise.insight.checks.recreation import recreated, with_stray_fields
from kubectl_kruise.insight.diagnosis import Trouble, diagnose, is_late
from kubectl_kruise.insight.finding import Command, Finding, Severity
from kubectl_kruise.insight.losses import describe_pvc, loss_with, retain_volumes
from kubectl_kruise.insight.phrases import by_reason, verb
from kubectl_kruise.insight.pod_state import why_unready
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.statefulset import Retention, StatefulSet
from kubectl_kruise.model.statefulset_slots import Slots
from kubectl_kruise.model.text import name_all
from kubectl_kruise.model.update_policy import UpdatePolicy
from kubectl_kruise.planner.plan import Cause
from kubectl_kruise.planner.statefulset.start import slots_of

_POLICY = "spec.persistentVolumeClaimRetentionPolicy"
# Deleting the pod cures none of these, and each has a finding of its own.
_NOT_THE_PODS_FAULT = (Trouble.NONE, Trouble.HOOK, Trouble.GATE_UNSET)


def ordinal_blocked(rollout: Rollout) -> Iterator[Finding]:
    for wait in rollout.waits(Cause.ORDINAL):
        pod = cast("Pod", wait.objects[0])
        if pod.is_deleting and rollout.scene.is_overdue(pod.deleted_at):
            evidence = [f"it has been Terminating {rollout.scene.lasting(pod.deleted_at)}"]
            advice, ways = "Clear that pod safely, and the others follow.", [commands.describe(pod)]
        elif pod.is_active and diagnose(rollout, pod).trouble not in _NOT_THE_PODS_FAULT and is_late(rollout, pod):
            evidence, advice, ways = _of_a_broken_pod(rollout, pod)
        else:
            continue
        yield Finding("ordinal-blocked", Severity.ERROR, wait.reason, [pod], advice, evidence, ways)


def recreated_instead(rollout: Rollout) -> Iterator[Finding]:
    strategy = _statefulset(rollout).update_strategy
    if rollout.old and strategy.policy is UpdatePolicy.IN_PLACE_IF_POSSIBLE:
        yield from recreated(
            rollout,
            with_stray_fields(rollout.obstacles),
            cost=", with a new IP and maybe node",
            advice="Pause and revert the stray field, or accept the recreation: each pod keeps its name and its PVCs.",
            pause=commands.pause(rollout.workload, strategy.path, is_paused=strategy.paused),
        )


def pvc_loss_ahead(rollout: Rollout) -> Iterator[Finding]:
    policy, workload = _policy_in_force(rollout), rollout.workload
    live = [pvc for pvc in rollout.pvcs if not pvc.is_deleting]
    settings = {"whenScaled": policy.deletes_when_scaled, "whenDeleted": policy.deletes_with_set}
    deleting = [name for name, deletes in settings.items() if deletes]
    if not (live and deleting):
        return
    surplus = _surplus(rollout) if policy.deletes_when_scaled else ()
    going = [pvc for pvc in rollout.pvcs_of(surplus) if not pvc.is_deleting]
    pvcs = going or [pvc for pvc in live if pvc.owners or rollout.snapshot.pods_mounting(pvc)]
    if not pvcs:
        return
    occasions = {"whenScaled": "a scale-in", "whenDeleted": f"deleting {workload}"}
    fate = f"would be deleted by {' or by '.join(occasions[name] for name in deleting)}"
    if going:
        fate = f"will be deleted with {verb(going, 'its pod', 'their pods')} by scaling in"
    keep = commands.set_field(workload, _POLICY, dict.fromkeys(deleting, "Retain"))
    yield Finding(
        "pvc-loss-ahead",
        Severity.WARNING if going else Severity.INFO,
        f"{name_all('PVC', pvcs)} {fate}",
        pvcs,
        "If the data matters, set the policy or the volumes to Retain first. Updates delete no PVC, "
        "but reserving an ordinal or moving the start is a scale-in.",
        [
            f"the retention policy has {' and '.join(f'{name}: Delete' for name in deleting)}",
            *by_reason("PVC", pvcs, lambda pvc: f"size {describe_pvc(pvc, rollout.snapshot)}"),
        ],
        [Command("Have the controller keep the PVCs", keep), *retain_volumes(pvcs, rollout.snapshot)],
    )


def pvcs_left_over(rollout: Rollout) -> Iterator[Finding]:
    idle = [pvc for pvc in rollout.pvcs if not (pvc.is_deleting or rollout.snapshot.pods_mounting(pvc))]
    if not (idle and _policy_in_force(rollout).deletes_when_scaled):
        return
    slots, ordinal_of = _slots(rollout), _statefulset(rollout).ordinal_of_pvc
    beyond = (pvc for pvc in idle if (ordinal := ordinal_of(pvc)) is not None and ordinal not in slots)
    if pvcs := [pvc for pvc in beyond if not _is_being_collected(rollout, pvc)]:
        advice = (
            "The policy reaches only the pods that a controller removes while it is set. A pod of that ordinal "
            "would get this data. Delete a PVC only if nobody needs it."
        )
        yield left_over(rollout, pvcs, "whenScaled is Delete", advice)


def _of_a_broken_pod(rollout: Rollout, pod: Pod) -> tuple[list[str], str, list[Command]]:
    since = diagnose(rollout, pod).since
    evidence = [f"it has not been available {rollout.scene.lasting(since)}: {why_unready(pod, rollout.snapshot)}"]
    ways = [commands.describe(pod)]
    if pod.name in rollout.standing.updated:
        advice = "Correct the template first, then delete only this pod. Deleted now, it returns as it is."
        return evidence, advice, ways
    evidence.append(f"it runs revision {pod.revision_label}, and the template is at {rollout.history.update.name}")
    ways += [
        commands.see_change(rollout.workload),
        Command("Replace only this pod", commands.on([pod], "delete"), loss_with(rollout, [pod])),
    ]
    return evidence, "Make sure that the template is right, then delete only this pod.", ways


def _is_being_collected(rollout: Rollout, pvc: PVC) -> bool:
    return any(ref.get("kind") == Pod.resource.kind for ref in pvc.owners) and not rollout.is_quiet


def _policy_in_force(rollout: Rollout) -> Retention:
    statefulset = _statefulset(rollout)
    is_off = not statefulset.obeys_retention(rollout.scene.context.manager)
    return Retention(deletes_with_set=False, deletes_when_scaled=False) if is_off else statefulset.retention


def _statefulset(rollout: Rollout) -> StatefulSet:
    return cast("StatefulSet", rollout.workload)


def _pods_by_ordinal(rollout: Rollout) -> dict[int, Pod]:
    statefulset = _statefulset(rollout)
    members = (pod for pod in rollout.owned if statefulset.selector.matches(pod.labels))
    return dict(sorted((ordinal, pod) for pod in members if (ordinal := statefulset.ordinal_of(pod)) is not None))


def _slots(rollout: Rollout) -> Slots:
    return slots_of(_statefulset(rollout), rollout.scene.context.manager, _pods_by_ordinal(rollout))


def _surplus(rollout: Rollout) -> list[Pod]:
    slots = _slots(rollout)
    return [pod for ordinal, pod in _pods_by_ordinal(rollout).items() if ordinal not in slots]
