"""The status screen: the verdict first, then the findings, then the tree."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import IntEnum

from kubectl_kruise.common.text import counted, printable, some_of
from kubectl_kruise.diagnose.report import Report, WorkloadReport
from kubectl_kruise.diagnose.shared_causes import SharedCause, effects_of_subsets, shared_causes
from kubectl_kruise.kind_api.finding import Finding, Severity
from kubectl_kruise.kind_api.summary import Verdict
from kubectl_kruise.render.findings import finding_lines
from kubectl_kruise.render.status.overview import overview, totals, verdict_badge, worst_first
from kubectl_kruise.render.status.sections import section_blocks
from kubectl_kruise.render.status.tree import tree_lines
from kubectl_kruise.render.style import Style, Tone

# Among more workloads than this, a healthy one gets only its line in the overview, and the screen's height counts.
FEW_WORKLOADS = 3
_MOST_WAITS = 5
_FEWEST_ROWS = 5
_WHERE_TO_LOOK = "For the remedies: kubectl kruise status KIND/NAME -n NAMESPACE"

Block = list[str]


class Detail(IntEnum):
    SUMMARIES = 0
    EVIDENCE = 1
    REMEDIES = 2
    TREES = 3


def status_text(
    report: Report, style: Style, *, is_wide: bool = False, only_problems: bool = False, height: int = 0
) -> str:
    """Given the terminal's `height`, many objects are told in as much detail as fits."""
    if len(report.objects) == 1 and (report.objects[0].is_problem or not only_problems):
        (only,) = report.objects
        findings = (finding_lines(finding, style) for finding in (*report.findings, *only.findings))
        blocks = [headline(only, style), *findings, *_particulars(only, style, is_wide=is_wide)]
        return "\n".join(joined([*blocks, unknown_lines(report, style)]))
    screen = ListScreen(report, style, is_wide=is_wide, only_problems=only_problems)
    is_fitted = height and not is_wide and len(report.objects) > FEW_WORKLOADS
    return "\n".join(screen.fitted(height, _WHERE_TO_LOOK) if is_fitted else screen.lines(Detail.TREES))


class ListScreen:
    """The screen for several objects, or for none."""

    def __init__(self, report: Report, style: Style, *, is_wide: bool, only_problems: bool) -> None:
        self._report, self._style, self._is_wide = report, style, is_wide
        self._objects = [each for each in worst_first(report.objects) if each.is_problem or not only_problems]
        self._causes = shared_causes(report)
        self._told = {id(finding) for cause in self._causes for group in cause.harmed.values() for finding in group}
        self._told |= {*map(id, effects_of_subsets(report))}
        # A workload and what acts on it both report what concerns the two.
        first: dict[object, Finding] = {}
        for finding in (finding for each in self._objects for finding in each.findings):
            if first.setdefault((finding.code, finding.summary, finding.objects), finding) is not finding:
                self._told.add(id(finding))
        self._explained = {item for finding in report.findings for item in finding.objects}

    def fitted(self, height: int, hint: str = "", most: Detail = Detail.TREES) -> list[str]:
        """Rows make way before findings do. It is higher than `height` only if the findings' summaries are."""
        for detail in sorted((each for each in Detail if each <= most), reverse=True):
            footer = self._style.prose(hint, "") if hint and detail < Detail.REMEDIES else []
            room = height - len(self.lines(detail, room=0)) - len(footer) - 1
            if room >= _FEWEST_ROWS:
                break
        lines = self.lines(detail, room=max(room, _FEWEST_ROWS))
        return [*lines, *(self._style.paint(line, Tone.FAINT) for line in footer)]

    def lines(self, detail: Detail, room: int | None = None) -> list[str]:
        report, style = self._report, self._style
        blocks = [totals(report, style) if report.objects else []]
        blocks += [self._finding(_for_all(cause), detail) for cause in self._causes]
        blocks.append(overview(report, self._objects, style, room) if room != 0 else [])
        for each in self._objects:
            blocks += self._details(each, detail)
        return joined([*blocks, unknown_lines(report, style)])

    def _details(self, each: WorkloadReport, detail: Detail) -> list[Block]:
        findings = [finding for finding in each.findings if id(finding) not in self._told]
        own = [self._finding(finding, detail) for finding in findings]
        if detail < Detail.TREES:
            # Its row has told the rest.
            needed = [
                block for block, finding in zip(own, findings, strict=True) if finding.severity is not Severity.INFO
            ]
            return [[*headline(each, self._style), *joined(needed)]] if needed else []
        is_explained = not findings and (bool(each.findings) or each.workload in self._explained)
        if self._is_wide or len(self._report.objects) <= FEW_WORKLOADS or (needs_attention(each) and not is_explained):
            if self._is_wide:
                own = [finding_lines(finding, self._style) for finding in each.findings]
            return [headline(each, self._style), *own, *_particulars(each, self._style, is_wide=self._is_wide)]
        return []

    def _finding(self, finding: Finding, detail: Detail) -> Block:
        shown = replace(finding, evidence=[*finding.evidence][:1]) if detail is Detail.SUMMARIES else finding
        return finding_lines(shown, self._style, is_brief=detail < Detail.REMEDIES)


def _for_all(cause: SharedCause) -> Finding:
    """One workload's finding, reworded to stand for all those that have the same cause."""
    finding, example, harmed = cause
    if example is None:
        codes = sorted({each.code for group in harmed.values() for each in group})
        return replace(finding, evidence=[*finding.evidence, f"its effects: {', '.join(codes)}" if codes else ""])
    names = [repr(each.workload) for each in harmed if not each.facts.kind.acts_on]
    place = f" in {example.workload.namespace}" if example.workload.namespace else ""
    first, *rest = [*finding.evidence] or [""]
    return replace(
        finding,
        summary=f"one cause harms {counted(len(names), 'workload')}: {some_of(names)}",
        evidence=[first, f"for example {example.workload}{place}: {finding.summary}", *rest],
    )


def _particulars(report: WorkloadReport, style: Style, *, is_wide: bool) -> list[Block]:
    sections = section_blocks(report.summary, style, is_wide=is_wide)
    return [remarks(report, style), *sections, tree_lines(report, style, is_wide=is_wide)]


def joined(blocks: Iterable[Block]) -> list[str]:
    return [line for block in blocks if block for line in ("", *block)][1:]


def needs_attention(report: WorkloadReport) -> bool:
    return bool(report.findings or report.summary.notices) or report.verdict not in (Verdict.HEALTHY, Verdict.COMPLETED)


def headline(report: WorkloadReport, style: Style) -> Block:
    workload = report.workload
    title = f"{verdict_badge(report, style)}  {style.paint(printable(repr(workload)), Tone.STRONG)}"
    place = f" in {workload.namespace}" if workload.namespace else ""
    return [title + printable(place + (f": {report.summary.reason}" if report.summary.reason else ""))]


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
