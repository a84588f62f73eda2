import re
from pathlib import Path

from kubectl_kruise.cli.explain import pages
from kubectl_kruise.cli.main import run

INDEX = Path(__file__).resolve().parents[2] / "docs/symptoms/README.md"


def test_every_code_of_the_manual_is_listed_and_has_a_page(capsys):
    assert run(["explain"]) == 0
    listed = [line.split()[0] for line in capsys.readouterr().out.splitlines()[1:]]
    assert listed == sorted(re.findall(r"(?m)^\| \[`([a-z-]+)`\]", INDEX.read_text()))
    assert all(page.text for page in pages().values())


def test_a_page_holds_its_own_section_and_no_other(capsys):
    assert run(["explain", "manager-down"]) == 0
    text = capsys.readouterr().out
    assert text.startswith("manager-down: Nothing reacts")
    assert ("Way out:" in text, "**" in text, "## " in text) == (True, False, False)


def test_a_misspelt_code_gets_the_nearest_one(capsys):
    assert run(["explain", "manger-down"]) == 1
    assert "try manager-down" in capsys.readouterr().err


def test_codes_complete(capsys):
    run(["__complete", "explain", "terminating-f"])
    assert capsys.readouterr().out.split() == ["terminating-finalizer", ":4"]
