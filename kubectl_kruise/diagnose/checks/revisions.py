"""Revisions that are missing, needless or too many, and changes that cannot be made in place."""

from collections.abc import Iterator
from functools import partial

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.text import counted, some_of
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.facts import WorkloadFacts
from kubectl_kruise.diagnose.phrases import by_reason, verb
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.template import canonical_template, with_webhook_defaults
from kubectl_kruise.planner.plan import Cause
from kubectl_kruise.planner.truncation import excess_revisions


def in_place_refused(facts: WorkloadFacts) -> Iterator[Finding]:
    for wait in facts.waits(Cause.NOT_IN_PLACE)[:1]:
        yield Finding(
            "inplace-not-possible",
            Severity.ERROR,
            wait.reason,
            [facts.workload, *wait.objects],
            f"Revert that field, or allow recreation with InPlaceIfPossible{_caution(facts)}.",
            commands=[commands.see_change(facts.workload)],
        )


def missing(facts: WorkloadFacts) -> Iterator[Finding]:
    workload, revisions = facts.workload, facts.history.revisions
    keys = {workload.revision_key(revision) for revision in revisions}
    pods = [
        pod for pod in facts.replica_status.pods if pod.revision_label and workload.pod_revision_key(pod) not in keys
    ]
    current = workload.stated_current_revision
    is_current_lost = current and not any(workload.is_named(revision, current) for revision in revisions)
    names = [*dict.fromkeys([*(pod.revision_label for pod in pods), *([current] if is_current_lost else [])])]
    if names:
        yield Finding(
            "revision-missing",
            Severity.WARNING,
            f"{verb(names, 'revision', 'revisions')} {some_of(names)} no longer {verb(names, 'exists', 'exist')}",
            [workload, *pods],
            f"Pause, and restore the revision from a backup; or accept the recreation{_caution(facts)}.",
            [
                *by_reason(
                    "pod", pods, lambda pod: f"cannot be updated in place from {pod.revision_label}", always_named=True
                ),
                "status.currentRevision names it, so replacements for old pods come up new" if is_current_lost else "",
            ],
            [Command("See the revisions that are left", commands.kruise(workload, "history"))],
        )


def spurious(facts: WorkloadFacts) -> Iterator[Finding]:
    current, update = facts.history.current, facts.history.update
    if current.name == update.name or not (facts.old and current.template and update.template):
        return
    manager = facts.cluster.context.manager
    version, defaulted = manager.version, partial(with_webhook_defaults, host_ports=manager.defaults_host_ports)
    normalised = defaulted if facts.workload.is_template_defaulted else canonical_template
    try:
        if normalised(current.template, version) != normalised(update.template, version):
            return
    except InvalidField:
        return
    yield Finding(
        "spurious-revision",
        Severity.WARNING,
        f"revisions {current.name} and {update.name} hold the same template, written differently",
        [current, update],
        "Pause the update if the restarts are unwelcome, and pause before upgrading Kruise or Kubernetes.",
        [f"{counted(len(facts.old), 'pod')} would be updated for no change"],
        [commands.see_change(facts.workload)],
    )


def history_over_limit(facts: WorkloadFacts) -> Iterator[Finding]:
    workload, limit = facts.workload, facts.workload.history_limit
    # A controller trims the history when it next acts.
    if len(facts.history.revisions) <= limit or not workload.is_observed:
        return
    version = facts.cluster.context.manager.version
    excess = [action.target for action in excess_revisions(workload, facts.snapshot, version, limit)]
    if excess:
        lost = f"{counted(len(excess), 'unused revision')}, which you can then no longer roll back to"
        yield Finding(
            "history-over-limit",
            Severity.WARNING,
            f"{counted(len(excess), 'unused revision')} beyond the revisionHistoryLimit of {limit}",
            excess,
            "If something keeps making revisions, stop it first. Then delete the oldest unused ones.",
            [f"{len(facts.history.revisions)} exist; the oldest unused: {some_of([each.name for each in excess])}"],
            [
                Command("See which would go", commands.kruise(workload, "history truncate", "--dry-run")),
                Command("Delete them", commands.kruise(workload, "history truncate"), lost),
            ],
        )


def _caution(facts: WorkloadFacts) -> str:
    return " after checking which PVCs would go" if facts.has_pvcs_at_stake else ""
