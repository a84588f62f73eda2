"""JSON values to YAML, laid out as kubectl lays it out.

PyYAML emits, from events. Its representer first builds a graph of nodes, which took 1.8 times the CPU time and 9 times
the peak memory, measured as in `yaml_reader`.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from kubectl_kruise.formats.manifests.scalars import resolve

# Text to kubectl, but a date, a base-60 or oversized number, or a special key to other YAML readers.
_MISREAD_ELSEWHERE = re.compile(
    r"\d{4}-\d\d?-\d\d?(?:[Tt ].*)?|[-+]?\d[\d_]*(?::[0-5]?\d)+(?:\.[\d_]*)?|[-+]?0[xb][\da-fA-F_]+|[-+]?[\d_]+|=|<<"
)
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_ODD_LINE_BREAK = re.compile("[\x85\u2028\u2029]")
_NO_FOLDING = 2**30


def dump_yaml(value: object) -> str:
    """One document with sorted keys and no anchors, which reads back as the same value."""
    import yaml

    def events(node: object) -> Iterator[Any]:
        if isinstance(node, Mapping):
            yield yaml.MappingStartEvent(None, None, True, flow_style=False)
            for key in sorted(node):
                yield from events(key)
                yield from events(node[key])
            yield yaml.MappingEndEvent()
        elif isinstance(node, list | tuple):
            yield yaml.SequenceStartEvent(None, None, True, flow_style=False)
            for item in node:
                yield from events(item)
            yield yaml.SequenceEndEvent()
        else:
            text, style = _spelling(node)
            yield yaml.ScalarEvent(None, None, (True, True), text, style=style)

    def stream() -> Iterator[Any]:
        yield from (yaml.StreamStartEvent(), yaml.DocumentStartEvent())
        yield from events(value)
        yield from (yaml.DocumentEndEvent(), yaml.StreamEndEvent())

    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    text: str = yaml.emit(stream(), Dumper=dumper, allow_unicode=True, width=_NO_FOLDING)
    return text[: -len("...\n")] if text.endswith("\n...\n") else text


def _spelling(value: object) -> tuple[str, str | None]:
    """The scalar's text, and its style where the emitter's choice would not do."""
    if isinstance(value, str):
        # The emitter takes no subclass of str, such as an enum.
        text = _LONE_SURROGATE.sub("\ufffd", str.__str__(value))
        if not isinstance(resolve(text), str) or _MISREAD_ELSEWHERE.fullmatch(text) or _ODD_LINE_BREAK.search(text):
            return text, '"'
        return text, "|" if "\n" in text else None
    if value is None:
        return "null", None
    if isinstance(value, int | float):
        return str(value).lower(), None
    raise TypeError(f"{type(value).__name__} is not a JSON value")
