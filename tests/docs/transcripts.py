"""The commands that a page shows, each with the output shown for it."""

import re
from typing import NamedTuple

ELISION = "..."
# What differs from run to run. Pods come first, since a random name can look like an age.
_VARYING = {
    r"\bweb-[a-z0-9]{5}\b": "POD",
    r"\d{4}-\d\d-\d\dT[\d:]+Z": "TIME",
    r" \(until [\d:]+Z\)": "",
    r"^\d\d:\d\d:\d\d": "TIME",
    r"\b\d+(s|m\d*s?)\b": "AGE",
    r"\bnode-\d\b": "NODE",
    r"[├└│─\s]+": " ",
}


class Shown(NamedTuple):
    command: str
    output: list[str]


def shown_on(page):
    """An `sh` block holds commands alone. In a `console` block each follows a prompt, and its output follows it."""
    shown = []
    for kind, block in re.findall(r"^```(sh|console)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S):
        for line in block.splitlines():
            if kind == "sh" or line.startswith("$ "):
                shown.append(Shown(line.removeprefix("$ "), []))
            else:
                shown[-1].output.append(line)
    return shown


def lines_not_in(shown_lines, real_output):
    real = {_steady(line) for line in real_output.splitlines()}
    return [line for line in shown_lines if line != ELISION and _steady(line) not in real]


def _steady(line):
    for pattern, placeholder in _VARYING.items():
        line = re.sub(pattern, placeholder, line)
    return line.strip()
