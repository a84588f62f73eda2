"""Findings as text and as JSON."""

from collections.abc import Iterable

from kubectl_kruise.common.text import printable
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.resources import Json
from kubectl_kruise.render.style import Style, Tone

_LOOKS = {Severity.ERROR: ("✖", Tone.BAD), Severity.WARNING: ("▲", Tone.WARN), Severity.INFO: ("●", Tone.CALM)}


def findings_text(findings: Iterable[Finding]) -> str:
    """Each finding with its evidence and its ways out, a blank line apart."""
    return "\n\n".join("\n".join(finding_lines(finding, Style())) for finding in findings)


def finding_lines(finding: Finding, style: Style, *, is_brief: bool = False) -> list[str]:
    icon, tone = _LOOKS[finding.severity]
    lines = [f"{style.badge(icon, finding.severity.value, tone)} {style.paint(finding.code, Tone.STRONG)}"]
    lines += style.prose(finding.summary, "  ")
    for fact in finding.evidence:
        lines += style.prose(fact, "  - ")
    if is_brief:
        return lines
    lines += style.prose(finding.advice, "  Next: ")
    lines += [line for command in finding.commands for line in command_lines(command, style)]
    return [*lines, style.paint(f"  More: kubectl kruise explain {finding.code}", Tone.FAINT)]


def finding_json(finding: Finding) -> Json:
    return {
        "code": finding.code,
        "severity": finding.severity.value,
        "message": finding.message,
        "objects": [repr(item) for item in finding.objects],
        "remedy": finding.remedy,
        "commands": [*map(command_json, finding.commands)],
        "docs": finding.docs,
    }


def command_lines(command: Command, style: Style) -> list[str]:
    caption = style.prose(command.caption, "    # ", "    # ")
    tone = Tone.WARN if command.destroys else Tone.FAINT
    # The command is never wrapped, so that it can be pasted.
    return [*(style.paint(line, tone) for line in caption), f"    {printable(command.line)}"]


def command_json(command: Command) -> Json:
    return {"purpose": command.purpose, "command": command.line, "destroys": command.destroys or None}
