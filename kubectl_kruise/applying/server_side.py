"""Server-side apply: the manifest's fields win, and what its manager set before and nobody else holds is removed."""

from collections.abc import Callable, Iterator
from typing import Any

from kubectl_kruise.applying.applier import FLUX, Applier, Method
from kubectl_kruise.applying.merged import SAVE_MANAGED_FIELDS, Doubt, Merged, left_out
from kubectl_kruise.applying.ownership import LAST_APPLIED, ManagedFieldsEntry, managers_of
from kubectl_kruise.common.patches import patched
from kubectl_kruise.formats.dump.masks import holds_masks
from kubectl_kruise.model.places import Place, is_within, leaves, value_at, with_value
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.template import format_path

_FLUX_POLICY = ("metadata", "annotations", "kustomize.toolkit.fluxcd.io/ssa")
_TEMPLATE = ("spec", "template")


def merge_server_side(
    manifest: Json,
    live: Json,
    applier: Applier,
    entries: list[ManagedFieldsEntry],
    bears_on_pods: Callable[[Place], bool],
) -> Merged:
    manifest = _without_null_maps(manifest, live)
    raw = patched(live, manifest)
    if not entries:
        places = filter(bears_on_pods, left_out(live, manifest))
        doubts = (Doubt(f"the last manifest set {format_path(at)}", SAVE_MANAGED_FIELDS, {at: None}) for at in places)
        return Merged(raw, tuple(doubts))
    adopted = adopted_entries(manifest, applier, entries)
    own = [entry for entry in entries if entry in adopted or _is_own(entry, applier)]
    others = [entry for entry in entries if entry not in own]
    for place in left_out(live, manifest):
        for dropped in _dropped(value_at(live, place), place, own, others):
            raw = with_value(raw, dropped, None)
    conflicts = (
        (place, managers_of(others, place))
        for place, value in leaves(manifest)
        if value != (held := value_at(live, place)) and not holds_masks(held)
    )
    return Merged(raw, conflicts=tuple((place, managers) for place, managers in conflicts if managers))


def adopted_entries(manifest: Json, applier: Applier, entries: list[ManagedFieldsEntry]) -> list[ManagedFieldsEntry]:
    """Those that the tool makes its own by a separate write, which a dry run of its apply does not show."""

    def is_adopted(entry: ManagedFieldsEntry) -> bool:
        if applier.field_manager == FLUX:
            is_by_hand = entry.manager.startswith("kubectl") or entry.manager == "before-first-apply"
            undoes_edits = str(value_at(manifest, _FLUX_POLICY)).lower() != "merge"
            return (is_by_hand and undoes_edits) or entry.manager == FLUX
        if applier.method is Method.HELM:
            return entry.manager == applier.field_manager
        return not entry.is_server_side and LAST_APPLIED in entry.places

    return [entry for entry in entries if not (entry.subresource or _is_own(entry, applier)) and is_adopted(entry)]


def _is_own(entry: ManagedFieldsEntry, applier: Applier) -> bool:
    return entry.is_server_side and not entry.subresource and entry.manager == applier.field_manager


def _without_null_maps(manifest: Json, live: Any) -> Json:
    """A null does not remove a map, as it does in a merge patch: it only names none of the map's fields."""
    result = {}
    for key, value in manifest.items():
        held = value_at(live, (key,))
        if isinstance(value, dict) or (value is None and isinstance(held, dict)):
            value = _without_null_maps(value or {}, held)
        result[key] = value
    return result


def _dropped(
    value: Any, place: Place, own: list[ManagedFieldsEntry], others: list[ManagedFieldsEntry]
) -> Iterator[Place]:
    """What goes of a field that the manifest leaves out."""
    if not managers_of(own, place):
        return
    # A map that the CRD's schema does not name is held only by who made it. It goes with others' fields in it.
    is_free_form = is_within(place[:-1], _TEMPLATE) or any(each.is_server_side and place in each.places for each in own)
    is_held = any(place in each.places for each in others) if is_free_form else managers_of(others, place)
    if not is_held:
        yield place
    elif isinstance(value, dict):
        for key, child in value.items():
            yield from _dropped(child, (*place, key), own, others)
