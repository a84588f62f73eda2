"""What only a StatefulSet does: it works in order, and its PVCs follow a retention policy."""

from collections.abc import Iterator
from typing import cast

from kubectl_kruise.common.text import name_all
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.causes.remedies import ADVICE
from kubectl_kruise.diagnose.checks.defects import known_defect
from kubectl_kruise.diagnose.checks.pvcs import left_over
from kubectl_kruise.diagnose.checks.recreation import recreated, with_stray_fields
from kubectl_kruise.diagnose.diagnosis import Trouble, cause_for, diagnose, is_late
from kubectl_kruise.diagnose.facts import WorkloadFacts
from kubectl_kruise.diagnose.losses import describe_pvc, loss_with, retain_volumes
from kubectl_kruise.diagnose.phrases import by_reason, verb
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.kinds.statefulset.planner.start import slots_of
from kubectl_kruise.kinds.statefulset.slots import Slots
from kubectl_kruise.kinds.statefulset.view import Retention, StatefulSet
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.update_policy import UpdatePolicy
from kubectl_kruise.planner.actions import Verb
from kubectl_kruise.planner.lifecycle import hook_wait
from kubectl_kruise.planner.plan import Cause

_POLICY = "spec.persistentVolumeClaimRetentionPolicy"
# Deleting the pod cures none of these, and each has a finding of its own.
_NOT_THE_PODS_FAULT = (Trouble.NONE, Trouble.HOOK, Trouble.GATE_UNSET)


def ordinal_blocked(facts: WorkloadFacts) -> Iterator[Finding]:
    for wait in facts.waits(Cause.ORDINAL):
        pod = cast("Pod", wait.objects[0])
        if pod.is_deleting and facts.cluster.is_overdue(pod.deleted_at):
            evidence = [f"it has been Terminating {facts.cluster.lasting(pod.deleted_at)}"]
            advice, ways = "Clear that pod safely, and the others follow.", [commands.describe(pod)]
        elif pod.is_active and diagnose(facts, pod).trouble not in _NOT_THE_PODS_FAULT and is_late(facts, pod):
            evidence, advice, ways = _of_a_broken_pod(facts, pod)
        else:
            continue
        yield Finding("ordinal-blocked", Severity.ERROR, wait.reason, [pod], advice, evidence, ways)


def manager_deadlocked(facts: WorkloadFacts) -> Iterator[Finding]:
    due = [pod for pod in facts.owned if any(action.target is pod for action in facts.pod_actions)]
    for state in (LifecycleState.PREPARING_DELETE, LifecycleState.PREPARING_UPDATE):
        yield from known_defect(
            facts,
            [pod for pod in due if pod.state == state and not hook_wait(pod, facts.workload.lifecycle)],
            f"still in {state}, though no hook holds it",
            "kruise-manager counts the pod as unavailable, against maxUnavailable or the order of the pods, "
            "and so never reaches the step that would finish it",
            "Delete that pod. With podManagementPolicy Parallel, raising maxUnavailable can also free it.",
        )
    doomed = {action.target for action in facts.pod_actions if action.verb is Verb.DELETE}
    is_limited = (facts.workload.spec.get("scaleStrategy") or {}).get("maxUnavailable") is not None
    yield from known_defect(
        facts,
        [pod for pod in due if is_limited and pod.is_finished and pod in doomed],
        "it has ended and is not replaced",
        "the pod takes the last unit of scaleStrategy.maxUnavailable, so kruise-manager stops before deleting it",
        "Delete that pod, or raise scaleStrategy.maxUnavailable.",
    )


def recreated_instead(facts: WorkloadFacts) -> Iterator[Finding]:
    strategy = _statefulset(facts).update_strategy
    if facts.old and strategy.policy is UpdatePolicy.IN_PLACE_IF_POSSIBLE:
        yield from recreated(
            facts,
            with_stray_fields(facts.obstacles),
            cost=", with a new IP and maybe node",
            advice="Pause and revert the stray field, or accept the recreation: each pod keeps its name and its PVCs.",
            pause=commands.pause(facts.workload, strategy.path, is_paused=strategy.paused),
        )


