import json
from typing import NamedTuple

import pytest

from kubectl_kruise.cli.main import run
from tests.support.dumps import plain_list, saved


class Planned(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def document(self):
        return json.loads(self.out)


@pytest.fixture
def gate(tmp_path, capsys):
    """Runs `plan` on a file of these objects. It has no manager's Deployment, so the version and gates are unknown."""

    def plan(objects, manifests, flags="--fail-on data-loss"):
        state, change = saved(tmp_path, plain_list(objects)), saved(tmp_path, plain_list(manifests), "change.json")
        status = run(["plan", "-f", change, "--state", state, *flags.split()])
        return Planned(status, *capsys.readouterr())

    return plan
