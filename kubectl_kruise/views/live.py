"""`status -w`: a frame that is redrawn on a terminal, and lines that are appended anywhere else."""

from collections.abc import Iterator
from typing import TextIO

from kubectl_kruise.insight.finding import Finding
from kubectl_kruise.insight.report import Report, WorkloadReport
from kubectl_kruise.model.text import counted, printable
from kubectl_kruise.model.times import format_time
from kubectl_kruise.views.findings import finding_lines
from kubectl_kruise.views.release import release_lines
from kubectl_kruise.views.status import (
    Block,
    counts,
    headline,
    joined,
    needs_attention,
    overview,
    remarks,
    unknown_lines,
)
from kubectl_kruise.views.style import Style, Tone
from kubectl_kruise.views.tree import tree_lines

_ENTER, _LEAVE = "\x1b[?1049h\x1b[?25l", "\x1b[?25h\x1b[?1049l"
_HOME, _CLEAR_LINE, _CLEAR_REST = "\x1b[H", "\x1b[2K", "\x1b[J"
_LONGEST_BAR = 50


def frame(report: Report, style: Style, height: int, *, is_wide: bool = False) -> list[str]:
    """At most `height` lines. When room is short, pods are folded and remedies left out before anything is cut."""
    room = max(height - 1, 1)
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
    is_alone = len(report.workloads) == 1
    shared = [finding_lines(finding, style, is_brief=is_brief) for finding in report.findings]
    if not report.workloads:
        yield ["No workloads yet."]
    elif not is_alone:
        yield overview(report, style, sorted(report.workloads, key=lambda each: not needs_attention(each)))
        yield from shared
    for each in report.workloads:
        if is_alone or needs_attention(each):
            yield [*headline(each, style), *_bars(each, style)]
            yield from shared if is_alone else ()
            yield from (finding_lines(finding, style, is_brief=is_brief) for finding in each.findings)
            yield remarks(each, style)
            yield release_lines(each.release, style, is_wide=is_wide)
            yield tree_lines(each, style, is_wide=is_wide, is_folded=is_folded)
    yield unknown_lines(report, style)


def _bars(report: WorkloadReport, style: Style) -> Iterator[str]:
    standing = report.standing
    if not (standing and standing.desired):
        return
    length = max(min(style.width - 40, _LONGEST_BAR), 10)
    target = f"  (target {standing.expected_updated})" if standing.expected_updated < standing.desired else ""
    for title, names, tone, note in (
        ("updated", standing.updated, Tone.CALM, target),
        ("available", standing.available, Tone.GOOD, ""),
    ):
        filled = min(len(names) * length // standing.desired, length)
        bar = style.paint(style.glyphs("█" * filled), tone) + style.paint(
            style.glyphs("░" * (length - filled)), Tone.FAINT
        )
        yield f"  {title:<9}  {bar}  {len(names)}/{standing.desired}{note}"


class Screen:
    """The terminal's alternate screen. The last frame is left behind on the normal one."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._shown: list[str] = []

    def draw(self, lines: list[str]) -> None:
        if lines != self._shown:
            start = "" if self._shown else _ENTER
            self._shown = lines
            # Each line is cleared first: clearing after a full line would erase its last character.
            self._write(
                start + _HOME + "\n".join(_CLEAR_LINE + line for line in lines[:-1]) + f"\n{_CLEAR_REST}{lines[-1]}"
            )

    def close(self) -> None:
        if self._shown:
            self._write(_LEAVE + "\n".join(self._shown[:-1]).rstrip() + "\n")

    def _write(self, text: str) -> None:
        self._stream.write(text)
        self._stream.flush()


class Changes:
    """Turns each report into lines for what is new since the one before."""

    def __init__(self) -> None:
        self._told: dict[tuple[str, ...], object] = {}

    def lines(self, report: Report) -> list[str]:
        facts = {key: (state, text) for key, state, text in _facts(report)}
        lines = [text for key, (state, text) in facts.items() if self._told.get(key) != state]
        for subject, *topic in sorted(self._told.keys() - facts.keys()):
            if not topic:
                lines.append(f"{subject}: gone")
            elif subject == "cluster" or (subject,) in facts:
                lines.append(f"{subject}: cleared {topic[0]}")
        self._told = {key: state for key, (state, _) in facts.items()}
        return [printable(f"{format_time(report.now)} {line}") for line in lines]


def _facts(report: Report) -> Iterator[tuple[tuple[str, ...], object, str]]:
    """Each as its key, what must change for it to be told again, and its line."""
    for each in report.workloads:
        subject = f"{each.workload.namespace}/{each.workload}"
        state = ", ".join(filter(None, (each.verdict.value, counts(each))))
        yield (subject,), state, f"{subject}: {state}" + (f"; waiting: {each.waits[0]}" if each.waits else "")
        yield from (_finding_fact(subject, finding) for finding in each.findings)
    yield from (_finding_fact("cluster", finding) for finding in report.findings)
    for name, why in report.unknown.items():
        yield ("cluster", f"unknown {name}"), True, f"cluster: unknown {name}: {why}"


def _finding_fact(subject: str, finding: Finding) -> tuple[tuple[str, ...], object, str]:
    state = finding.severity, [repr(item) for item in finding.objects]
    return (subject, finding.code), state, f"{subject}: {finding.severity.value} {finding.code}: {finding.message}"
