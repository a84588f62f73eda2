"""Forecasts a change under each value of what could not be read, and keeps the harm that any of them shows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.text import counted
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.unknown import Harm, Unknown
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.simulate.forecast.admission import with_admission
from kubectl_kruise.simulate.forecast.change import Change
from kubectl_kruise.simulate.forecast.managers import Guess, guesses
from kubectl_kruise.simulate.forecast.result import Forecast
from kubectl_kruise.simulate.forecast.run import forecast


@dataclass(frozen=True, slots=True)
class _Case:
    """What has to be true for one result to come about."""

    conditions: tuple[str, ...]
    remedies: tuple[str, ...]
    result: Forecast | InvalidField


def forecast_each_way(changes: Sequence[Change], snapshot: Snapshot, context: Context) -> list[Forecast | InvalidField]:
    """One answer for each change, which has yet to pass admission.

    It is that of the likeliest case. What only another version, gate or alternative would destroy is in its `unknowns`.
    """
    context = replace(context, spares_shared_pvcs=not context.manager.may_be_installed)
    by_guess: dict[Guess, dict[int, Change]] = defaultdict(dict)
    for number, change in enumerate(changes):
        for guess in guesses(change, snapshot, context):
            by_guess[guess][number] = change
    all_facts: list[list[_Case]] = [[] for _ in changes]
    for guess, batch in by_guess.items():
        for number, facts in _cases(
            batch, guess, snapshot, replace(context, manager=guess.applied_to(context.manager))
        ):
            all_facts[number].append(facts)
    return [_weighed(each) for each in all_facts]


def _cases(
    changes: dict[int, Change], guess: Guess, snapshot: Snapshot, context: Context
) -> Iterator[tuple[int, _Case]]:
    """Of each change's cases the likeliest comes first."""
    conditions, remedies = tuple(guess.conditions), tuple(guess.remedies)
    admitted = {}
    for number, change in changes.items():
        try:
            admitted[number] = with_admission(change, snapshot, context.manager)
        except InvalidField as error:
            yield number, _Case(conditions, remedies, error)
    for number, result in zip(admitted, forecast([*admitted.values()], snapshot, context), strict=True):
        yield number, _Case(conditions, remedies, result)
    # Workloads can share one cluster in memory, as long as each is played on it only once.
    for turn in zip_longest(*(change.other_changes() for change in admitted.values())):
        others = {number: other for number, other in zip(admitted, turn, strict=True) if other}
        results = forecast([change for _, change in others.values()], snapshot, context)
        for (number, (other, _)), result in zip(others.items(), results, strict=True):
            yield number, _Case((other.condition.removeprefix("if "), *conditions), (other.remedy, *remedies), result)


def _weighed(all_facts: list[_Case]) -> Forecast | InvalidField:
    # A change that is refused destroys nothing.
    played = [(each, each.result) for each in all_facts if isinstance(each.result, Forecast)]
    likeliest = all_facts[0].result
    if isinstance(likeliest, InvalidField):
        # The planner will not choose a start ordinal under an unknown gate.
        if not (played and likeliest.path == "spec.ordinals.start"):
            return likeliest
        mildest, likeliest = min(played, key=lambda pair: len(pair[1].harms))
        likeliest = replace(likeliest, assumptions=(*likeliest.assumptions, *mildest.conditions))
    played.sort(key=lambda pair: len(pair[0].conditions))
    unknowns, assumptions = list(likeliest.unknowns), list(likeliest.assumptions)
    told: list[tuple[set[str], frozenset[Harm]]] = []
    for each, result in played:
        unknowns += [unknown for unknown in result.unknowns if unknown not in unknowns]
        # A case that only adds conditions to one already told, and ends the same, says nothing new.
        if result.harms == likeliest.harms or any(
            fewer < set(each.conditions) and harms == result.harms for fewer, harms in told
        ):
            continue
        told.append((set(each.conditions), result.harms))
        outcome = f"if {' and '.join(each.conditions)}, {_harm_in(result)}"
        if more := result.harms - likeliest.harms:
            unknowns.append(Unknown(outcome, " and ".join(each.remedies), more))
        else:
            assumptions.append(f"the likeliest case; {outcome}")
    return replace(likeliest, unknowns=tuple(unknowns), assumptions=tuple(assumptions))


def _harm_in(result: Forecast) -> str:
    pods, pvcs = len(result.recreated) + result.recreated_after_stall, len(result.pvcs_lost)
    recreates = f"recreates {counted(pods, 'pod') if pods else 'no pod'}"
    return f"it {recreates} and deletes {counted(pvcs, 'PVC') if pvcs else 'no PVC'}"
