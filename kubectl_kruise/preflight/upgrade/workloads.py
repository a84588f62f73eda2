"""The findings on what an upgrade does to a workload's pods and PVCs."""

from kubectl_kruise.common.text import name_all
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.losses import describe_pvc, retain_volumes
from kubectl_kruise.diagnose.phrases import by_reason, few
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.preflight.upgrade.effects import Effect
from kubectl_kruise.preflight.upgrade.rules import PAGE
from kubectl_kruise.preflight.upgrade.trials import When

_WHEN = {
    When.START: "when the new manager starts",
    When.APPLY: "when its unchanged manifest is next applied",
    When.POSSIBLE_APPLY: "when its manifest is next applied, if that leaves these values to the webhook",
    When.EDIT: "at the next edit of its template, even of an image alone",
}
_ADVICE = {
    When.APPLY: "Before the upgrade, make the manifest say what the live template says in these fields.",
    When.POSSIBLE_APPLY: "Before the upgrade, see that the manifest has the live template's values in these fields.",
    When.EDIT: "It happens once. Plan that edit as a recreation, or turn on the gate TemplateNoDefaults.",
}


def effect_finding(effect: Effect, snapshot: Snapshot) -> Finding | None:
    trial = effect.trial
    if trial.when is not When.START:
        if not effect.is_harmful:
            return None
        # An apply needs nobody's decision: a pipeline or a GitOps agent makes it.
        is_error = bool(effect.pvcs) or trial.when is When.APPLY
        severity = Severity.ERROR if is_error else Severity.WARNING
        return _finding("upgrade-next-edit", severity, effect, _ADVICE[trial.when], snapshot)
    if effect.is_harmful:
        code = "upgrade-deletes-pvcs" if effect.pvcs else "upgrade-restarts-pods"
        return _finding(code, Severity.ERROR, effect, _advice_at_start(effect), snapshot)
    if not trial.has_new_revision:
        return None
    advice = "No container restarts, but each pod may be unready for a moment."
    if effect.waits or not effect.in_place:
        advice = "The pods that are held are updated when the hold ends; run 'kubectl kruise plan' before you end it."
    return _finding("upgrade-new-revision", Severity.WARNING, effect, advice, snapshot)


def _advice_at_start(effect: Effect) -> str:
    if not effect.trial.has_new_revision or effect.removed:
        return "Choose a version and gates that keep today's meaning of its spec, or change the spec first."
    if effect.stalls and not effect.recreated:
        return "Allow its pods to be recreated, or replace them yourself after the upgrade."
    if effect.trial.live.controller_uid:
        return "Its owner writes its spec. Hold the update there before the upgrade, or choose a quiet time."
    return "Pause its update before the upgrade, and resume it at a time that you choose."


def _finding(code: str, severity: Severity, effect: Effect, advice: str, snapshot: Snapshot) -> Finding:
    trial, workload = effect.trial, effect.trial.live
    recreated, removed, in_place = (
        [*filter(None, (snapshot.get(Pod, workload.namespace, name) for name in names))]
        for names in (effect.recreated, effect.removed, effect.in_place)
    )
    deeds = [
        *([f"recreates {name_all('pod', recreated)}"] if recreated else []),
        *([f"removes {name_all('pod', removed)}"] if removed else []),
        *([f"deletes {name_all('PVC', effect.pvcs)}"] if effect.pvcs else []),
        *([f"updates {name_all('pod', in_place)} in place"] if in_place else []),
        *(["cannot finish its update"] if effect.stalls else []),
    ]
    ways = retain_volumes(effect.pvcs, snapshot)
    if trial.when is When.START and trial.has_new_revision and recreated and not workload.controller_uid:
        ways.insert(0, Command("Pause its update", commands.patch([workload], workload.rolling_patch(paused=True))))
    is_unread = recreated and workload.risks_pvcs and not effect.pvcs and PVC in snapshot.unknown
    return Finding(
        code,
        severity,
        f"{Identity.of(workload)} {' and '.join(deeds) or 'gets a new revision'} {_WHEN[trial.when]}",
        [workload, *recreated, *removed, *in_place, *effect.pvcs],
        advice,
        [
            trial.cause,
            *by_reason("PVC", effect.pvcs, lambda pvc: describe_pvc(pvc, snapshot), always_named=True),
            "its PVCs go with its pods, but could not be read" if is_unread else "",
            *few([f"then it waits: {reason}" for reason in effect.waits]),
        ],
        ways,
        page=PAGE,
    )


def effect_json(effect: Effect) -> Json:
    workload = effect.trial.live
    return {
        "kind": workload.resource.kind,
        "namespace": workload.namespace,
        "name": workload.name,
        "when": effect.trial.when.value,
        "newRevision": effect.trial.has_new_revision,
        "recreated": list(effect.recreated),
        "removed": list(effect.removed),
        "inPlace": list(effect.in_place),
        "pvcsDeleted": [pvc.name for pvc in effect.pvcs],
        "stalls": effect.stalls,
    }
