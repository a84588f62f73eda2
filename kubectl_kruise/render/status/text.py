"""The status screen: the verdict first, then the findings, then the tree."""

from collections.abc import Iterable, Iterator

from kubectl_kruise.common.text import printable
from kubectl_kruise.diagnose.report import Report, WorkloadReport
from kubectl_kruise.kind_api.finding import Finding
from kubectl_kruise.kind_api.summary import Verdict
from kubectl_kruise.render.findings import finding_lines
from kubectl_kruise.render.status.sections import section_blocks
from kubectl_kruise.render.status.tree import tree_lines
from kubectl_kruise.render.style import Style, Tone, columns

_LOOKS = {
    Verdict.HEALTHY: ("✔", Tone.GOOD),
    Verdict.PROGRESSING: ("◌", Tone.CALM),
    Verdict.HELD: ("‖", Tone.CALM),
    Verdict.DEGRADED: ("▲", Tone.WARN),
    Verdict.STUCK: ("✖", Tone.BAD),
    Verdict.INVALID: ("✖", Tone.BAD),
    Verdict.DELETING: ("✖", Tone.BAD),
    Verdict.UNKNOWN: ("?", Tone.WARN),
    Verdict.COMPLETED: ("✔", Tone.GOOD),
    Verdict.FAILED: ("✖", Tone.BAD),
}
# Among more workloads than this, a healthy one gets only its line in the overview.
_FEW_WORKLOADS = 3
_MOST_WAITS = 5

Block = list[str]


def status_text(report: Report, style: Style, *, is_wide: bool = False) -> str:
    blocks: list[Block] = []
    shared = _finding_blocks(report.findings, style)
    if len(report.objects) != 1:
        blocks += [overview(report, style) if report.objects else [], *shared]
        shared = []
    for each in report.objects:
        if is_wide or len(report.objects) <= _FEW_WORKLOADS or needs_attention(each):
            blocks += [headline(each, style), *shared, *_finding_blocks(each.findings, style)]
            blocks += [remarks(each, style), *section_blocks(each.summary, style, is_wide=is_wide)]
            blocks.append(tree_lines(each, style, is_wide=is_wide))
    return "\n".join(joined([*blocks, unknown_lines(report, style)]))


def joined(blocks: Iterable[Block]) -> list[str]:
    return [line for block in blocks if block for line in ("", *block)][1:]


def needs_attention(report: WorkloadReport) -> bool:
    return bool(report.findings or report.summary.notices) or report.verdict not in (Verdict.HEALTHY, Verdict.COMPLETED)


def verdict_badge(report: WorkloadReport, style: Style) -> str:
    icon, tone = _LOOKS[report.verdict]
    return style.badge(icon, report.verdict.value, tone)


def headline(report: WorkloadReport, style: Style) -> Block:
    workload = report.workload
    title = f"{verdict_badge(report, style)}  {style.paint(printable(repr(workload)), Tone.STRONG)}"
    place = f" in {workload.namespace}" if workload.namespace else ""
    return [title + printable(place + (f": {report.summary.reason}" if report.summary.reason else ""))]


def overview(report: Report, style: Style, workloads: Iterable[WorkloadReport] | None = None) -> Block:
    titles = ("VERDICT", "NAMESPACE", "WORKLOAD", "AVAILABLE", "UPDATED", "FINDINGS")
    rows = [[style.paint(title, Tone.FAINT) for title in titles]]
    shared: dict[object, list[Finding]] = {}
    for finding in report.findings:
        for item in finding.objects:
            shared.setdefault(item, []).append(finding)
    for each in report.objects if workloads is None else workloads:
        counts, workload, figures = each.summary.counts, each.workload, ["-", "-"]
        if counts:
            source = " (reported)" if counts.are_reported else ""
            figures = [f"{count}/{counts.desired}{source}" for count in (counts.available, counts.updated)]
        codes = ", ".join(finding.code for finding in (*shared.get(workload, ()), *each.findings))
        names = map(printable, (workload.namespace or "-", repr(workload)))
        rows.append(
            [verdict_badge(each, style), *names, *figures, codes or ("" if counts else printable(each.summary.reason))]
        )
    if len({each.workload.namespace for each in report.objects} - {""}) <= 1:
        rows = [[row[0], *row[2:]] for row in rows]
    return [style.clip(line) for line in columns(rows)]


def remarks(report: WorkloadReport, style: Style) -> Block:
    lines = [line for wait in report.summary.waits[:_MOST_WAITS] for line in style.prose(wait, "Waiting: ")]
    return lines + [line for notice in report.summary.notices for line in style.prose(notice, "Note: ")]


def unknown_lines(report: Report, style: Style) -> Block:
    if not report.unknown:
        return []
    lines = [style.badge("?", "unknown", Tone.WARN) + " could not be read, so not checked"]
    return lines + [line for text in _reasons(report) for line in style.prose(text, "  - ")]


def _reasons(report: Report) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for name, why in report.unknown.items():
        by_reason.setdefault(f"you lack {why.missing_right}" if why.missing_right else why, []).append(name)
    for text, names in by_reason.items():
        yield text if len(names) == 1 and names[0] in text else f"{', '.join(names)}: {text}"


def _finding_blocks(findings: Iterable[Finding], style: Style) -> list[Block]:
    return [finding_lines(finding, style) for finding in findings]
