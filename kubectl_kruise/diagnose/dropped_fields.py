"""Fields of a pod template that the API server accepts, and that kruise-manager then leaves out of its pods."""

from collections.abc import Iterator

from kubectl_kruise.common.text import some_of
from kubectl_kruise.model.manager import NEWEST_VERSION, Manager, format_version
from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.template import dropped_fields
from kubectl_kruise.model.workload import Workload

_FIELDS_NAMED = 10


def dropped_field_notes(template: object, manager: Manager) -> Iterator[str]:
    dropped = dropped_fields(template, manager.version)
    if dropped:
        # Our table of fields ends with the newest version that we know.
        verdict = "may not know" if manager.version > NEWEST_VERSION else "does not know"
        yield (
            f"kruise-manager {format_version(manager.version)} {verdict} {_named(dropped)}; what it does not know "
            "never reaches the pods, so check the spelling, or upgrade Kruise"
        )
    oldest = min(manager.possible_versions)
    if doubtful := [path for path in dropped_fields(template, oldest) if path not in dropped]:
        yield f"if kruise-manager is as old as {format_version(oldest)}, pods do not get {_named(doubtful)}"


def dropped_from(workload: Workload, manager: Manager) -> list[str]:
    """Kruise's webhook can take them out of the stored template too, and then only kubectl's record still has them."""
    applied = value_at(workload.last_applied, ("spec", "template"))
    return [*dropped_field_notes(workload.template, manager)] or [*dropped_field_notes(applied, manager)]


def _named(paths: list[str]) -> str:
    return some_of([f"spec.template.{path}" for path in paths], _FIELDS_NAMED)
