"""Copies an object by the rules of a dump."""

import base64
import re
from collections.abc import Sequence
from typing import Any

import orjson

from kubectl_kruise.formats.dump.clear_fields import CONTROLLER_FLAGS, NUMBER_VARIABLES
from kubectl_kruise.formats.dump.masks import Masks
from kubectl_kruise.formats.dump.messages import MessageFilter
from kubectl_kruise.formats.dump.rules import Rules
from kubectl_kruise.formats.manifests.limits import MAX_DEPTH
from kubectl_kruise.model.controller_events import names_in
from kubectl_kruise.model.event import Event
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.upstream import ControllerDeployment

_NUMBER = re.compile(r"[-+]?[\d.]+([eE][-+]?\d+|[numkMGTPE%]|[KMGTPE]i)?|true|false|\d{4}-\d\d-\d\dT[\d:.]+[-+Z][\d:]*")


class Masker:
    """Reads all the objects first, since a message in one may quote a name or a secret from another."""

    def __init__(self, objects: Sequence[Object], rules: Rules) -> None:
        self.objects = objects
        self._rules = rules
        self.masks = Masks()
        self._shown: set[str] = set()
        self._secrets: set[str] = set()
        self._messages: MessageFilter | None = None
        for each in objects:
            self.rewrite(each)
            # A deleted pod's name stands nowhere else.
            self._shown.update(names_in(each) if isinstance(each, Event) else ())
        self._messages = MessageFilter(self.masks, self._shown, self._secrets)

    def mask(self, text: str) -> str:
        return self.masks.of(text)

    def rewrite(self, item: Object) -> Json:
        rule = (
            "ControllerDeployment"
            if isinstance(item, ControllerDeployment)
            else self._rules.of_kind(item.resource.kind)
        )
        return self._object(item.raw, rule, 0)

    def _object(self, raw: Json, rule: str, depth: int) -> Json:
        copy: Json = self._value(raw, rule, depth)
        entries = copy["metadata"].get("managedFields") if isinstance(copy.get("metadata"), dict) else None
        for entry in entries if isinstance(entries, list) else ():
            if isinstance(entry, dict) and "fieldsV1" in entry:
                entry["fieldsV1"] = self._owned_fields(entry["fieldsV1"], rule, depth)
        return copy

    def _value(self, node: Any, rule: str, depth: int) -> Any:
        if isinstance(node, str):
            return self._text(node, rule, depth) if node else node
        if isinstance(node, dict):
            self._shown.update(node)
            if rule == "annotations":
                return {key: self._annotation(key, value, depth + 1) for key, value in node.items()}
            shape = "NumberEnv" if rule == "Env" and node.get("name") in NUMBER_VARIABLES else rule
            return {key: self._value(value, self._rules.of_field(shape, key), depth + 1) for key, value in node.items()}
        if isinstance(node, list):
            if rule == "flags":
                return [self._flag(word, before) for before, word in zip([None, *node], node, strict=False)]
            return [self._value(item, rule, depth + 1) for item in node]
        if node is None or isinstance(node, bool):
            return node
        if rule == "secret":
            self._secrets.add(str(node))
            # A number where a string belongs makes the workload invalid, and the dump must still show that.
            return self.masks.of_number(node)
        self._shown.add(str(node))
        return node

    def _text(self, text: str, rule: str, depth: int) -> str:
        if rule in ("clear", f"={text}") or (rule == "number" and _NUMBER.fullmatch(text)):
            self._shown.add(text)
            return text
        if rule == "message":
            return self._messages.filtered(text) if self._messages else text
        if rule == "patch":
            return self._patch(text, depth)
        if rule == "pinned" and " " in text:
            name, _, digest = text.partition(" ")
            return f"{name} {self._text(digest, 'secret', depth)}"
        self._secrets.add(text)
        return self.masks.of(text)

    def _flag(self, word: Any, before: Any) -> Any:
        """A flag keeps its dash, which tells it from the value of the flag before it."""
        if not isinstance(word, str):
            return self._value(word, "secret", 0)
        if not word.startswith("-"):
            is_read = isinstance(before, str) and before.startswith("-") and before.lstrip("-") in CONTROLLER_FLAGS
            return self._value(word, "clear" if is_read else "secret", 0)
        if word.lstrip("-").partition("=")[0] in CONTROLLER_FLAGS:
            return self._text(word, "clear", 0)
        return f"-{self._text(word, 'secret', 0)}"

    def _annotation(self, key: str, value: Any, depth: int) -> Any:
        rule = self._rules.annotations.get(key, "secret")
        if not (value and isinstance(value, str)):
            return self._value(value, "secret", depth)
        is_json = rule in self._rules.shapes or rule == "manifest"
        return self._json(value, rule, depth) if is_json else self._text(value, rule, depth)

    def _json(self, text: str, rule: str, depth: int) -> str:
        """What cannot be read becomes a mask, which cannot be read either."""
        try:
            document = orjson.loads(text)
        except orjson.JSONDecodeError:
            document = None
        if not isinstance(document, dict | list) or _is_deeper(document, MAX_DEPTH - depth):
            return text if text == "null" else self._text(text, "secret", depth)
        if rule == "manifest" and isinstance(document, dict):
            copy: object = self._object(document, self._rules.of_kind(str(document.get("kind"))), depth)
        else:
            copy = self._value(document, rule, depth)
        # The text itself may hold more than the document: of two equal keys, the first.
        return orjson.dumps(copy).decode() + text[len(text.rstrip()) :]

    def _patch(self, text: str, depth: int) -> str:
        try:
            decoded = base64.b64decode(text).decode()
        except ValueError:
            decoded = text
        return base64.b64encode(self._json(decoded, "Patch", depth).encode()).decode()

    def _owned_fields(self, fields: Any, rule: str, depth: int) -> Any:
        """managedFields name the item of a list by its values, which must be masked as they are in the list."""
        if not isinstance(fields, dict):
            return fields
        owned = {}
        for key, inner in fields.items():
            form, _, name = key.partition(":")
            if form in ("k", "v"):
                owned[f"{form}:{self._item_key(name, rule, depth)}"] = self._owned_fields(inner, rule, depth + 1)
            else:
                owned[key] = self._owned_fields(
                    inner, self._rules.of_field(rule, name) if form == "f" else rule, depth + 1
                )
        return owned

    def _item_key(self, text: str, rule: str, depth: int) -> str:
        try:
            item = orjson.loads(text)
        except orjson.JSONDecodeError:
            item = text
        if _is_deeper(item, MAX_DEPTH - depth):
            return self.masks.of(text)
        return orjson.dumps(self._value(item, rule, depth)).decode()


def _is_deeper(node: object, levels: int) -> bool:
    children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return levels < 0 or any(_is_deeper(child, levels - 1) for child in children)
