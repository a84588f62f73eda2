"""Every fault at every write. FAULTS=all runs all cases, and any other text those whose names hold it."""

import math
import os
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import pytest

from tests.faults.harness import Case

KINDS = sorted(path.stem for path in (Path(__file__).parent / "scenarios").glob("*.py"))
WANTED = os.environ.get("FAULTS", "")
SEED = os.environ.get("FAULTS_SEED", "0")
# Most of a case is spent waiting: for a timeout, a Retry-After or a second look.
SIDE_BY_SIDE = int(os.environ.get("FAULTS_AT_ONCE", "12"))
SAMPLE_SIZE = 66
UNDISTURBED_RUNS = 2 if WANTED else 1
# Of all the cases of a kind, this share may miss its write. docs/faults.md lists the writes that can be missed.
MOST_MISSED = 0.05


def chosen(cases):
    """A sample has every fault about equally often. Each case draws its own lot, so that one more shifts no other."""
    ranked = sorted(cases, key=lambda case: random.Random(f"{SEED} {case}").random())
    if WANTED:
        return [case for case in ranked if WANTED == "all" or WANTED in str(case)]
    faults = dict.fromkeys(case.fault for case in ranked)
    share = max(SAMPLE_SIZE // len(KINDS) // len(faults), 1)
    return [case for fault in faults for case in [each for each in ranked if each.fault == fault][:share]]


def describe(result, complaints):
    return "\n".join([f"--- {result.case}", *complaints, result.log[-3000:]])


@pytest.mark.parametrize("kind", KINDS)
def test_a_fault_at_any_write_changes_nothing_in_the_end_and_breaks_nothing_on_the_way(harness, capsys, kind):
    scenarios = import_module(f"tests.faults.scenarios.{kind}").SCENARIOS
    failures, missed, struck = [], [], Counter()
    with ThreadPoolExecutor(SIDE_BY_SIDE) as pool, capsys.disabled():
        plays = [*pool.map(harness.play, map(Case, [*scenarios] * UNDISTURBED_RUNS))]
        broken = [describe(each, each.violations) for each in plays if each.violations]
        assert not broken, "\n".join(broken)
        # The run with the fewest writes has those that another run is the likeliest to make too.
        plays.sort(key=lambda each: -len(each.writes))
        undisturbed = {each.case.scenario.name: each for each in plays}
        everything = [case for each in undisturbed.values() for case in each.cases()]
        cases = chosen(everything)
        for number, result in enumerate(pool.map(harness.strike, cases), 1):
            struck[result.case.scenario.name] += result.has_struck
            if complaints := result.complaints(undisturbed[result.case.scenario.name]):
                failures.append(str(result.case))
                print(describe(result, complaints))
            if not result.has_struck:
                missed.append(result.case)
                print(f"not reached: {result.case}")
            if number % 100 == 0:
                print(f"{number} of {len(cases)}")
        for name, each in undisturbed.items() if WANTED else ():
            print(f"{name}: {len(each.writes)} writes, {len(each.cases())} cases, {struck[name]} struck")
        print(f"\n{kind}: ran {len(cases)} of {len(everything)} cases; {struck.total()} struck, {len(failures)} failed")

    assert failures == []
    assert [str(case) for case in missed if not case.write.depends_on_timing] == []
    assert len(missed) <= math.ceil(MOST_MISSED * len(cases))
