"""Which template `rollout undo` goes back to, and the object that results."""

from collections.abc import Sequence

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.model.places import with_value
from kubectl_kruise.model.resources import Json


def chosen_number(numbers: Sequence[int], wanted: int) -> int:
    """0 means the one before the newest."""
    ordered = sorted(set(numbers))
    if wanted and wanted not in ordered:
        known = f"choose from {', '.join(map(str, ordered))}" if ordered else ""
        raise UserError(f"unable to find specified revision {wanted} in history", remedy=known)
    if not wanted and len(ordered) < 2:
        raise UserError("no last revision to roll back to")
    return wanted or ordered[-2]


def with_template(item: Json, template: Json) -> Json:
    """The template is replaced whole, so that what was added since goes away."""
    return with_value(item, "spec.template", template)
