"""Compares a manifest, whose values are in clear, with a workload from a dump, whose values may be masks."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.hashes import revision_hash
from kubectl_kruise.formats.dump.masks import is_masked
from kubectl_kruise.model.manager import KruiseVersion
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import short_hash
from kubectl_kruise.model.template import FieldPath
from kubectl_kruise.model.template.paths import value_in
from kubectl_kruise.model.workload import Workload


class Compared(NamedTuple):
    # With the live mask wherever one hides the value to compare with.
    spec: Json
    # The places in the spec's pod template whose value may have changed behind its mask.
    unproven: list[FieldPath]


def masked_paths(value: object, path: FieldPath = ()) -> list[FieldPath]:
    if isinstance(value, dict | list):
        children = value.items() if isinstance(value, dict) else enumerate(value)
        return [found for step, child in children for found in masked_paths(child, (*path, step))]
    return [path] if is_masked(value) else []


def with_masks_of(live: Workload, spec: Json, version: KruiseVersion) -> Compared:
    hidden = list(_hidden(live.spec, spec, ()))
    masked = _replaced(spec, {path: mask for path, mask, _ in hidden}, ())
    in_template = [(path, mask, value) for path, mask, value in hidden if path[0] == "template"]
    values = {mask: value for _, mask, value in in_template}
    # Equal masks stand for equal values.
    is_consistent = all(values[mask] == value for _, mask, value in in_template)
    is_proven = bool(values) and is_consistent and _names_its_revision(live, values, version)
    return Compared(masked, [] if is_proven else [path for path, _, _ in in_template])


def _hidden(live: Any, edited: Any, path: FieldPath) -> Iterator[tuple[FieldPath, str, str]]:
    """Each place in `edited` that has a mask in `live`, with that mask and the new value."""
    if is_masked(live) and edited and isinstance(edited, str) and not is_masked(edited):
        yield path, live, edited
    elif isinstance(live, dict) and isinstance(edited, dict):
        if is_masked(live.get("name")) or live.get("name") == edited.get("name"):
            for key, value in edited.items():
                yield from _hidden(live.get(key), value, (*path, key))
    elif isinstance(live, list) and isinstance(edited, list):
        for index, (old, new) in enumerate(zip(live, edited, strict=False)):
            yield from _hidden(old, new, (*path, index))


def _replaced(node: Any, replacements: dict[FieldPath, str], path: FieldPath) -> Any:
    if isinstance(node, dict):
        return {key: _replaced(child, replacements, (*path, key)) for key, child in node.items()}
    if isinstance(node, list):
        return [_replaced(child, replacements, (*path, index)) for index, child in enumerate(node)]
    return replacements.get(path, node)


def _names_its_revision(live: Workload, values: dict[str, str], version: KruiseVersion) -> bool:
    """Whether the live template, with these values for its masks, has the hash that its controller found for it."""
    filled = {path: values.get(mask, mask) for path in masked_paths(live.spec) if (mask := value_in(live.spec, path))}
    with suppress(InvalidField):
        data = type(live)(live.raw | {"spec": _replaced(live.spec, filled, ())}).revision_data(version)
        hashes = {revision_hash(data, count) for count in (0, live.collision_count)}
        return live.is_observed and short_hash(live.stated_update_revision) in hashes
    return False
