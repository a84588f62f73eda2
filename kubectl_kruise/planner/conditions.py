"""The conditions in a workload's status."""

from collections.abc import Iterable

from kubectl_kruise.common.times import format_time
from kubectl_kruise.model.resources import Json
from kubectl_kruise.planner.draft import Draft


def find_condition(conditions: list[Json], name: str) -> Json | None:
    return next((condition for condition in conditions if condition.get("type") == name), None)


def with_condition(conditions: list[Json], name: str, condition: Json | None) -> list[Json]:
    """Set or remove one condition. A changed one moves to the end; its transition time follows its status."""
    stored = find_condition(conditions, name)
    if stored is condition:
        return conditions
    others = [each for each in conditions if each is not stored]
    if condition is None:
        return others
    if stored and stored.get("status") == condition["status"] and stored.get("lastTransitionTime"):
        condition = condition | {"lastTransitionTime": stored["lastTransitionTime"]}
    return [*others, condition]


def with_failures(draft: Draft, conditions: list[Json], names: Iterable[str]) -> list[Json]:
    """Report the refusals of this pass. A stored failure stays until its work is done or no longer wanted."""
    for name in names:
        stored, refusal = find_condition(conditions, name), draft.failures.get(name)
        if refusal is None and name not in draft.attempts:
            conditions = with_condition(conditions, name, None)
        elif refusal is not None and (stored is None or stored.get("message") != refusal):
            failure = {"type": name, "status": "True", "message": refusal, "lastTransitionTime": format_time(draft.now)}
            conditions = with_condition(conditions, name, failure)
    return conditions
