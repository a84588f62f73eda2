"""YAML to JSON values.

PyYAML parses, and values are built straight from its events. Its own loader first builds a graph of nodes, before any
limit on depth or aliases can be checked. For a list of 500 pods (1 MB), `CSafeLoader` took 2.4 times the CPU time and
12 times the peak memory, by `process_time` and `tracemalloc`.
"""

import base64
import math
import re
from dataclasses import dataclass
from typing import Any

import yaml

from kubectl_kruise.formats.manifests import limits
from kubectl_kruise.formats.manifests.limits import Malformed
from kubectl_kruise.formats.manifests.scalars import Scalar, resolve

_STANDARD_TAG = "tag:yaml.org,2002:"
_TAGGED_TYPES = {"int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),)}
_NO_KEY = object()
_MERGE = object()
# What a value costs beyond its text, when we weigh what aliases add.
_VALUE_WEIGHT = 8
_MAX_REMEMBERED = 100_000
# Without libyaml, PyYAML quotes what it found.
_QUOTED_INPUT = re.compile(r",? but (?:found|got) .*|(?<=character) ['\"].*['\"]|(?<=handle) ['\"].*|'utf-8' codec.*")
# The parser describes these obscurely. They are looked for on the line of its error and the one before.
_COMMON_SLIPS = (
    (rb"(?:^|\n) *\t.*\Z", "indented with a tab", "indent with spaces"),
    (rb"(?:^|\n)```.*\Z", "a Markdown fence", "remove the lines that start with ```"),
    (rb"(?:^|[\n:-]) *\xc2\xa0", "a no-break space, on this line or the one before", "type a plain space"),
)


@dataclass(slots=True)
class _Open:
    """A map or list whose end has not come yet."""

    value: Any
    anchor: str | None = None
    weight_before: int = 0
    key: Any = _NO_KEY


def load_yaml(data: bytes) -> list[Any]:
    """Every document in UTF-8 `data`, with None for an empty one. Raises Malformed."""
    try:
        return _Builder(len(data)).build(getattr(yaml, "CBaseLoader", yaml.BaseLoader)(data))
    except yaml.MarkedYAMLError as error:
        raise _syntax_fault(error, data) from None
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise Malformed("holds a control character, which YAML does not allow", line) from None
    except (ValueError, OverflowError):
        raise Malformed("not valid YAML: an escape names no character") from None


def _syntax_fault(error: yaml.MarkedYAMLError, data: bytes) -> Malformed:
    line = error.problem_mark.line + 1 if error.problem_mark else None
    # Newer libyaml has a limit of its own, which its look-ahead can reach before we reach ours.
    if "nesting depth" in (error.problem or ""):
        return Malformed(limits.TOO_DEEP, line)
    cause = _QUOTED_INPUT.sub("", error.problem or "") or "an escape names no character"
    if error.context and error.context_mark and error.context_mark.line + 1 != line:
        cause += f" ({error.context} that starts on line {error.context_mark.line + 1})"
    if line:
        nearby = b"\n".join(data.split(b"\n", line)[max(line - 2, 0) : line])
        for pattern, slip, remedy in _COMMON_SLIPS:
            if re.search(pattern, nearby):
                return Malformed(f"not valid YAML: {slip}", line, remedy)
    return Malformed(f"not valid YAML: {cause}", line)


class _Builder:
    def __init__(self, size: int) -> None:
        self._documents: list[Any] = []
        self._open = [_Open(self._documents)]
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._weight = 0
        self._alias_weight = 0
        self._alias_limit = min(limits.ALIAS_ALLOWANCE + limits.ALIAS_FACTOR * size, limits.MAX_BYTES)
        # Pods repeat most of their words: remembering them spares the work, and they share one string.
        self._plain: dict[str, Scalar] = {}

    def build(self, parser: Any) -> list[Any]:
        handlers: dict[type, Any] = {
            yaml.ScalarEvent: self._scalar,
            yaml.MappingStartEvent: self._start,
            yaml.SequenceStartEvent: self._start,
            yaml.MappingEndEvent: self._end,
            yaml.SequenceEndEvent: self._end,
            yaml.AliasEvent: self._alias,
            yaml.DocumentStartEvent: lambda _: self._anchors.clear(),
        }
        for event in iter(parser.get_event, None):
            if handler := handlers.get(type(event)):
                try:
                    handler(event)
                except Malformed as fault:
                    fault.line = event.start_mark.line + 1
                    raise
        if not self._alias_weight:
            return self._documents
        limits.settle(self._documents)
        return [_unshared(document) for document in self._documents]

    def _scalar(self, event: Any) -> None:
        text = value = event.value
        if event.tag:
            value = _tagged(text, event.tag)
        elif not event.style:
            value = self._plain.get(text, _NO_KEY)
            if value is _NO_KEY:
                if text == "<<" and self._open[-1].key is _NO_KEY and type(self._open[-1].value) is dict:
                    self._open[-1].key = _MERGE
                    return
                value = self._remember(text)
        self._weight += len(text) + _VALUE_WEIGHT
        if event.anchor:
            self._anchors[event.anchor] = (value, len(text) + _VALUE_WEIGHT)
        self._add(value)

    def _remember(self, text: str) -> Scalar:
        if len(self._plain) >= _MAX_REMEMBERED:
            self._plain.clear()
        value = _finite(resolve(text))
        if text != "<<":
            self._plain[text] = value
        return value

    def _start(self, event: Any) -> None:
        if len(self._open) > limits.MAX_DEPTH:
            raise Malformed(limits.TOO_DEEP)
        self._anchors.pop(event.anchor, None)
        self._open.append(_Open({} if type(event) is yaml.MappingStartEvent else [], event.anchor, self._weight))
        self._weight += _VALUE_WEIGHT

    def _end(self, _event: Any) -> None:
        closed = self._open.pop()
        if closed.anchor:
            self._anchors[closed.anchor] = (closed.value, self._weight - closed.weight_before)
        self._add(closed.value)

    def _alias(self, event: Any) -> None:
        if event.anchor not in self._anchors:
            if any(parent.anchor == event.anchor for parent in self._open):
                raise Malformed("an alias refers to the value that contains it")
            raise Malformed("an alias has no anchor before it", remedy="put text that starts with * in quotes")
        value, weight = self._anchors[event.anchor]
        self._weight += weight
        self._alias_weight += weight
        if self._alias_weight > self._alias_limit:
            raise Malformed(
                f"aliases expand to more than {limits.ALIAS_FACTOR} times the size of the file",
                remedy="write the repeated values out",
            )
        self._add(value)

    def _add(self, value: Any) -> None:
        parent = self._open[-1]
        if type(parent.value) is list:
            parent.value.append(value)
        elif parent.key is _NO_KEY:
            parent.key = value if type(value) is str else _key_text(value)
        else:
            if parent.key is _MERGE:
                _merge(parent.value, value)
            else:
                parent.value[parent.key] = value
            parent.key = _NO_KEY


def _finite(value: Scalar) -> Scalar:
    if isinstance(value, float) and not math.isfinite(value):
        raise Malformed("infinity and NaN cannot be sent to the API", remedy="put the value in quotes if it is text")
    return value


def _tagged(text: str, tag: str) -> Scalar:
    name = tag.removeprefix(_STANDARD_TAG)
    if name == "binary":
        try:
            return base64.b64decode("".join(text.split()), validate=True).decode(errors="replace")
        except ValueError:
            raise Malformed("a !!binary value is not base64") from None
    if name not in _TAGGED_TYPES:
        return text
    value = _finite(resolve(text))
    if type(value) not in _TAGGED_TYPES[name]:
        raise Malformed(f"a value does not fit its !!{name} tag")
    return value


def _key_text(key: object) -> str:
    if isinstance(key, dict):
        raise Malformed("a map is used as a key", remedy="if this is a {{ template }}, render it first")
    if key is None or isinstance(key, list):
        raise Malformed("a key is null or a list", remedy="put the key in quotes")
    return str(key).lower()


def _merge(target: dict[str, Any], merged: object) -> None:
    """As in kubectl, `<<` overrides the keys above it, and the first of several maps wins."""
    for source in reversed(merged) if isinstance(merged, list) else [merged]:
        if not isinstance(source, dict):
            raise Malformed("<< needs a map or a list of maps")
        target.update(source)


def _unshared(value: Any) -> Any:
    """A copy in which changing one use of an anchor leaves the others alone."""
    if isinstance(value, dict):
        return {key: _unshared(child) for key, child in value.items()}
    return [_unshared(child) for child in value] if isinstance(value, list) else value
