"""Label selectors, from an object's `selector` field or from `-l`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from kubectl_kruise.common.errors import InvalidField, UserError
from kubectl_kruise.common.names import LABEL_KEY_RULE, LABEL_VALUE_RULE, is_label_key, is_label_value

_API_OPERATORS = {"In": "in", "NotIn": "notin", "Exists": "exists", "DoesNotExist": "!"}
_TYPE_NAMES: dict[type, str] = {dict: "a map", list: "a list", str: "a string"}
_INTEGER = re.compile(r"[-+]?[0-9]{1,19}")
_TERM = re.compile(r"(?:[^,(]|\([^)]*\)?)*")
_WORD = r"[^\s!=<>(),]"
_PRESENCE = re.compile(rf"(!?)\s*({_WORD}+)")
_COMPARISON = re.compile(rf"({_WORD}+)\s*(==|!=|=|<|>)\s*({_WORD}*)")
_MEMBERSHIP = re.compile(rf"({_WORD}+)\s+(in|notin)\s*\(([^()]*)\)")


class Requirement(NamedTuple):
    key: str
    operator: str  # =, !=, in, notin, exists, !, < or >
    values: tuple[str, ...] = ()

    def admits(self, value: str | None) -> bool:
        """Whether a label with this value, or none, meets the requirement."""
        if self.operator in ("=", "in"):
            return value in self.values
        if self.operator in ("!=", "notin"):
            return value not in self.values
        if self.operator in ("exists", "!"):
            return (value is None) == (self.operator == "!")
        if value is None or not _INTEGER.fullmatch(value):
            return False
        return int(value) < int(self.values[0]) if self.operator == "<" else int(value) > int(self.values[0])

    def __str__(self) -> str:
        if self.operator in ("in", "notin"):
            return f"{self.key} {self.operator} ({','.join(self.values)})"
        if self.operator in ("exists", "!"):
            return f"!{self.key}" if self.operator == "!" else self.key
        return f"{self.key}{self.operator}{self.values[0]}"


@dataclass(frozen=True, slots=True)
class Selector:
    """Requirements that must all hold. With none, it matches everything."""

    requirements: tuple[Requirement, ...] = ()

    @classmethod
    def from_json(cls, value: object, path: str) -> "Selector":
        """Read a LabelSelector. An absent one is empty; callers that need one check `is_empty`."""
        fields = _typed(value, dict, path)
        found = []
        for key, label in _typed(fields.get("matchLabels"), dict, f"{path}.matchLabels").items():
            values = (_typed(label, str, f"{path}.matchLabels[{key!r}]"),)
            found.append(_checked(Requirement(key, "=", values), f"{path}.matchLabels"))
        for index, item in enumerate(_typed(fields.get("matchExpressions"), list, f"{path}.matchExpressions")):
            found.append(_expression(item, f"{path}.matchExpressions[{index}]"))
        return cls._of(found)

    @classmethod
    def parse(cls, text: str) -> "Selector":
        """Read kubectl's `-l` syntax. Raises UserError."""
        if not text.strip():
            return cls()
        try:
            return cls._of([_checked(_parse_term(term), "") for term in _terms(text)])
        except InvalidField as error:
            raise UserError(
                f"invalid selector {text[:200]!r}: {error.problem}",
                remedy=error.remedy or "write it like app=web,tier!=db or 'env in (prod,staging)'",
            ) from error

    @classmethod
    def _of(cls, requirements: list[Requirement]) -> "Selector":
        return cls(tuple(sorted(requirements, key=lambda requirement: requirement.key)))

    @property
    def is_empty(self) -> bool:
        return not self.requirements

    @property
    def match_labels(self) -> dict[str, str]:
        return {key: values[0] for key, operator, values in self.requirements if operator == "="}

    def matches(self, labels: Mapping[str, str]) -> bool:
        for requirement in self.requirements:
            key, operator, values = requirement
            # Nearly every selector is plain equality, and this runs for each pod: spare it the call.
            if not (labels.get(key) in values if operator == "=" else requirement.admits(labels.get(key))):
                return False
        return True

    def __str__(self) -> str:
        return ",".join(map(str, self.requirements))


def _typed(value: object, kind: type, path: str) -> Any:
    if value is None:
        return kind()
    if not isinstance(value, kind):
        raise InvalidField(path, f"must be {_TYPE_NAMES[kind]}", remedy="put it in quotes" if kind is str else "")
    return value


def _expression(item: object, path: str) -> Requirement:
    fields = _typed(item, dict, path)
    name = _typed(fields.get("operator"), str, f"{path}.operator")
    if name not in _API_OPERATORS:
        raise InvalidField(f"{path}.operator", "must be In, NotIn, Exists or DoesNotExist")
    listed = _typed(fields.get("values"), list, f"{path}.values")
    values = sorted(_typed(value, str, f"{path}.values[{index}]") for index, value in enumerate(listed))
    if bool(values) != (name in ("In", "NotIn")):
        raise InvalidField(f"{path}.values", f"must {'be empty' if values else 'not be empty'} with operator {name}")
    key = _typed(fields.get("key"), str, f"{path}.key")
    return _checked(Requirement(key, _API_OPERATORS[name], tuple(values)), path)


def _checked(requirement: Requirement, path: str) -> Requirement:
    if not is_label_key(requirement.key):
        raise InvalidField(path, f"{requirement.key[:80]!r} is not a label key", remedy=f"use {LABEL_KEY_RULE}")
    for value in requirement.values:
        if not is_label_value(value):
            raise InvalidField(path, f"{value[:80]!r} is not a label value", remedy=f"use {LABEL_VALUE_RULE}")
    return requirement


def _terms(text: str) -> Iterator[str]:
    """Split at the commas outside parentheses."""
    position = 0
    while position <= len(text) and (match := _TERM.match(text, position)):
        yield match.group().strip()
        position = match.end() + 1


def _parse_term(term: str) -> Requirement:
    if match := _PRESENCE.fullmatch(term):
        return Requirement(match[2], match[1] or "exists")
    if match := _MEMBERSHIP.fullmatch(term):
        return Requirement(match[1], match[2], tuple(sorted({value.strip() for value in match[3].split(",")})))
    if match := _COMPARISON.fullmatch(term):
        key, operator, value = match.groups()
        if operator in ("<", ">") and not _INTEGER.fullmatch(value):
            raise InvalidField("", f"{operator} needs a whole number")
        return Requirement(key, operator.replace("==", "="), (value,))
    raise InvalidField("", f"cannot read {term[:80]!r}" if term else "nothing stands on one side of a comma")
