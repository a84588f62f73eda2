"""What kruise-manager really wrote. tests/data/recordings/README.md says how it was recorded."""

import json
from pathlib import Path

from tests.support.builders import view_of

FOLDER = Path(__file__).resolve().parents[1] / "data" / "recordings"


def objects(name):
    return [view for view in map(view_of, _load(name)) if view]


def revisions(*kinds):
    return [case for case in _load("revisions") if case["kind"] in kinds]


def _load(name):
    return json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))
