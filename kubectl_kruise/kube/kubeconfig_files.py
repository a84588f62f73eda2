"""Reads kubeconfig files and merges them as kubectl does. Errors name fields, never their values."""

import base64
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.model.errors import UserError
from kubectl_kruise.model.manifests import load_documents
from kubectl_kruise.model.resources import Json

T = TypeVar("T")
_TYPE_NAMES = {str: "text", bool: "true or false", list: "a list", dict: "a mapping"}
_LARGEST_FILE = 64 << 20


@dataclass(frozen=True)
class Entry:
    """A mapping in a kubeconfig, with typed access. It remembers its file, since paths are relative to that."""

    fields: Json = field(default_factory=dict, repr=False)
    label: str = ""
    file: Path = Path()

    def text(self, key: str) -> str:
        value = self._typed(key, str)
        if "\0" in value:
            raise self.invalid(key, "must not hold a NUL character")
        return value

    def flag(self, key: str) -> bool:
        return self._typed(key, bool)

    def texts(self, key: str) -> tuple[str, ...]:
        values = self._typed(key, list)
        if not all(isinstance(value, str) and "\0" not in value for value in values):
            raise self.invalid(key, "must be a list of text")
        return tuple(values)

    def path(self, key: str) -> str:
        value = self.text(key)
        return os.path.normpath(self.file.parent / value) if value else ""

    def data(self, key: str) -> bytes:
        try:
            return base64.b64decode(re.sub("[\r\n]", "", self.text(key)), validate=True)
        except ValueError:
            raise self.invalid(key, "is not base64") from None

    def child(self, key: str) -> "Entry":
        return Entry(self._typed(key, dict), f"{self.label}{key}.", self.file)

    def children(self, key: str) -> "list[Entry]":
        values = self._typed(key, list)
        if not all(value is None or isinstance(value, dict) for value in values):
            raise self.invalid(key, "must be a list of mappings")
        return [Entry(value or {}, f"{self.label}{key}[{index}].", self.file) for index, value in enumerate(values)]

    def invalid(self, key: str, problem: str) -> KubeError:
        return KubeError(f"kubeconfig {self.file}: {self.label}{key} {problem}", remedy="correct that file")

    def _typed(self, key: str, kind: type[T]) -> T:
        value = self.fields.get(key)
        if value is None:
            return kind()
        if not isinstance(value, kind):
            raise self.invalid(key, f"must be {_TYPE_NAMES[kind]}")
        return value


@dataclass
class Kubeconfig:
    current_context: str = ""
    clusters: dict[str, Entry] = field(default_factory=dict)
    users: dict[str, Entry] = field(default_factory=dict)
    contexts: dict[str, Entry] = field(default_factory=dict)


def search_path(explicit: str = "") -> list[Path]:
    if explicit:
        return [Path(explicit)]
    if listed := os.environ.get("KUBECONFIG"):
        return [Path(entry) for entry in listed.split(os.pathsep) if entry]
    # Unlike Path.home(), this does not raise for a user without a home, as in many containers.
    return [Path(os.path.expanduser("~"), ".kube", "config")]  # noqa: PTH111


def load_kubeconfig(explicit: str = "") -> Kubeconfig:
    """The first file to set the current context wins, and the first to define a name supplies that whole entry."""
    merged = Kubeconfig()
    for path in search_path(explicit):
        if not explicit and not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on some errors)
            continue
        top = Entry(_parse(read_file(str(path), "kubeconfig"), path), file=path.absolute())
        if top.text("kind") not in ("", "Config"):
            raise top.invalid("kind", "must be Config")
        merged.current_context = merged.current_context or top.text("current-context")
        merged.clusters = _named(top, "cluster") | merged.clusters
        merged.users = _named(top, "user") | merged.users
        merged.contexts = _named(top, "context") | merged.contexts
    return merged


def read_file(path: str, purpose: str) -> bytes:
    try:
        with Path(path).open("rb") as file:
            content = file.read(_LARGEST_FILE + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "not a valid path"
        # A key pasted where its path belongs must not be echoed.
        shown = "(the value is not a path)" if "\n" in path or "-----" in path or len(path) > 300 else path
        raise KubeError(f"cannot read {purpose} {shown}: {cause}", remedy="check the path and its rights") from None
    if len(content) > _LARGEST_FILE:
        raise KubeError(f"cannot read {purpose} {path}: it is too large", remedy="check the path")
    return content


def _parse(content: bytes, path: Path) -> Json:
    try:
        documents = load_documents(content, "kubeconfig")
    except UserError as error:
        # The parser's own words may quote a token, so only the position is passed on.
        line = re.search(r"\bline (\d+)", str(error))
        where = f" (line {line[1]})" if line else ""
        raise KubeError(f"kubeconfig {path} is not valid YAML{where}", remedy="correct that file") from None
    first = documents[0] if documents else None
    if first is not None and not isinstance(first, dict):
        raise KubeError(f"{path} is not a kubeconfig", remedy="check --kubeconfig and KUBECONFIG")
    return first or {}


def _named(top: Entry, kind: str) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for item in top.children(f"{kind}s"):
        name = item.text("name")
        if name in entries:
            raise top.invalid(f"{kind}s", f'has two entries named "{name}"')
        entries[name] = item.child(kind)
    return entries
