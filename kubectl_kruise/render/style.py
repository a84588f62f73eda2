"""Colour, glyphs and width, as far as the output device has them."""

import os
import re
import shutil
import textwrap
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple, TextIO

from kubectl_kruise.common.text import printable

_ESCAPE = re.compile(r"\x1b\[[0-9;]*m")
_GLYPHS = "✔✖▲●◌‖├└│─█░…"
_TO_ASCII = str.maketrans(_GLYPHS, "+x!i~=|`|-#.~")
_WIDEST_PROSE = 120


class Tone(Enum):
    GOOD = "32"
    BAD = "1;31"
    WARN = "33"
    CALM = "36"
    STRONG = "1"
    FAINT = "2"


class Style(NamedTuple):
    has_colour: bool = False
    is_ascii: bool = False
    # 0 leaves lines whole, so that a pipe can search them.
    width: int = 0

    @classmethod
    def of(cls, stream: TextIO) -> "Style":
        is_terminal = stream.isatty() and os.environ.get("TERM") != "dumb"
        is_ascii = _GLYPHS.encode(stream.encoding or "ascii", "ignore").decode(stream.encoding or "ascii") != _GLYPHS
        width = shutil.get_terminal_size().columns if is_terminal else 0
        return cls(is_terminal and not os.environ.get("NO_COLOR"), is_ascii, width)

    @property
    def may_redraw(self) -> bool:
        """Both take escape sequences, which NO_COLOR declines."""
        return self.has_colour

    def glyphs(self, text: str) -> str:
        return text.translate(_TO_ASCII) if self.is_ascii else text

    def paint(self, text: str, tone: Tone) -> str:
        return f"\x1b[{tone.value}m{text}\x1b[0m" if self.has_colour and text else text

    def badge(self, icon: str, word: str, tone: Tone) -> str:
        return self.paint(f"{self.glyphs(icon)} {printable(word)}", tone)

    def prose(self, text: str, first: str, rest: str | None = None) -> list[str]:
        """Text from anywhere, made safe and wrapped behind these indents."""
        if not self.width:
            return [first + printable(text)]
        return textwrap.wrap(
            printable(text),
            max(min(self.width, _WIDEST_PROSE), 20),
            initial_indent=first,
            subsequent_indent=" " * len(first) if rest is None else rest,
            break_long_words=False,
            break_on_hyphens=False,
        )

    def clip(self, line: str) -> str:
        """Cut a line to the width, keeping its colours."""
        if not self.width or visible_length(line) <= self.width:
            return line
        kept, room = [], self.width - 1
        for part in re.split(f"({_ESCAPE.pattern})", line):
            is_text = not _ESCAPE.fullmatch(part)
            kept.append(part[:room] if is_text else part)
            room = max(room - len(part), 0) if is_text else room
        return "".join(kept) + self.glyphs("…")


def visible_length(text: str) -> int:
    return len(_ESCAPE.sub("", text)) if "\x1b" in text else len(text)


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """The one table printer. Cells may be coloured, and their leading spaces are kept."""
    from tabulate import tabulate

    return tabulate(rows, tablefmt="plain", disable_numparse=True, preserve_whitespace=True).splitlines()
