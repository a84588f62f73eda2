"""`plan -o markdown`: a comment that is ready to post on a pull request."""

import re

from kubectl_kruise.common.text import counted, printable
from kubectl_kruise.render.forecast import ForecastVerdict
from kubectl_kruise.render.plan.rows import Row, rows_of, total_of
from kubectl_kruise.render.style import Style
from kubectl_kruise.simulate.forecast.review import Review

# GitHub refuses a comment of more than 65,536 characters.
_ROOM = 60_000
_MARKUP = re.compile(r"[&<>\\`*_~|\[\]@$]")


def review_markdown(review: Review) -> str:
    rows = rows_of(review, Style())
    headline = f"{rows[0].verdict.badge(Style())}: {total_of(review, rows)}" if rows else "No Kruise workload"
    table = ["", "| Verdict | Namespace | Name | Change |", "|---|---|---|---|", *map(_table_row, rows)] if rows else []
    warnings = [f"\n{_preformatted([f'Warning: {each}'])}" for each in review.warnings]
    details = [_details(row) for row in rows if row.sections]
    kept, room = [f"### {headline}"], _ROOM
    parts = [*table, *warnings, *details]
    for number, part in enumerate(parts):
        room -= len(part) + 1
        if room < 0:
            kept.append(f"\n{counted(len(parts) - number, 'more part')} did not fit; `-o json` has everything.")
            break
        kept.append(part)
    return "\n".join(kept)


def _table_row(row: Row) -> str:
    subject = row.subject
    return f"| {row.verdict.badge(Style())} | {_code(subject.namespace)} | {_code(subject.target)} | {row.summary} |"


def _details(row: Row) -> str:
    is_open = row.verdict in (ForecastVerdict.LOSES_DATA, ForecastVerdict.MAY_LOSE_DATA, ForecastVerdict.INVALID)
    lines = [line for section in row.sections for line in ("", *section)][1:]
    summary = f"<summary>{row.verdict.badge(Style())}: {_code(str(row.subject))}</summary>"
    return f"\n<details{' open' if is_open else ''}>{summary}\n\n{_preformatted(lines)}\n\n</details>"


# Within <code> and <pre> nobody is mentioned and nothing becomes a link, which escaping alone does not ensure.
def _code(text: str) -> str:
    return f"<code>{_escaped(text)}</code>" if text else ""


def _preformatted(lines: list[str]) -> str:
    return "<pre>" + "\n".join(map(_escaped, lines)) + "</pre>"


def _escaped(text: str) -> str:
    return _MARKUP.sub(lambda match: f"&#{ord(match.group())};", printable(text))
