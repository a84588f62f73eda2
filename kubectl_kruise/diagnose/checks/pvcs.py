"""PVCs that pods cannot use, or that no longer match their template."""

from collections.abc import Iterator
from contextlib import suppress

from kubectl_kruise.common.text import name_all
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.diagnosis import unusable_pvcs
from kubectl_kruise.diagnose.facts import WorkloadFacts
from kubectl_kruise.diagnose.losses import describe_pvc, loss_with, retain_volumes
from kubectl_kruise.diagnose.phrases import by_reason, few, verb
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.quantity import parse_quantity
from kubectl_kruise.planner.actions import Verb
from kubectl_kruise.planner.new_pods import pvc_name
from kubectl_kruise.planner.plan import Cause


def unusable(facts: WorkloadFacts) -> Iterator[Finding]:
    cluster = facts.cluster
    leaving = {action.target for action in facts.pod_actions if action.verb is Verb.DELETE}
    pods, pvcs, evidence = [], [], []
    for pod in facts.replica_status.pods:
        for name, pvc in unusable_pvcs(pod, facts.snapshot).items():
            # Whoever makes a PVC that the template merely names may be a little later than the pod.
            if pod not in leaving and (pvc or cluster.is_overdue(pod.created_at)):
                pods.append(pod)
                pvcs += [pvc] if pvc else []
                state = f"has been Terminating {cluster.lasting(pvc.deleted_at)}" if pvc else "does not exist"
                evidence.append(f"PVC {name} of {pod.name} {state}")
    pods = [*dict.fromkeys(pods)]
    waits = [
        wait
        for wait in facts.waits(Cause.PVC_GOING)
        if any(cluster.is_overdue(each.deleted_at or each.created_at) for each in wait.objects)
    ]
    if not (pods or waits):
        return
    ways = retain_volumes(pvcs, facts.snapshot)
    if pods:
        ways.append(Command("Replace the pod", commands.on(pods[:1], "delete"), loss_with(facts, pods[:1])))
    yield Finding(
        "pvc-unusable",
        Severity.ERROR,
        f"{name_all('pod', pods)} {verb(pods, 'needs', 'need')} a PVC that is missing or being deleted"
        if pods
        else waits[0].reason,
        [*pods, *pvcs, *(item for wait in waits for item in wait.objects)],
        "Copy the data or set the volume to Retain before the pod stops, then replace the pod. "
        "Leave the finalizer kubernetes.io/pvc-protection alone.",
        few(evidence),
        ways or [commands.describe(waits[0].objects[0], "See what holds the PVC")],
    )


def left_over(facts: WorkloadFacts, pvcs: list[PVC], though: str, advice: str) -> Finding:
    lost = f"the data in {name_all('PVC', commands.named_by(pvcs))}, unless the reclaim policy is Retain"
    ages = ((each, facts.cluster.age(each.created_at)) for each in pvcs)
    return Finding(
        "pvc-leftover",
        Severity.WARNING,
        f"{name_all('PVC', pvcs)} {verb(pvcs, 'has', 'have')} no pod, though {though}",
        pvcs,
        advice,
        few([f"{each.name}: {describe_pvc(each, facts.snapshot)}, {age} old" for each, age in ages]),
        [Command("Delete", commands.on(pvcs, "delete"), lost)],
    )


def template_drift(facts: WorkloadFacts) -> Iterator[Finding]:
    for wait in facts.waits(Cause.PVC_UNFIT)[:1]:
        advice = "Revert the PVC template, or let the class expand volumes. Until then the update goes no further."
        compare = Command("See the PVC", commands.on(wait.objects, "get", "-o", "yaml"))
        yield Finding("claim-template-drift", Severity.ERROR, wait.reason, wait.objects, advice, (), [compare])
        return
    is_resizing = any(step.event == "Resize" for step in facts.plan.steps) or facts.waits(Cause.PVC_RESIZE)
    if not is_resizing:
        yield from _drift(facts)


def _drift(facts: WorkloadFacts) -> Iterator[Finding]:
    templates = [PVC(template) for template in facts.workload.pvc_templates]
    if not (templates or facts.pvcs):
        return
    pvcs: dict[PVC, str] = {}
    pods: dict[Pod, str] = {}
    for pod in facts.replica_status.pods:
        mounted = {pvc.name: pvc for pvc in facts.pvcs_of([pod]) if pvc.name.endswith(f"-{pod.name}")}
        for template in templates:
            name = pvc_name(template.raw, pod.name)
            if name not in pod.pvc_names:
                pods[pod] = f"no volume from PVC template {template.name}"
            elif (pvc := mounted.pop(name, None)) and (difference := _difference(pvc, template)):
                pvcs[pvc] = difference
        pvcs |= dict.fromkeys(mounted.values(), "its PVC template is gone")
    if pvcs or pods:
        yield Finding(
            "claim-template-drift",
            Severity.WARNING,
            "live PVCs differ from spec.volumeClaimTemplates, which only applies to new PVCs",
            [*pvcs, *pods],
            "Expand the PVCs directly if their class allows it. "
            "Keep a PVC template while any running revision mounts it.",
            [
                *by_reason("PVC", [*pvcs], pvcs.__getitem__, always_named=True),
                *by_reason("pod", [*pods], pods.__getitem__, always_named=True),
            ],
            [Command("Compare them", commands.on([*pvcs] or [*pods], "get", "-o", "yaml"))],
        )


def _difference(pvc: PVC, template: PVC) -> str:
    if template.storage_class and pvc.storage_class != template.storage_class:
        return f"class {pvc.storage_class or 'unset'}, where the template has {template.storage_class}"
    conditions = {each.get("type") for each in pvc.status.get("conditions") or ()}
    if pvc.requested_size == template.requested_size or conditions & {"Resizing", "FileSystemResizePending"}:
        return ""
    with suppress(ValueError):
        if parse_quantity(pvc.requested_size) != parse_quantity(template.requested_size):
            return f"requests {pvc.requested_size}, where the template has {template.requested_size}"
    return ""
