"""Where in an API object env values stand, and where copies of them can."""

import base64
import binascii
import re
from typing import Any

import orjson

from kubectl_kruise.model.manifests.limits import MAX_DEPTH

_CONTAINER_LISTS = ("containers", "initContainers", "ephemeralContainers")
_FREE_TEXT = ("command", "args", "httpGet", "volumeAttributes", "message", "note")
# Controllers read these, so a chance likeness to a value must not change them.
_STEERING_ANNOTATION = re.compile(r"([\w.-]+\.)?(kruise\.io|controller\.kubernetes\.io)/")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{14,}={0,2}")
_ARCHIVE_MARKS = (b"\x1f\x8b\x08", b"PK\x03\x04")


class Walk:
    """Copies an object, handing each string to one of the `on_` methods."""

    def on_value(self, name: str, value: Any) -> Any:
        """The value of a variable. It is never empty."""
        return value

    def on_text(self, text: str) -> str:
        """Free text, which may quote a value."""
        return text

    def is_copy(self, text: str) -> bool:
        return False

    def on_opaque(self, text: str) -> str:
        """Text to hide as a whole: a copy, or a compressed annotation, in which some tools keep the manifest."""
        return text

    def on_shown(self, text: str) -> None:
        """Anything else, which stays as it is."""

    def rewrite(self, node: Any, parent: str = "", *, is_text: bool = False, depth: int = 0) -> Any:
        if isinstance(node, str):
            if is_text:
                return self._text(node, depth)
            self.on_shown(node)
        elif isinstance(node, list):
            return [self.rewrite(item, parent, is_text=is_text, depth=depth + 1) for item in node]
        elif isinstance(node, dict):
            return {key: self._field(key, child, parent, is_text, depth + 1) for key, child in node.items()}
        return node

    def _field(self, key: str, child: Any, parent: str, is_text: bool, depth: int) -> Any:
        # `env` is also a favourite label, so elsewhere than in a container only a list counts.
        if key == "env" and (parent in _CONTAINER_LISTS or isinstance(child, list)):
            return [self._variable(each) for each in child] if isinstance(child, list) else self._values("", child)
        if parent == "annotations":
            is_free = not (isinstance(child, str) and _STEERING_ANNOTATION.match(key)) or child.startswith(("{", "["))
            return self.rewrite(child, is_text=is_free, depth=depth)
        is_free = is_text or (key in _FREE_TEXT and parent not in ("labels", "matchLabels", "nodeSelector"))
        return self.rewrite(child, key, is_text=is_free, depth=depth)

    def _variable(self, variable: Any) -> Any:
        """A CRD stores anything here, so whatever is not the name or a reference counts as the value."""
        if not isinstance(variable, dict):
            return self._values("", variable)
        name = variable["name"] if isinstance(variable.get("name"), str) else ""
        return {
            key: self.rewrite(child) if key in ("name", "valueFrom") else self._values(name, child)
            for key, child in variable.items()
        }

    def _values(self, name: str, node: Any) -> Any:
        if isinstance(node, dict):
            return {key: self._values(key, child) for key, child in node.items()}
        if isinstance(node, list):
            return [self._values(name, item) for item in node]
        # An empty value counts as none: the manager leaves it out of a revision.
        return node if node in (None, "") or isinstance(node, bool) else self.on_value(name, node)

    def _text(self, text: str, depth: int) -> str:
        decoded = _from_base64(text)
        if self.is_copy(text) or decoded.startswith(_ARCHIVE_MARKS):
            return self.on_opaque(text)
        if (inner := self._json(text, depth)) is not None:
            return inner
        plain = decoded.decode(errors="replace")
        if (inner := self._json(plain, depth)) is not None:
            inner = self.on_opaque(plain) if self.is_copy(plain) else inner
            return text if inner == plain else base64.b64encode(inner.encode()).decode()
        return self.on_text(text)

    def _json(self, text: str, depth: int) -> str | None:
        """None for text that is not a JSON map or list."""
        if not text.lstrip().startswith(("{", "[")):
            return None
        try:
            document = orjson.loads(text)
        except orjson.JSONDecodeError:
            return None
        if _is_deeper(document, MAX_DEPTH - depth):
            return self.on_opaque(text)
        # The copy of a manifest is treated as its object is, so that the two can still be compared.
        is_manifest = isinstance(document, dict) and "kind" in document and "metadata" in document
        rewritten = self.rewrite(document, is_text=not is_manifest, depth=depth + 1)
        return text if rewritten == document else orjson.dumps(rewritten).decode() + text[len(text.rstrip()) :]


def _from_base64(text: str) -> bytes:
    try:
        return base64.b64decode(text + "==") if _BASE64.fullmatch(text) else b""
    except binascii.Error:
        return b""


def _is_deeper(node: object, levels: int) -> bool:
    children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return levels < 0 or any(_is_deeper(child, levels - 1) for child in children)
