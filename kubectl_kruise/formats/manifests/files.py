"""Files and standard input to API objects."""

import io
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.text import printable
from kubectl_kruise.formats.manifests import limits
from kubectl_kruise.formats.manifests.documents import load_documents
from kubectl_kruise.model.resources import Json

_CHUNK_BYTES = 1024**2
_EXPECTED = "give a manifest, or the output of kubectl get -o yaml"


def source_name(path: str) -> str:
    """What messages call the file."""
    return "standard input" if path == "-" else printable(path)


def read_documents(path: str) -> list[Any]:
    """The documents of a file, or of standard input for `-`, with lists left whole."""
    return load_documents(_read(path), source_name(path))


def read_objects(path: str) -> list[Json]:
    """The objects in a file, or in standard input for `-`, with lists replaced by their items."""
    return objects_in(read_documents(path), source_name(path))


def objects_in(documents: list[Any], source: str) -> list[Json]:
    """Flatten lists, and see that each object has an apiVersion, a kind and metadata."""
    return [
        found
        for number, document in enumerate(documents, 1)
        for found in _objects(document, f"{source}, document {number}" if len(documents) > 1 else source)
    ]


def _objects(value: object, place: str) -> Iterator[Json]:
    if not isinstance(value, dict):
        raise UserError(f"{place}: not a Kubernetes object", remedy=_EXPECTED)
    kind = value.get("kind")
    if isinstance(kind, str) and (kind == "List" or (kind.endswith("List") and "items" in value)):
        yield from _items(value, place)
        return
    if kind is None and "items" in value:
        # kubectl sorts keys, so the kind of a List comes after its items.
        raise UserError(f"{place}: has items but no kind, as if it was cut short", remedy="save the whole file again")
    for field in ("kind", "apiVersion"):
        if not isinstance(value.get(field), str) or not value[field]:
            problem = "must be a string" if value.get(field) else "is missing"
            raise UserError(f"{place}: {field} {problem}", remedy=_EXPECTED)
    if not isinstance(value.get("metadata"), dict):
        problem = "is missing" if value.get("metadata") is None else "must be a map"
        raise UserError(f"{place}: metadata {problem}", remedy="give the object a metadata.name")
    yield value


def _items(listing: Json, place: str) -> Iterator[Json]:
    items = listing.get("items")
    if not isinstance(items, list | None):
        raise UserError(f"{place}: items must be a list", remedy=_EXPECTED)
    # The server leaves the type out of the items of a PodList and its like.
    implied = {"apiVersion": listing.get("apiVersion"), "kind": listing["kind"].removesuffix("List")}
    for index, item in enumerate(items or ()):
        untyped = implied["kind"] and isinstance(item, dict) and "kind" not in item
        yield from _objects(implied | item if untyped else item, f"{place}, items[{index}]")


def _read(path: str) -> bytes:
    name = source_name(path)
    try:
        if path == "-":
            if sys.stdin is None:
                raise UserError("cannot read standard input: it is closed", remedy="name a file")
            return _read_within_limit(sys.stdin.buffer, name)
        with Path(path).open("rb") as stream:
            if os.fstat(stream.fileno()).st_size > limits.MAX_BYTES:
                raise limits.too_large().in_source(name)
            return _read_within_limit(stream, name)
    except (FileNotFoundError, ValueError) as error:
        remedy = "download it first" if "://" in path else "check the path"
        raise UserError(f"cannot read {name}: no such file", remedy=remedy) from error
    except IsADirectoryError as error:
        raise UserError(f"cannot read {name or '.'}: it is a folder", remedy="name a file in it") from error
    except OSError as error:
        cause = (error.strerror or "input/output error").lower()
        raise UserError(f"cannot read {name}: {cause}", remedy="check the path and its permissions") from error


def _read_within_limit(stream: BinaryIO, name: str) -> bytes:
    """A pipe does not tell its size, and may never end."""
    collected = io.BytesIO()
    while chunk := stream.read(_CHUNK_BYTES):
        collected.write(chunk)
        if collected.tell() > limits.MAX_BYTES:
            raise limits.too_large().in_source(name)
    return collected.getvalue()
