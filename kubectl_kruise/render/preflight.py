"""`preflight` as text and as JSON. Fields may be added, but none may be renamed or removed."""

from collections.abc import Sequence

from kubectl_kruise.common.text import printable, some_of
from kubectl_kruise.common.times import format_time
from kubectl_kruise.model.resources import Json
from kubectl_kruise.preflight.result import Gap, Outcome, Preflight, namespace_of
from kubectl_kruise.render.findings import finding_json, finding_lines
from kubectl_kruise.render.status.sections import section_lines
from kubectl_kruise.render.status.text import joined
from kubectl_kruise.render.style import Style, Tone

_LOOKS = {Outcome.PASSED: ("✔", Tone.GOOD), Outcome.FAILED: ("✖", Tone.BAD), Outcome.UNKNOWN: ("?", Tone.WARN)}


def preflight_text(result: Preflight, style: Style, *, is_wide: bool = False) -> str:
    icon, tone = _LOOKS[result.outcome]
    operation = style.paint(printable(result.operation), Tone.STRONG)
    blocks = [
        [f"{style.badge(icon, result.outcome.value, tone)}  {operation}: {printable(result.summary)}"],
        *(finding_lines(finding, style) for finding in result.findings),
        *(section_lines(each, style, is_wide=is_wide) for each in result.sections if each.rows or each.notes),
        _gaps([gap for gap in result.gaps if gap.may_hide_error], "an error cannot be ruled out", style),
        _gaps([gap for gap in result.gaps if not gap.may_hide_error], "not checked, but it hides no error", style),
    ]
    return "\n".join(joined(blocks))


def _gaps(gaps: Sequence[Gap], meaning: str, style: Style) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for gap in gaps:
        by_reason.setdefault(gap.reason, []).append(gap.subject)
    texts = (
        why if len(names) == 1 and names[0] in why else f"{some_of(names, 8)}: {why}"
        for why, names in by_reason.items()
    )
    lines = [line for text in texts for line in style.prose(text, "  - ")]
    return [f"{style.badge('?', 'unknown', Tone.WARN)} {meaning}", *lines] if gaps else []


def preflight_json(result: Preflight) -> Json:
    return {
        "time": format_time(result.now),
        "operation": result.operation,
        "verdict": result.outcome.value,
        "summary": result.summary,
        "findings": [finding_json(each) | {"namespace": namespace_of(each) or None} for each in result.findings],
        "unknown": [
            {"resource": gap.subject, "reason": gap.reason, "mayHideError": gap.may_hide_error} for gap in result.gaps
        ],
    } | {key: value for section in result.sections for key, value in (section.json or {}).items()}
