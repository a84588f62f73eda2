"""The findings on specs that the new webhook refuses, that the new CRDs cut, or that the new manager cannot run."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.text import some_of
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.phrases import few
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.kind_api.planning import plan
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.defaults import WRITE_DEFAULTS
from kubectl_kruise.preflight.upgrade.rules import PAGE, UpgradeRules
from kubectl_kruise.preflight.upgrade.trials import Trial, When
from kubectl_kruise.preflight.upgrade.versions import Upgrade

REFUSED = "upgrade-spec-refused"
_WHAT = {
    When.START: "the change that its owner makes to {}",
    When.APPLY: "the next apply of {}",
    When.POSSIBLE_APPLY: "the next apply of {}, if its manifest leaves values to the webhook",
    When.EDIT: "every edit of the template of {}",
}


def spec_findings(
    item: Managed, rules: UpgradeRules, upgrade: Upgrade, snapshot: Snapshot, context: Context
) -> Iterator[Finding]:
    if paths := rules.unknown_fields(item, upgrade.target.version):
        yield Finding(
            "upgrade-fields-dropped",
            Severity.WARNING,
            f"{Identity.of(item)} loses {some_of(paths)}, which the CRD of {upgrade.name} does not have",
            [item],
            "Take them out of its manifest, or choose a version that has them.",
            page=PAGE,
        )
    seen = rules.as_read_by(item, upgrade.target.version)
    refusals = [*rules.refusals(seen, upgrade)]
    if upgrade.is_first_install and not refusals:
        try:
            seen.validate(upgrade.target)
        except InvalidField as error:
            refusals.append(error)
    if refusals:
        yield _refused(f"every change to {Identity.of(item)}", item, refusals, upgrade, Severity.ERROR)
    elif upgrade.is_first_install and isinstance(item, Workload):
        yield from _missing_defaults(item, upgrade, snapshot, context)


def refused_trial(trial: Trial, refusal: InvalidField, upgrade: Upgrade) -> Finding:
    what = _WHAT[trial.when].format(Identity.of(trial.live))
    severity = Severity.WARNING if trial.when is When.POSSIBLE_APPLY else Severity.ERROR
    advice = "The webhook's own defaults make that change. Use InPlaceIfPossible once, which recreates the pods."
    return replace(_refused(what, trial.live, [refusal], upgrade, severity), advice=advice)


def _refused(what: str, item: Managed, why: Sequence[InvalidField], upgrade: Upgrade, severity: Severity) -> Finding:
    return Finding(
        REFUSED,
        severity,
        f"the webhook of {upgrade.name} refuses {what}",
        [item],
        "Correct these fields before the upgrade, in its manifest too.",
        few([each.message for each in why]),
        page=PAGE,
    )


def _missing_defaults(workload: Workload, upgrade: Upgrade, snapshot: Snapshot, context: Context) -> Iterator[Finding]:
    with suppress(InvalidField):
        planned = plan(workload, snapshot, context)
        for step in (each for each in planned.steps if each.subject == WRITE_DEFAULTS):
            body = {"spec": (step.actions[0].patch or {})["spec"]}
            yield Finding(
                "upgrade-defaults-missing",
                Severity.ERROR,
                f"{Identity.of(workload)} lacks defaults that {upgrade.name} cannot run it without",
                [workload],
                "Write them before the upgrade. A pass of 'kubectl kruise reconcile' does so too.",
                [f"no webhook has filled in {', '.join(f'spec.{key}' for key in body['spec'])}"],
                [Command("Write them", commands.patch([workload], body))],
                page=PAGE,
            )
