"""How a UnitedDeployment is doing: as the workloads of its subsets are."""

from collections.abc import Iterator

from kubectl_kruise.common.text import counted, some_of
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.absence import unless_left_out
from kubectl_kruise.diagnose.checks import errors_of
from kubectl_kruise.diagnose.facts import Facts, facts_of
from kubectl_kruise.diagnose.phrases import quoted
from kubectl_kruise.diagnose.summaries import summary_of
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.kind_api.summary import Cell, Counts, Mood, Section, State, Summary, Verdict
from kubectl_kruise.kinds import jobs
from kubectl_kruise.kinds.subsets import is_unschedulable, node_rule, unschedulable, without_node
from kubectl_kruise.kinds.targets import REPLICATED, pods_of
from kubectl_kruise.kinds.uniteddeployment.view import SUBSET_LABEL, TEMPLATES, UnitedDeployment
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.snapshot import Snapshot

# The worst first.
_MOODS = {
    **dict.fromkeys((Verdict.STUCK, Verdict.INVALID), Mood.BAD),
    **dict.fromkeys((Verdict.DEGRADED, Verdict.UNKNOWN), Mood.DOUBTFUL),
    Verdict.PROGRESSING: Mood.BUSY,
    Verdict.HELD: Mood.IDLE,
    Verdict.HEALTHY: Mood.GOOD,
}


def workloads_of(united: Managed, snapshot: Snapshot) -> list[Managed]:
    found = (each for view in REPLICATED for each in snapshot.controlled_by(view, united))
    return sorted(found, key=lambda each: each.name)


def _parts(facts: Facts) -> tuple[UnitedDeployment, dict[str, Managed]]:
    united = facts.workload
    assert isinstance(united, UnitedDeployment)
    return united, {each.labels.get(SUBSET_LABEL, ""): each for each in workloads_of(united, facts.snapshot)}


def _sees_workloads(facts: Facts, united: UnitedDeployment) -> bool:
    return united.template_key in TEMPLATES and facts.cluster.knows(TEMPLATES[united.template_key])


def _judged(facts: Facts, workload: Managed | None) -> tuple[Verdict, Counts]:
    if workload is None:
        return Verdict.PROGRESSING if _sees_workloads(facts, _parts(facts)[0]) else Verdict.UNKNOWN, Counts(0, 0, 0)
    own = facts_of(facts.cluster, workload)
    summary = summary_of(own, is_stuck=bool(errors_of(own)))
    available, updated = (workload.status.get(key) or 0 for key in ("availableReplicas", "updatedReplicas"))
    counts = summary.counts or Counts(workload.spec.get("replicas") or 0, available, updated)
    return summary.verdict if summary.verdict in _MOODS else Verdict.PROGRESSING, counts


def summarize(facts: Facts) -> Summary:
    united, workloads = _parts(facts)
    judged = {name: _judged(facts, workloads.get(name)) for name in united.subsets}
    rows: list[list[Cell]] = [
        [
            name,
            repr(workloads[name]) if name in workloads else "-",
            f"{counts.available}/{counts.desired}",
            str(counts.updated),
            State(verdict.value, _MOODS[verdict]),
            node_rule(united.subsets[name].get("nodeSelectorTerm") or {}),
        ]
        for name, (verdict, counts) in judged.items()
    ]
    desired, available, updated = (sum(counts[at] for _, counts in judged.values()) for at in range(3))
    total = Counts(united.spec.get("replicas", desired), available, updated)
    reason = f"{available} of {counted(total.desired, 'pod')} available, {updated} updated"
    reason += f", in {counted(len(rows), 'subset')}"
    verdicts = {verdict for verdict, _ in judged.values()}
    if not united.is_observed:
        verdicts.add(Verdict.PROGRESSING)
        reason += "; kruise-manager has not acted on its latest spec"
    if any(is_unschedulable(united.status_of(name)) for name in judged):
        verdicts.add(Verdict.DEGRADED)
    if not _sees_workloads(facts, united):
        return Summary(Verdict.UNKNOWN, f"the workloads of its {counted(len(rows), 'subset')} could not be read")
    table = Section("Subsets", ("SUBSET", "WORKLOAD", "AVAILABLE", "UPDATED", "STATE", "NODES"), rows)
    return Summary(
        next((each for each in _MOODS if each in verdicts), Verdict.UNKNOWN), reason, total, sections=[table]
    )


def subsets_without_nodes(facts: Facts) -> Iterator[Finding]:
    united, workloads = _parts(facts)
    for name, subset in united.subsets.items():
        pods = pods_of(workloads[name], facts.snapshot) if name in workloads else []
        way_out = (
            f"Or give its replicas to other subsets in {united}. A subset's node rule cannot be changed, and removing "
            "a subset deletes its workload with the PVCs that it owns."
        )
        term = subset.get("nodeSelectorTerm") or {}
        yield from unschedulable(facts, name, term, pods, united.status_of(name), way_out)


def subsets_stuck(facts: Facts) -> Iterator[Finding]:
    """It names only the UnitedDeployment, since a report on the workload has the cause itself."""
    united, workloads = _parts(facts)
    for name, workload in workloads.items():
        told = set(without_node(facts, pods_of(workload, facts.snapshot)))
        errors = [each for each in errors_of(facts_of(facts.cluster, workload)) if told.isdisjoint(each.objects)]
        if errors:
            yield Finding(
                "subset-stuck",
                Severity.ERROR,
                f"{workload}, which is subset {name} of UnitedDeployment {united.name}, is stuck",
                [united],
                f"Follow that workload's findings, and make any change to its spec in {united}.",
                [f"{each.code}: {each.message}" for each in errors],
                [Command("See its findings", commands.kruise(workload, "status"))],
                page="subsets",
            )


def shortfall(facts: Facts) -> Iterator[Finding]:
    united, workloads = _parts(facts)
    if not (facts.is_quiet and _sees_workloads(facts, united)):
        return
    wanted = united.spec.get("replicas") or 0
    given = sum(each.spec.get("replicas") or 0 for each in workloads.values())
    advice = "Check that kruise-manager is running, and that the API server accepts the workload in its template."
    if missing := [name for name in united.subsets if name not in workloads]:
        summary = f"there is no workload for subset {some_of(missing)}"
    elif not united.is_observed:
        summary = f"its latest spec has not reached its subsets {facts.cluster.lasting(facts.spec_changed_at)}"
    elif given < wanted:
        summary = f"its subsets are given {given} of its {counted(wanted, 'replica')}"
        advice = f"Raise a subset's maxReplicas in {united}, or add nodes to a subset that is unschedulable."
    else:
        return
    failures = (each for each in united.status.get("conditions") or () if each.get("reason") == "Error")
    evidence = [*(quoted(each.get("message") or "") for each in failures), *jobs.warnings_on(facts)]
    ways = [commands.describe(united)]
    finding = Finding("subset-shortfall", Severity.ERROR, summary, [united], advice, evidence, ways, page="subsets")
    yield unless_left_out(facts.cluster, finding, TEMPLATES[united.template_key])
