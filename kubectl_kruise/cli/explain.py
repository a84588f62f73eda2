"""`explain`: a finding's page of the manual, offline."""

import re
from difflib import get_close_matches
from importlib.resources import files
from typing import NamedTuple

import click

from kubectl_kruise.cli.parsing import KruiseCommand
from kubectl_kruise.common.errors import UserError


class Page(NamedTuple):
    symptom: str
    text: str


def pages() -> dict[str, Page]:
    """By code. In a checkout the folder is a link to docs/symptoms, and a build copies what it points to."""
    found = {}
    for file in (files("kubectl_kruise") / "symptoms").iterdir():
        title, *sections = file.read_text(encoding="utf-8").split("\n## ") if file.name.endswith(".md") else [""]
        for section in sections:
            heading, _, text = section.partition("\n")
            if code := re.fullmatch(r"`?([a-z][a-z0-9-]+)`?", heading):
                found[code[1]] = Page(title.partition("\n")[0].removeprefix("# "), text.strip())
    return dict(sorted(found.items()))


def _codes(ctx: click.Context, parameter: click.Parameter, word: str) -> list[str]:
    return [code for code in pages() if code.startswith(word)]


@click.command(
    "explain",
    cls=KruiseCommand,
    examples="""
        kubectl kruise explain
        kubectl kruise explain node-not-ready
    """,
)
@click.argument("code", required=False, shell_complete=_codes)
def command(code: str | None) -> None:
    """Explain a finding's code, or list the codes.

    It needs no cluster. For the fields of a resource, use `kubectl explain`.
    """
    from kubectl_kruise.render.style import columns

    known = pages()
    if code is None:
        click.echo("\n".join(columns([("CODE", "SYMPTOM"), *((name, page.symptom) for name, page in known.items())])))
    elif page := known.get(code.lower()):
        click.echo(f"{code.lower()}: {page.symptom}\n\n{_plain(page.text)}")
    else:
        guess = "".join(f"try {each}, or " for each in get_close_matches(code.lower(), known, n=1))
        raise UserError(f'no finding has the code "{code}"', remedy=f"{guess}list them with 'kubectl kruise explain'")


def _plain(markdown: str) -> str:
    """A link to another page leads nowhere in a terminal."""
    return re.sub(r"(?m)^```.*\n?|\*\*", "", re.sub(r"\[([^\]]+)\]\([^)]+\)", r"\1", markdown)).rstrip()
