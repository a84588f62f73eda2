"""Bytes to documents: which encoding, and whether JSON or YAML."""

import codecs
import gc
import json
import re
from typing import Any

import orjson

from kubectl_kruise.common.decoding import decode_json
from kubectl_kruise.formats.manifests import limits
from kubectl_kruise.formats.manifests.limits import Malformed

# Joining files with `cat` leaves each one's mark at the start of a line.
_INNER_MARK = b"\n" + codecs.BOM_UTF8
_JSON_START = re.compile(rb'\s*(?:\[\s*)?\{\s*["}]')
_COMMENTED_JSON = re.compile(rb"/[/*].*\n\s*[{\[/]")
_SPACE = re.compile(r"[ \t\r\n]*")


def load_documents(data: bytes, source: str) -> list[Any]:
    """The documents that are not empty. Raises UserError, naming `source`, the line and the cause."""
    # A dump is millions of containers and no cycle: looking for cycles meanwhile doubles the time to decode it.
    collecting = gc.isenabled()
    gc.disable()
    try:
        if len(data) > limits.MAX_BYTES:
            raise limits.too_large()
        return [document for document in _parse(_as_utf8(data)) if document is not None]
    except Malformed as fault:
        raise fault.in_source(source) from None
    finally:
        if collecting:
            gc.enable()


def _as_utf8(data: bytes) -> bytes:
    if data.startswith((b"\x1f\x8b", b"PK\x03\x04")):
        raise Malformed("is compressed", remedy="unpack it first")
    encoding = json.detect_encoding(data)
    if encoding == "utf-8" and data.isascii():
        return data
    try:
        data = data.decode(encoding).encode()
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, errors="replace").count("\n") + 1
        raise Malformed(
            f"not valid {'-'.join(encoding.upper().split('-')[:2])} text", line, "save the file as UTF-8"
        ) from None
    return data.replace(_INNER_MARK, b"\n")


def _parse(data: bytes) -> list[Any]:
    if _COMMENTED_JSON.match(data):
        raise Malformed("not valid JSON: it starts with a comment", 1, "remove the comment")
    if not _JSON_START.match(data):
        return _load_yaml(data)
    try:
        documents = _load_json(data)
    except json.JSONDecodeError as error:
        if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
            raise Malformed("the JSON stops before its end", error.lineno, "save the whole file again") from None
        fault = Malformed(f"not valid JSON: {error.msg.removesuffix(' at').lower()}", error.lineno)
    else:
        limits.settle(documents)
        return documents
    # What is nearly JSON may still be YAML: it has comments, trailing commas or `---` between objects.
    try:
        return _load_yaml(data)
    except Malformed as yaml_fault:
        raise (yaml_fault if b"\n---" in data else fault) from None


def _load_yaml(data: bytes) -> list[Any]:
    from kubectl_kruise.formats.manifests.yaml_reader import load_yaml

    # kubectl ends the last line itself, which shows in a `|` block at the end of a file.
    return load_yaml(data if data.endswith(b"\n") else data + b"\n")


def _load_json(data: bytes) -> list[Any]:
    try:
        return [decode_json(data)]
    except orjson.JSONDecodeError:
        return _load_json_stream(data.decode())


def _load_json_stream(text: str) -> list[Any]:
    """Values one after another. Only the standard decoder can tell where each ends; it keeps nothing meanwhile."""
    scanner = json.JSONDecoder(object_pairs_hook=len, parse_int=len, parse_float=len)
    documents = []
    end = 0
    while (space := _SPACE.match(text, end)) and (start := space.end()) < len(text):
        try:
            _, end = scanner.raw_decode(text, start)
            documents.append(decode_json(text[start:end].encode()))
        except RecursionError:
            raise Malformed(limits.TOO_DEEP) from None
        except orjson.JSONDecodeError as error:
            line = text.count("\n", 0, start) + error.lineno
            raise Malformed(f"not valid JSON: {error.msg}", line) from None
    return documents
