import re
import shlex
from pathlib import Path

import click
import pytest

from distribution.reference import reference
from kubectl_kruise import __version__
from kubectl_kruise.cli.flags import GLOBAL_FLAGS
from kubectl_kruise.cli.main import root

CHECKOUT = Path(__file__).parents[2]
PAGES = sorted([*CHECKOUT.glob("*.md"), *(CHECKOUT / "docs").rglob("*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))


def test_the_command_reference_is_that_of_the_code():
    assert (CHECKOUT / "docs/commands.md").read_text(encoding="utf-8") == reference(), "run make docs"


def test_the_changelog_begins_with_this_version():
    assert (
        re.findall(r"^## (\S+)", (CHECKOUT / "CHANGELOG.md").read_text(encoding="utf-8"), re.MULTILINE)[0]
        == __version__
    )


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@each_page
def test_every_command_shown_exists_with_its_flags(page):
    for line in re.findall(r"^\$ kubectl kruise ([^|>\n]*)", page.read_text(encoding="utf-8"), re.MULTILINE):
        words, command = shlex.split(line, comments=True), root
        while isinstance(command, click.Group):
            is_named = bool(words) and words[0] in command.list_commands(None)
            command = command.get_command(None, words.pop(0) if is_named else command.default_command)
        known = {*GLOBAL_FLAGS, "-n", *(name for param in command.params for name in param.opts)}
        assert {word.partition("=")[0] for word in words if re.match("--?[a-zA-Z]", word)} <= known, line
