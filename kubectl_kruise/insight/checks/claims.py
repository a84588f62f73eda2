"""Claims that pods cannot use, or that no longer match their template."""

from collections.abc import Iterator
from contextlib import suppress

from kubectl_kruise.insight import commands
from kubectl_kruise.insight.case import Rollout
from kubectl_kruise.insight.diagnosis import unusable_claims
from kubectl_kruise.insight.finding import Command, Finding, Severity
from kubectl_kruise.insight.losses import describe_claim, loss_with, retain_volumes
from kubectl_kruise.insight.phrases import by_reason, few, verb
from kubectl_kruise.model.claim import Claim
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.quantity import parse_quantity
from kubectl_kruise.model.text import name_all
from kubectl_kruise.planner.actions import Verb
from kubectl_kruise.planner.new_pods import claim_name
from kubectl_kruise.planner.plan import Cause


def unusable(rollout: Rollout) -> Iterator[Finding]:
    scene = rollout.scene
    leaving = {action.target for action in rollout.pod_actions if action.verb is Verb.DELETE}
    pods, claims, evidence = [], [], []
    for pod in rollout.standing.pods:
        for name, claim in unusable_claims(pod, rollout.snapshot).items():
            # Whoever makes a claim that the template merely names may be a little later than the pod.
            if pod not in leaving and (claim or scene.is_overdue(pod.created_at)):
                pods.append(pod)
                claims += [claim] if claim else []
                state = f"has been Terminating {scene.lasting(claim.deleted_at)}" if claim else "does not exist"
                evidence.append(f"claim {name} of {pod.name} {state}")
    pods = [*dict.fromkeys(pods)]
    waits = [
        wait
        for wait in rollout.waits(Cause.CLAIM_GOING)
        if any(scene.is_overdue(each.deleted_at or each.created_at) for each in wait.objects)
    ]
    if not (pods or waits):
        return
    ways = retain_volumes(claims, rollout.snapshot)
    if pods:
        ways.append(Command("Replace the pod", commands.on(pods[:1], "delete"), loss_with(rollout, pods[:1])))
    yield Finding(
        "pvc-unusable",
        Severity.ERROR,
        f"{name_all('pod', pods)} {verb(pods, 'needs', 'need')} a claim that is missing or being deleted"
        if pods
        else waits[0].reason,
        [*pods, *claims, *(item for wait in waits for item in wait.objects)],
        "Copy the data or set the volume to Retain before the pod stops, then replace the pod. "
        "Leave the finalizer kubernetes.io/pvc-protection alone.",
        few(evidence),
        ways or [commands.describe(waits[0].objects[0], "See what holds the claim")],
    )


def left_over(rollout: Rollout, claims: list[Claim], though: str, advice: str) -> Finding:
    lost = f"the data in {name_all('claim', commands.named_by(claims))}, unless the reclaim policy is Retain"
    ages = ((each, rollout.scene.age(each.created_at)) for each in claims)
    return Finding(
        "pvc-leftover",
        Severity.WARNING,
        f"{name_all('claim', claims)} {verb(claims, 'has', 'have')} no pod, though {though}",
        claims,
        advice,
        few([f"{each.name}: {describe_claim(each, rollout.snapshot)}, {age} old" for each, age in ages]),
        [Command("Delete", commands.on(claims, "delete"), lost)],
    )


def template_drift(rollout: Rollout) -> Iterator[Finding]:
    for wait in rollout.waits(Cause.CLAIM_UNFIT)[:1]:
        advice = "Revert the claim template, or let the class expand volumes. Until then the update goes no further."
        compare = Command("See the claim", commands.on(wait.objects, "get", "-o", "yaml"))
        yield Finding("claim-template-drift", Severity.ERROR, wait.reason, wait.objects, advice, (), [compare])
        return
    is_resizing = any(step.event == "Resize" for step in rollout.plan.steps) or rollout.waits(Cause.CLAIM_RESIZE)
    if not is_resizing:
        yield from _drift(rollout)


def _drift(rollout: Rollout) -> Iterator[Finding]:
    templates = [Claim(template) for template in rollout.workload.claim_templates]
    if not (templates or rollout.claims):
        return
    claims: dict[Claim, str] = {}
    pods: dict[Pod, str] = {}
    for pod in rollout.standing.pods:
        mounted = {claim.name: claim for claim in rollout.claims_of([pod]) if claim.name.endswith(f"-{pod.name}")}
        for template in templates:
            name = claim_name(template.raw, pod.name)
            if name not in pod.claim_names:
                pods[pod] = f"no volume from claim template {template.name}"
            elif (claim := mounted.pop(name, None)) and (difference := _difference(claim, template)):
                claims[claim] = difference
        claims |= dict.fromkeys(mounted.values(), "its claim template is gone")
    if claims or pods:
        yield Finding(
            "claim-template-drift",
            Severity.WARNING,
            "live claims differ from spec.volumeClaimTemplates, which only applies to new claims",
            [*claims, *pods],
            "Expand the claims directly if their class allows it. "
            "Keep a claim template while any running revision mounts it.",
            [
                *by_reason("claim", [*claims], claims.__getitem__, always_named=True),
                *by_reason("pod", [*pods], pods.__getitem__, always_named=True),
            ],
            [Command("Compare them", commands.on([*claims] or [*pods], "get", "-o", "yaml"))],
        )


def _difference(claim: Claim, template: Claim) -> str:
    if template.storage_class and claim.storage_class != template.storage_class:
        return f"class {claim.storage_class or 'unset'}, where the template has {template.storage_class}"
    conditions = {each.get("type") for each in claim.status.get("conditions") or ()}
    if claim.requested_size == template.requested_size or conditions & {"Resizing", "FileSystemResizePending"}:
        return ""
    with suppress(ValueError):
        if parse_quantity(claim.requested_size) != parse_quantity(template.requested_size):
            return f"requests {claim.requested_size}, where the template has {template.requested_size}"
    return ""
