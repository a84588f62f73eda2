"""`plan --fail-on` against what really happens. PLAN_ROUNDS sets how many rounds of edits, and PLAN_SEED which."""

import os

import pytest

from tests.support.gate_trial import WAYS, Trial

ROUNDS = int(os.environ.get("PLAN_ROUNDS", "1"))


@pytest.mark.parametrize("way", WAYS)
def test_no_harmful_edit_passes_and_no_harmless_one_fails(cluster, helm, way):
    trial = Trial(cluster, helm, way, os.environ.get("PLAN_SEED", "1"))
    for _ in range(ROUNDS):
        trial.play_round()
    print(way, sorted(trial.counts.items()))
    assert trial.wrong == []
    assert {"harmful, failed", "harmless, passed"} <= {outcome for _, outcome in trial.counts}
