"""Patches, applied and computed without a server. Nothing is mutated: results share what did not change."""

from collections.abc import Mapping
from typing import Any

Json = dict[str, Any]

# The lists of a pod that we patch, by the field that identifies an item; None for a set of strings.
_POD_LISTS: Mapping[tuple[str, ...], str | None] = {
    ("metadata", "finalizers"): None,
    ("metadata", "ownerReferences"): "uid",
    ("spec", "containers"): "name",
    ("spec", "containers", "env"): "name",
    ("spec", "initContainers"): "name",
    ("spec", "initContainers", "env"): "name",
    ("status", "conditions"): "type",
}
_DELETE_FROM_SET = "$deleteFromPrimitiveList/"


def patched(target: Any, patch: Any) -> Any:
    """Apply a JSON merge patch (RFC 7386): maps merge, null deletes, and anything else replaces."""
    if not isinstance(patch, dict):
        return patch
    result = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = patched(result.get(key), value)
    return result


def strategically_patched(target: Json, patch: Json) -> Json:
    """Apply a strategic merge patch to a pod.

    `$patch: delete` in an item and `$deleteFromPrimitiveList/` are obeyed. Items keep their places and new ones go
    last, where the server may order them otherwise.
    """
    return _patch_map(target, patch, ())


def _patch_map(target: object, patch: Json, path: tuple[str, ...]) -> Json:
    result = dict(target) if isinstance(target, dict) and patch.get("$patch") != "replace" else {}
    for key, value in patch.items():
        if key.startswith(_DELETE_FROM_SET):
            field = key.removeprefix(_DELETE_FROM_SET)
            result[field] = [item for item in result.get(field) or () if item not in value]
        elif key.startswith("$"):
            continue
        elif value is None:
            result.pop(key, None)
        elif isinstance(value, dict):
            result[key] = _patch_map(result.get(key), value, (*path, key))
        elif isinstance(value, list) and (*path, key) in _POD_LISTS:
            result[key] = _patch_list(result.get(key) or [], value, (*path, key))
        else:
            result[key] = value
    return result


def _patch_list(target: list[Any], patch: list[Any], path: tuple[str, ...]) -> list[Any]:
    key = _POD_LISTS[path]
    if key is None:
        return list(dict.fromkeys([*target, *patch]))
    result = list(target)
    for change in patch:
        index = next((index for index, item in enumerate(result) if item.get(key) == change[key]), None)
        if change.get("$patch") == "delete":
            result = [item for item in result if item.get(key) != change[key]]
        elif index is None:
            result.append(_patch_map(None, change, path))
        else:
            result[index] = _patch_map(result[index], change, path)
    return result


def merge_diff(old: Json, new: Json) -> Json:
    """The narrowest merge patch from `old` to `new`. A null counts as absent, since no merge patch can set one."""
    patch: Json = {key: None for key, value in old.items() if value is not None and new.get(key) is None}
    for key, value in new.items():
        before = old.get(key)
        if isinstance(value, dict) and isinstance(before, dict):
            if inner := merge_diff(before, value):
                patch[key] = inner
        elif value is not None and not _same(before, value):
            patch[key] = value
    return patch


def _same(one: object, other: object) -> bool:
    """Equality as JSON, where true is not 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(value, other[key]) for key, value in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return one == other and isinstance(one, bool) == isinstance(other, bool)


def three_way_merge(last_applied: Json | None, manifest: Json, live: Json) -> Json:
    """The custom resource after a client-side `kubectl apply`, before any defaulting.

    The manifest's fields win, those that it has dropped since `last_applied` go, and the rest stay. Lists are
    replaced whole. The last-applied annotation is left to the caller.
    """
    result: Json = patched(_without_dropped(live, last_applied or {}, manifest), manifest)
    return result


def _without_dropped(live: Json, last_applied: Json, manifest: Json) -> Json:
    kept = dict(live)
    for key, before in last_applied.items():
        if key not in manifest:
            kept.pop(key, None)
        elif all(isinstance(value, dict) for value in (live.get(key), before, manifest[key])):
            kept[key] = _without_dropped(live[key], before, manifest[key])
    return kept
