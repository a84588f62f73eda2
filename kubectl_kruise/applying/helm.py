"""Helm's client-side upgrade of a custom resource: it sends only what differs between the old manifest and the new.

The old one is in a Secret, which we never read. Unless the user gives it, `managedFields` stand in for it: a field that
Helm still owns has the value that it had there. Of a field that another has set since, they tell nothing.
"""

from collections.abc import Callable, Iterator
from typing import Any

from kubectl_kruise.applying.applier import Applier
from kubectl_kruise.applying.merged import Doubt, Merged, left_out
from kubectl_kruise.applying.ownership import ManagedFieldsEntry, managers_of
from kubectl_kruise.common.patches import patched
from kubectl_kruise.model.places import Place, is_within, leaves, value_at, with_value
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.template import format_path

_GIVE_MANIFEST = "pass the output of 'helm get manifest' with --helm-manifest"
_SPEC, _REPLICAS = ("spec",), ("spec", "replicas")
# Commands set these, and no chart does.
_NEVER_IN_CHARTS = ("kubectl.kubernetes.io/restartedAt", "podsToDelete")


def merge_two_way(previous: Json, manifest: Json, live: Json, inferred: Merged) -> Merged:
    """`inferred` is what `managedFields` give. A stale or wrong `previous` must not hide what they are sure of."""
    raw = patched(live, _difference(previous, manifest))
    doubted = [place for doubt in inferred.doubts for place in doubt.values]
    for place, _ in (*leaves(raw["spec"], _SPEC), *leaves(inferred.raw["spec"], _SPEC)):
        is_sure = not any(is_within(place, each) for each in doubted)
        if is_sure and value_at(raw, place) != value_at(inferred.raw, place):
            condition = f"--helm-manifest is not the installed manifest, as the live {format_path(place)} suggests"
            remedy = "save it again with 'helm get manifest'"
            return Merged(raw, (Doubt(condition, remedy, {_SPEC: inferred.raw["spec"]}),))
    return Merged(raw)


def _difference(old: Json, new: Json) -> Json:
    """Unlike `merge_diff`, it keeps a null that is new, which then removes the live value."""
    patch: Json = {key: None for key in old if key not in new}
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            if inner := _difference(old[key], value):
                patch[key] = inner
        elif key not in old or old[key] != value:
            patch[key] = value
    return patch


def merge_from_ownership(
    manifest: Json,
    live: Json,
    applier: Applier,
    entries: list[ManagedFieldsEntry],
    bears_on_pods: Callable[[Place], bool],
    lacks_only_defaults: Callable[[Place], bool],
) -> Merged:
    """`lacks_only_defaults` tells whether the manifest has the live value at a place, less the webhook's defaults."""
    own = [entry for entry in entries if entry.manager == applier.field_manager and not entry.subresource]
    others = [entry for entry in entries if entry not in own]
    raw, doubts, restated = live, [], {}
    for place, value in leaves(manifest):
        held = value_at(live, place)
        if value is None or value == held:
            continue
        setters, path = managers_of(others, place), format_path(place)
        if lacks_only_defaults(place):
            restated[place] = value
        elif held is None or not bears_on_pods(place) or (entries and not setters) or managers_of(own, place):
            raw = with_value(raw, place, value)
        elif place == _REPLICAS and setters:
            # Scaling is an everyday matter, and a chart rarely changes a number that others keep changing.
            condition = f"this version of the chart changes {path}{_set_by(setters)}"
            doubts.append(Doubt(condition, _GIVE_MANIFEST, {place: value}))
        else:
            raw = with_value(raw, place, value)
            condition = f"this version of the chart does not change {path}{_set_by(setters)}"
            doubts.append(Doubt(condition, _GIVE_MANIFEST, {place: held}))
    if restated:
        doubts.append(Doubt("this version of the chart stops naming a default value", _GIVE_MANIFEST, restated))
    raw = _with_empty_maps(raw, manifest)
    for place in left_out(live, manifest):
        setters = managers_of(others, place)
        if managers_of(own, place):
            raw = with_value(raw, place, None)
        elif bears_on_pods(place) and (setters or not entries) and _may_be_in_chart(value_at(live, place), place):
            condition = f"the installed chart sets {format_path(place)}{_set_by(setters)}"
            doubts.append(Doubt(condition, _GIVE_MANIFEST, {place: None}))
    return Merged(raw, tuple(doubts))


def _set_by(managers: list[str]) -> str:
    return f" (last set by {' and '.join(managers)})" if managers else ""


def _may_be_in_chart(value: Any, place: Place) -> bool:
    return any(each[-1] not in _NEVER_IN_CHARTS for each, _ in leaves(value, place))


def _with_empty_maps(raw: Json, manifest: Json) -> Json:
    """A map with no fields has no leaf, and may still mean something, as `securityContext: {}` does."""
    for place in _maps(manifest, ()):
        if not isinstance(value_at(raw, place), dict):
            raw = with_value(raw, place, {})
    return raw


def _maps(value: Json, place: Place) -> Iterator[Place]:
    for key, child in value.items():
        if isinstance(child, dict):
            yield (*place, key)
            yield from _maps(child, (*place, key))
