"""`status -w` on a terminal: one frame, fitted to its height."""

from collections.abc import Iterator

from kubectl_kruise.common.text import counted, printable
from kubectl_kruise.common.times import format_time
from kubectl_kruise.diagnose.report import Report, WorkloadReport
from kubectl_kruise.render.findings import finding_lines
from kubectl_kruise.render.status.overview import overview, totals, worst_first
from kubectl_kruise.render.status.sections import section_blocks
from kubectl_kruise.render.status.text import (
    FEW_WORKLOADS,
    Block,
    Detail,
    ListScreen,
    headline,
    joined,
    needs_attention,
    remarks,
    unknown_lines,
)
from kubectl_kruise.render.status.tree import tree_lines
from kubectl_kruise.render.style import Style, Tone

_LONGEST_BAR = 50


def frame(
    report: Report, style: Style, height: int, *, is_wide: bool = False, only_problems: bool = False
) -> list[str]:
    """At most `height` lines. When room is short, pods are folded and remedies left out before anything is cut."""
    room = max(height - 1, 1)
    if len(report.objects) > FEW_WORKLOADS or only_problems:
        listing = ListScreen(report, style, is_wide=False, only_problems=only_problems)
        lines, is_brief = listing.fitted(room, most=Detail.EVIDENCE), True
    else:
        for is_brief, is_folded in ((False, False), (True, False), (True, True)):
            lines = joined(
                _blocks(report, style, is_wide=is_wide and not is_folded, is_brief=is_brief, is_folded=is_folded)
            )
            if len(lines) <= room and (is_brief or not _has_long_command(report, style)):
                break
    hints = [counted(len(lines) - room, "more line")] if len(lines) > room else []
    hints += ["remedies: run without -w"] if is_brief and report.all_findings else []
    footer = style.paint("  ".join([format_time(report.now), *hints, "Ctrl-C stops"]), Tone.FAINT)
    shown = lines[:room] if len(lines) >= room else [*lines, ""]
    return [style.clip(line) for line in (*shown, footer)]


def _has_long_command(report: Report, style: Style) -> bool:
    """A command that is cut short must not be offered for pasting."""
    return any(len(printable(each.line)) + 4 > style.width for found in report.all_findings for each in found.commands)


def _blocks(report: Report, style: Style, *, is_wide: bool, is_brief: bool, is_folded: bool) -> Iterator[Block]:
    is_alone = len(report.objects) == 1
    shared = [finding_lines(finding, style, is_brief=is_brief) for finding in report.findings]
    if not report.objects:
        yield ["No workloads yet."]
        yield from shared
    elif not is_alone:
        yield totals(report, style)
        yield from shared
        yield overview(report, worst_first(report.objects), style)
    for each in worst_first(report.objects):
        if is_alone or needs_attention(each):
            yield [*headline(each, style), *_bars(each, style)]
            yield from shared if is_alone else ()
            yield from (finding_lines(finding, style, is_brief=is_brief) for finding in each.findings)
            yield remarks(each, style)
            yield from section_blocks(each.summary, style, is_wide=is_wide)
            yield tree_lines(each, style, is_wide=is_wide, is_folded=is_folded)
    yield unknown_lines(report, style)


def _bars(report: WorkloadReport, style: Style) -> Iterator[str]:
    replica_status = report.replica_status
    if not (replica_status and replica_status.desired):
        return
    length = max(min(style.width - 40, _LONGEST_BAR), 10)
    target = (
        f"  (target {replica_status.expected_updated})"
        if replica_status.expected_updated < replica_status.desired
        else ""
    )
    for title, names, tone, note in (
        ("updated", replica_status.updated, Tone.CALM, target),
        ("available", replica_status.available, Tone.GOOD, ""),
    ):
        filled = min(len(names) * length // replica_status.desired, length)
        bar = style.paint(style.glyphs("█" * filled), tone) + style.paint(
            style.glyphs("░" * (length - filled)), Tone.FAINT
        )
        yield f"  {title:<9}  {bar}  {len(names)}/{replica_status.desired}{note}"
