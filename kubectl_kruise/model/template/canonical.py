"""A template as the manager has it after decoding and encoding it: the CRDs store anything, but it does not."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.times import parse_time
from kubectl_kruise.model.manager import KruiseVersion
from kubectl_kruise.model.quantity import canonical_quantity
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.template.paths import FieldPath, Misfit, format_path
from kubectl_kruise.model.template.schema import Field, fields_of
from kubectl_kruise.model.template.table import SHAPES

_TYPE_NAMES = {str: "a string", bool: "a boolean", int: "a number", float: "a number", list: "a list", dict: "a map"}


def canonical_template(template: object, version: KruiseVersion, path: str = "spec.template") -> Json:
    """A fresh copy without unknown and empty fields. Raises InvalidField where the manager would fail to decode."""
    return canonical(template, "Template", version, path)


def canonical(value: object, shape: str, version: KruiseVersion, path: str) -> Json:
    """Any shape of the table, with keys in the order in which the manager writes them."""
    try:
        return _object(value, shape, version)
    except Misfit as fault:
        inner = format_path(fault.path)
        place = f"{path}.{inner}" if path and inner else path or inner
        raise InvalidField(place, fault.problem, remedy=fault.remedy) from None


def dropped_fields(template: object, version: KruiseVersion) -> list[str]:
    """The paths, from the template, of the fields that this version does not know and so ignores."""
    return [format_path(path) for path in _unknown(template, "Template", version, ()) if path != ("$patch",)]


def _unknown(value: object, shape: str, version: KruiseVersion, path: FieldPath) -> Iterator[FieldPath]:
    if shape not in SHAPES or not isinstance(value, dict):
        return
    fields = fields_of(shape, version)
    for name, child in value.items():
        if name not in fields:
            if child is not None:
                yield (*path, name)
        elif isinstance(child, list):
            for index, item in enumerate(child):
                yield from _unknown(item, fields[name].kind, version, (*path, name, index))
        else:
            yield from _unknown(child, fields[name].kind, version, (*path, name))


def _object(value: object, shape: str, version: KruiseVersion) -> Json:
    if value is None:
        value = {}
    if not isinstance(value, dict):
        raise _wrong_type(value, "a map")
    written: Json = {}
    for name, field in fields_of(shape, version).items():
        given = value.get(name)
        if given is None and not field.always_written:
            continue
        try:
            result = _field(given, field, version)
        except Misfit as fault:
            fault.path = (name, *fault.path)
            raise
        if result or field.nullable or field.always_written:
            written[name] = result
    return written


def _field(given: Any, field: Field, version: KruiseVersion) -> Any:
    if given is None and (field.nullable or field.collection):
        return None
    if not field.collection:
        return _value(given, field.kind, version)
    if not isinstance(given, field.collection):
        raise _wrong_type(given, _TYPE_NAMES[field.collection])
    items: Any = given
    results: dict[str | int, Any] = {}
    for key in sorted(items) if field.collection is dict else range(len(items)):
        try:
            results[key] = _value(items[key], field.kind, version)
        except Misfit as fault:
            fault.path = (key, *fault.path)
            raise
    return results if field.collection is dict else list(results.values())


def _value(given: object, kind: str, version: KruiseVersion) -> Any:
    if kind in SHAPES:
        return _object(given, kind, version)
    zero, read = _SCALARS[kind]
    return zero if given is None else read(given)


def _wrong_type(value: object, wanted: str, remedy: str = "") -> Misfit:
    return Misfit(f"must be {wanted}, not {_TYPE_NAMES.get(type(value), 'this type')}", remedy)


def _string(value: object) -> str:
    if not isinstance(value, str):
        raise _wrong_type(value, "a string", "put it in quotes" if isinstance(value, int | float) else "")
    return value


def _boolean(value: object) -> bool:
    if not isinstance(value, bool):
        raise _wrong_type(value, "true or false", "remove the quotes" if value in ("true", "false") else "")
    return value


def _integer(value: object, bits: int = 32) -> int:
    if isinstance(value, bool) or not isinstance(value, int | float):
        quoted = isinstance(value, str) and value.isdigit()
        raise _wrong_type(value, "a whole number", "remove the quotes" if quoted else "")
    if not -(2 ** (bits - 1)) <= value < 2 ** (bits - 1) or value != int(value):
        raise Misfit(f"must be a whole number that fits in {bits} bits")
    return int(value)


def _quantity(value: object) -> str:
    try:
        return canonical_quantity(value)
    except ValueError as error:
        raise Misfit(str(error)) from None


def _time(value: object) -> str | None:
    instant = parse_time(value)
    if instant is not None:
        with suppress(OverflowError):
            moment = datetime(1970, 1, 1) + timedelta(seconds=math.floor(instant))
            return None if moment == datetime.min else f"{moment.isoformat()}Z"
    raise Misfit("must be a time, such as 2025-01-31T09:00:00Z")


# For each scalar type: what null or absence means, and how to read anything else.
_SCALARS: dict[str, tuple[object, Callable[[object], object]]] = {
    "string": ("", _string),
    "bool": (False, _boolean),
    "int": (0, _integer),
    "long": (0, lambda value: _integer(value, 64)),
    "port": (0, lambda value: value if isinstance(value, str) else _integer(value)),
    "quantity": ("0", _quantity),
    "time": (None, _time),
    "any": (None, lambda value: value),
}
