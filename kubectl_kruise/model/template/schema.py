"""The table of fields, read for one version and one shape at a time, so that a command pays only for what it meets."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from kubectl_kruise.model.manager import KruiseVersion
from kubectl_kruise.model.template.table import SHAPES

_ENTRY = re.compile(r"(\w+)(?::([\[{]?)(\w+)[\]}]?)?(\??)(!?)(?:([<>])=(\d+)\.(\d+))?")
_COLLECTIONS: dict[str, type | None] = {"[": list, "{": dict, "": None}


class Field(NamedTuple):
    kind: str  # a shape or a scalar type; of the items, in a collection
    collection: type | None
    nullable: bool
    always_written: bool


@cache
def fields_of(shape: str, version: KruiseVersion) -> Mapping[str, Field]:
    fields: dict[str, Field] = {}
    for entry in SHAPES[shape].split():
        if entry.startswith("+"):
            fields.update(fields_of(entry[1:], version))
            continue
        match = _ENTRY.fullmatch(entry)
        assert match, entry
        name, bracket, kind, nullable, always, bound, major, minor = match.groups("")
        edge = (int(major), int(minor)) if bound else version
        if edge <= version if bound == ">" else version <= edge:
            kept_when_given = not bracket and not always and (kind in SHAPES or kind == "quantity")
            fields[name] = Field(
                kind or "string", _COLLECTIONS[bracket], bool(nullable) or kept_when_given, bool(always)
            )
    return fields