def pvc_loss_ahead(facts: WorkloadFacts) -> Iterator[Finding]:
    policy, workload = _policy_in_force(facts), facts.workload
    live = [pvc for pvc in facts.pvcs if not pvc.is_deleting]
    settings = {"whenScaled": policy.deletes_when_scaled, "whenDeleted": policy.deletes_with_set}
    deleting = [name for name, deletes in settings.items() if deletes]
    if not (live and deleting):
        return
    surplus = _surplus(facts) if policy.deletes_when_scaled else ()
    going = [pvc for pvc in facts.pvcs_of(surplus) if not pvc.is_deleting]
    pvcs = going or [pvc for pvc in live if pvc.owners or facts.snapshot.pods_mounting(pvc)]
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
            *by_reason("PVC", pvcs, lambda pvc: f"size {describe_pvc(pvc, facts.snapshot)}"),
        ],
        [Command("Have the controller keep the PVCs", keep), *retain_volumes(pvcs, facts.snapshot)],
    )


def pvcs_left_over(facts: WorkloadFacts) -> Iterator[Finding]:
    idle = [pvc for pvc in facts.pvcs if not (pvc.is_deleting or facts.snapshot.pods_mounting(pvc))]
    if not (idle and _policy_in_force(facts).deletes_when_scaled):
        return
    slots, ordinal_of = _slots(facts), _statefulset(facts).ordinal_of_pvc
    beyond = (pvc for pvc in idle if (ordinal := ordinal_of(pvc)) is not None and ordinal not in slots)
    if pvcs := [pvc for pvc in beyond if not _is_being_collected(facts, pvc)]:
        advice = (
            "The policy reaches only the pods that a controller removes while it is set. A pod of that ordinal "
            "would get this data. Delete a PVC only if nobody needs it."
        )
        yield left_over(facts, pvcs, "whenScaled is Delete", advice)


def _of_a_broken_pod(facts: WorkloadFacts, pod: Pod) -> tuple[list[str], str, list[Command]]:
    since = diagnose(facts, pod).since
    evidence = [f"it has not been available {facts.cluster.lasting(since)}: {cause_for(facts, pod).text}"]
    ways = [commands.describe(pod)]
    if pod.name in facts.replica_status.updated:
        advice = f"{ADVICE[cause_for(facts, pod).reason]} If you change the template, delete only this pod afterwards."
        return evidence, advice, ways
    evidence.append(f"it runs revision {pod.revision_label}, and the template is at {facts.history.update.name}")
    ways += [
        commands.see_change(facts.workload),
        Command("Replace only this pod", commands.on([pod], "delete"), loss_with(facts, [pod])),
    ]
    return evidence, "Make sure that the template is right, then delete only this pod.", ways


def _is_being_collected(facts: WorkloadFacts, pvc: PVC) -> bool:
    return any(ref.get("kind") == Pod.resource.kind for ref in pvc.owners) and not facts.is_quiet


def _policy_in_force(facts: WorkloadFacts) -> Retention:
    statefulset = _statefulset(facts)
    is_off = not statefulset.obeys_retention(facts.cluster.context.manager)
    return Retention(deletes_with_set=False, deletes_when_scaled=False) if is_off else statefulset.retention


def _statefulset(facts: WorkloadFacts) -> StatefulSet:
    return cast("StatefulSet", facts.workload)


def _pods_by_ordinal(facts: WorkloadFacts) -> dict[int, Pod]:
    statefulset = _statefulset(facts)
    members = (pod for pod in facts.owned if statefulset.selector.matches(pod.labels))
    return dict(sorted((ordinal, pod) for pod in members if (ordinal := statefulset.ordinal_of(pod)) is not None))


def _slots(facts: WorkloadFacts) -> Slots:
    return slots_of(_statefulset(facts), facts.cluster.context.manager, _pods_by_ordinal(facts))


def _surplus(facts: WorkloadFacts) -> list[Pod]:
    slots = _slots(facts)
    return [pod for ordinal, pod in _pods_by_ordinal(facts).items() if ordinal not in slots]
