"""States recorded beside kruise-manager 1.9.0, cut down to what is read."""

import json
from pathlib import Path

from kubectl_kruise.diagnose.report import examine
from kubectl_kruise.kind_api.selection import select
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.source.from_dump import open_dump
from tests.support.dumps import saved

STATES = Path(__file__).resolve().parents[2] / "data" / "sidecars"


def state(name):
    return json.loads((STATES / f"{name}.json").read_text())


def opened(folder, document):
    return open_dump(KINDS, saved(folder, document), select((), KINDS.explained, KINDS, None, ""))


def report_on(folder, document):
    dump = opened(folder, document)
    return examine(dump.workloads, dump.snapshot, dump.context, 0)
