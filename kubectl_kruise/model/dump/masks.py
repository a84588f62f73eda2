"""Replaces env values, and their copies in free text, with masks.

A mask is a keyed hash under a key that lives only as long as its Masker: equal values get equal masks, and nobody
can try a guess against one.
"""

import base64
import hmac
import re
import secrets
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

import orjson

from kubectl_kruise.model.dump.env_places import Walk
from kubectl_kruise.model.go_json import go_json
from kubectl_kruise.model.resources import Json

_MASK = re.compile(r"masked-[0-9a-f]{24}")
# How YAML, JSON and Go's own printing spell the value of a variable.
_SPELT_VALUE = re.compile(
    r"""(?P<complaint>(?:invalid|unsupported|duplicate)\ )? \bvalue\\?"?:\ ?
        (?: "(?P<double>(?:[^"\\]|\\.)*)" | \\"(?P<escaped>.*?)\\" | '(?P<single>[^']*)'
          | (?P<block>[|>][-+]?\n(?P<indent>\ +).*(?:\n(?:(?P=indent).*)?)*)
          | (?<=\ )(?P<line>[^\s,}][^\n]*) | (?P<word>[^\s,}]+) )""",
    re.IGNORECASE | re.VERBOSE,
)
_MENTIONS_ENV = re.compile(r"\benv(var)?\b", re.IGNORECASE)
_PREFIX_LENGTH = 3


def is_masked(value: object) -> bool:
    """Whether the value is a mask, or text with a mask in it."""
    return isinstance(value, str) and _MASK.search(value) is not None


def holds_masks(value: object) -> bool:
    return is_masked(orjson.dumps(value).decode())


class Masker(Walk):
    """Learns the values in all the objects first, since a copy may be in another object than its variable."""

    def __init__(self, objects: Iterable[Json], other_secrets: Iterable[str] = ()) -> None:
        self._key = secrets.token_bytes(32)
        survey = _Survey()
        for each in objects:
            survey.rewrite(each)
        self._secrets = {value for _, value in survey.variables}
        copies = {secret: self.mask(secret) for secret in other_secrets if len(secret) >= _PREFIX_LENGTH}
        for value in sorted(self._secrets):
            copies.update(dict.fromkeys(_spellings(value), self.mask(value)))
        # Hiding in one place what a name or an image shows anyway would only tell the reader what that mask means.
        finder = _Finder(copies)
        shown = {found for text in survey.shown for _, found in finder.find(text)}
        self._copies = {copy: mask for copy, mask in copies.items() if copy not in shown}
        self._copies |= {f"{name}={value}": f"{name}={self.mask(value)}" for name, value in survey.variables if name}
        self._whole_copies = {value for value in self._secrets - survey.shown - shown if _may_be_secret(value)}
        self._finder = _Finder(self._copies)
        self._known: dict[str, str] = {}

    def mask(self, value: str) -> str:
        return f"masked-{hmac.digest(self._key, value.encode(), 'sha256')[:12].hex()}"

    def mask_number(self, number: object) -> int:
        return int(self.mask(str(number))[-7:], 16)

    def on_value(self, name: str, value: Any) -> Any:
        # A number where a string belongs makes the workload invalid, and the dump must still show that.
        return self.mask(value) if isinstance(value, str) else self.mask_number(value)

    def is_copy(self, text: str) -> bool:
        return text in self._whole_copies

    def on_opaque(self, text: str) -> str:
        return self.mask(text)

    def on_text(self, text: str) -> str:
        if text not in self._known:
            self._known[text] = self._without_spelt_values(self._without_copies(text))
        return self._known[text]

    def _without_copies(self, text: str) -> str:
        parts, end = [], 0
        for start, found in self._finder.find(text):
            if start + len(found) > end:
                parts += [text[end:start], self._copies[found]]
                end = start + len(found)
        return "".join([*parts, text[end:]])

    def _without_spelt_values(self, text: str) -> str:
        """Catches short values, and earlier ones that no object has any longer."""
        is_about_env = bool(_MENTIONS_ENV.search(text))

        def replaced(match: re.Match[str]) -> str:
            group = match.lastgroup or 0
            value = match[group]
            is_value = value in self._secrets or (is_about_env and not match["complaint"])
            if not (value and is_value) or _MASK.fullmatch(value):
                return match[0]
            return text[match.start() : match.start(group)] + self.mask(value) + text[match.end(group) : match.end()]

        return _SPELT_VALUE.sub(replaced, text)


class _Survey(Walk):
    def __init__(self) -> None:
        self.variables: set[tuple[str, str]] = set()
        self.shown: set[str] = set()

    def on_value(self, name: str, value: Any) -> Any:
        self.variables.add((name, str(value)))
        return value

    def on_shown(self, text: str) -> None:
        self.shown.add(text)


class _Finder:
    """Finds any of many strings in time that does not grow with their number, unlike a regular expression."""

    def __init__(self, wanted: Iterable[str]) -> None:
        self._wanted = set(wanted)
        lengths: dict[str, set[int]] = {}
        for each in self._wanted:
            lengths.setdefault(each[:_PREFIX_LENGTH], set()).add(len(each))
        self._lengths = {prefix: sorted(found, reverse=True) for prefix, found in lengths.items()}

    def find(self, text: str) -> Iterator[tuple[int, str]]:
        """Every occurrence, from the left, and the longest first."""
        if not self._wanted:
            return
        for start in range(len(text)):
            for length in self._lengths.get(text[start : start + _PREFIX_LENGTH], ()):
                if (candidate := text[start : start + length]) in self._wanted:
                    yield start, candidate


def _spellings(value: str) -> set[str]:
    """How a copy may look. None for a value such as `8080` or `error`, which text holds by chance."""
    if len(value) < (8 if value.isalpha() else 6):
        return set()
    escaped = (orjson.dumps(value).decode()[1:-1], go_json(value).decode()[1:-1])
    trimmed = [value.strip()] if len(value.strip()) >= 8 else []
    return {value, *trimmed, *escaped, quote(value, safe=""), base64.b64encode(value.encode()).decode()}


def _may_be_secret(value: str) -> bool:
    return len(value) >= 4 and value.lower() not in ("true", "false")
