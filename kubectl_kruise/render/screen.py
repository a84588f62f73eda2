"""The terminal's alternate screen, redrawn in place. The last frame is left behind on the normal one."""

from typing import TextIO

_ENTER, _LEAVE = "\x1b[?1049h\x1b[?25l", "\x1b[?25h\x1b[?1049l"
_HOME, _CLEAR_LINE, _CLEAR_REST = "\x1b[H", "\x1b[2K", "\x1b[J"


class Screen:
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
