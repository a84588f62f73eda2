"""The tables of a summary: its sections and its children."""

from collections.abc import Iterator, Sequence

from kubectl_kruise.common.text import printable, some_of
from kubectl_kruise.kind_api.summary import Cell, Mood, Section, State, Summary
from kubectl_kruise.render.style import Style, Tone, columns

_TONES = {
    Mood.GOOD: Tone.GOOD,
    Mood.BUSY: Tone.CALM,
    Mood.DOUBTFUL: Tone.WARN,
    Mood.BAD: Tone.BAD,
    Mood.IDLE: Tone.FAINT,
}
_MOST_CHILDREN = 12


def section_blocks(summary: Summary, style: Style, *, is_wide: bool) -> Iterator[list[str]]:
    for section in summary.sections:
        yield section_lines(section, style, is_wide=is_wide)
    children = sorted(summary.children, key=lambda child: child.state.mood is Mood.GOOD)
    shown = children if is_wide else children[:_MOST_CHILDREN]
    rest = [f"  and {len(children) - len(shown)} more; -o wide lists them"] if len(shown) < len(children) else []
    yield [*_table(("NAME", "STATUS", "DETAIL"), shown, style, is_wide), *rest]


def section_lines(section: Section, style: Style, *, is_wide: bool) -> list[str]:
    notes = (line for label, text in section.notes for line in style.prose(text, f"  {label}: "))
    return [*style.prose(section.title, ""), *_table(section.headings, section.rows, style, is_wide), *notes]


def _table(headings: Sequence[str], rows: Sequence[Sequence[Cell]], style: Style, is_wide: bool) -> list[str]:
    def cell(value: Cell) -> str:
        if isinstance(value, State):
            return style.paint(printable(value.word), _TONES[value.mood])
        return printable(value if isinstance(value, str) else ", ".join(value) if is_wide else some_of(value))

    cells = [[style.paint(each, Tone.FAINT) for each in headings], *([*map(cell, row)] for row in rows)]
    return [style.clip(f"  {line}") for line in columns(cells)] if rows else []
