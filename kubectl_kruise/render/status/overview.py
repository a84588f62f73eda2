"""Several objects at a glance: the totals, and a row for each, the worst first."""

from collections import Counter
from collections.abc import Sequence

from kubectl_kruise.common.text import counted, printable
from kubectl_kruise.diagnose.report import Report, WorkloadReport
from kubectl_kruise.kind_api.finding import Severity
from kubectl_kruise.kind_api.summary import Verdict
from kubectl_kruise.render.style import Style, Tone, columns, visible_length

# The worst first.
_LOOKS = {
    Verdict.STUCK: ("✖", Tone.BAD),
    Verdict.FAILED: ("✖", Tone.BAD),
    Verdict.INVALID: ("✖", Tone.BAD),
    Verdict.DELETING: ("✖", Tone.BAD),
    Verdict.DEGRADED: ("▲", Tone.WARN),
    Verdict.UNKNOWN: ("?", Tone.WARN),
    Verdict.PROGRESSING: ("◌", Tone.CALM),
    Verdict.HELD: ("‖", Tone.CALM),
    Verdict.HEALTHY: ("✔", Tone.GOOD),
    Verdict.COMPLETED: ("✔", Tone.GOOD),
}


def verdict_badge(report: WorkloadReport, style: Style) -> str:
    icon, tone = _LOOKS[report.verdict]
    return style.badge(icon, report.verdict.value, tone)


def worst_first(objects: Sequence[WorkloadReport]) -> list[WorkloadReport]:
    """What acts on a workload stays right after it."""
    groups: list[list[WorkloadReport]] = []
    for each in objects:
        if groups and each.workload in each.facts.cluster.actors.get(groups[-1][0].workload, ()):
            groups[-1].append(each)
        else:
            groups.append([each])
    return [each for group in sorted(groups, key=lambda group: min(map(_rank, group))) for each in group]


def _rank(report: WorkloadReport) -> tuple[bool, int, bool]:
    return not report.is_problem, [*_LOOKS].index(report.verdict), not report.facts.has_no_pod_available


def totals(report: Report, style: Style) -> list[str]:
    counts = Counter(each.verdict for each in report.objects)
    parts = [style.paint(f"{counts[each]} {each.value}", tone) for each, (_, tone) in _LOOKS.items() if counts[each]]
    title = counted(len(report.objects), "object" if report.resources else "workload")
    return [f"{style.paint(title, Tone.STRONG)}: {', '.join(parts)}"]


def overview(report: Report, objects: Sequence[WorkloadReport], style: Style, room: int | None = None) -> list[str]:
    """With too little `room` for all the rows, the last line counts the rest."""
    codes: dict[object, list[str]] = {}
    for finding in report.findings:
        for item in finding.objects:
            codes.setdefault(item, []).append(finding.code)
    titles = ("VERDICT", "NAMESPACE", "WORKLOAD", "AVAILABLE", "UPDATED")
    rows, notes = [[style.paint(title, Tone.FAINT) for title in titles]], [style.paint("FINDINGS", Tone.FAINT)]
    for each in objects:
        counts, workload, figures = each.summary.counts, each.workload, ["-", "-"]
        if counts:
            source = " (reported)" if counts.are_reported else ""
            figures = [f"{count}/{counts.desired}{source}" for count in (counts.available, counts.updated)]
        rows.append(
            [verdict_badge(each, style), *map(printable, (workload.namespace or "-", repr(workload))), *figures]
        )
        own = [finding.code for finding in each.findings if finding.severity is Severity.ERROR]
        said = dict.fromkeys([*codes.get(workload, ()), *own, *(finding.code for finding in each.findings)])
        do_counts_tell = counts and each.verdict is not Verdict.UNKNOWN
        reason = each.summary.reason.rpartition("; ")[2] if counts else each.summary.reason
        notes.append(", ".join(said) or ("" if do_counts_tell else printable(reason)))
    if len({each.workload.namespace for each in report.objects} - {""}) <= 1:
        rows = [[row[0], *row[2:]] for row in rows]
    heading, *entries = _fitted(rows, notes, style)
    if room is None or len(heading) + sum(map(len, entries)) <= room:
        return [line for entry in (heading, *entries) for line in entry] if objects else []
    lines, shown = heading, 0
    # A few of many healthy rows would tell nothing.
    notable = (number for number, each in enumerate(objects, 1) if each.is_problem or not each.is_at_rest)
    worth_a_row = max(notable, default=0)
    while shown < worth_a_row and len(lines) + len(entries[shown]) < room:
        lines, shown = [*lines, *entries[shown]], shown + 1
    rest = Counter(each.verdict.value for each in objects[shown:])
    left_out = ", ".join(f"{count} {verdict}" for verdict, count in rest.items())
    return [*(lines if shown else ()), style.paint(f"Not listed: {left_out}; -o wide lists them", Tone.FAINT)]


def _fitted(rows: list[list[str]], notes: list[str], style: Style) -> list[list[str]]:
    """The lines of each row. A code is never cut: first UPDATED makes way, and then the codes go below the row."""

    def table(kept: list[list[str]]) -> list[str]:
        return columns([[*row, note] for row, note in zip(kept, notes, strict=True)])

    lines = table(rows)
    if style.width and max(map(visible_length, lines)) > style.width:
        rows = [row[:-1] for row in rows]
        lines = table(rows)
    return [
        [style.clip(line.removesuffix(note).rstrip()), *(style.prose(note, "    ") if number else ())]
        if style.width and visible_length(line) > style.width
        else [line]
        for number, (line, note) in enumerate(zip(lines, notes, strict=True))
    ]
