"""Reads, merges and edits kubeconfig files as kubectl does. Errors name fields, never their values."""

import base64
import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.formats.manifests import dump_yaml, load_documents
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.model.resources import Json

T = TypeVar("T")
_TYPE_NAMES = {str: "text", bool: "true or false", list: "a list", dict: "a mapping"}
_LARGEST_FILE = 64 << 20
_LOCK_PATIENCE = 10


@dataclass(frozen=True)
class KubeconfigEntry:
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

    def child(self, key: str) -> "KubeconfigEntry":
        return KubeconfigEntry(self._typed(key, dict), f"{self.label}{key}.", self.file)

    def children(self, key: str) -> "list[KubeconfigEntry]":
        values = self._typed(key, list)
        if not all(value is None or isinstance(value, dict) for value in values):
            raise self.invalid(key, "must be a list of mappings")
        return [
            KubeconfigEntry(value or {}, f"{self.label}{key}[{index}].", self.file)
            for index, value in enumerate(values)
        ]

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
    clusters: dict[str, KubeconfigEntry] = field(default_factory=dict)
    users: dict[str, KubeconfigEntry] = field(default_factory=dict)
    contexts: dict[str, KubeconfigEntry] = field(default_factory=dict)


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
        top = KubeconfigEntry(_parse(read_file(str(path), "kubeconfig"), path), file=path.absolute())
        if top.text("kind") not in ("", "Config"):
            raise top.invalid("kind", "must be Config")
        merged.current_context = merged.current_context or top.text("current-context")
        merged.clusters = _named(top, "cluster") | merged.clusters
        merged.users = _named(top, "user") | merged.users
        merged.contexts = _named(top, "context") | merged.contexts
    return merged


@contextmanager
def edit_user(path: Path, name: str) -> Iterator[KubeconfigEntry]:
    """The user as it is on disk now. Changes to its fields are saved, and nothing is given out unless they can be."""
    try:
        with _locked(path):
            path.open("r+b").close()
            document = _parse(read_file(str(path), "kubeconfig"), path)
            before = deepcopy(document)
            yield _named(KubeconfigEntry(document, file=path), "user").get(name, KubeconfigEntry(file=path))
            if document != before:
                _replace(path.resolve(), dump_yaml(document).encode())
    except OSError as error:
        message = f"cannot save new tokens in kubeconfig {path}: {error.strerror}"
        raise KubeError(message, remedy="make that file and its folder writable") from None


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The lock file that kubectl takes."""
    lock, deadline = Path(f"{path}.lock"), time.monotonic() + _LOCK_PATIENCE
    while True:
        with suppress(FileExistsError):
            lock.touch(exist_ok=False)
            break
        if time.monotonic() > deadline:
            raise KubeError(f"kubeconfig {path} is locked", remedy=f"if no kubectl is running, remove {lock}")
        time.sleep(0.05)
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


def _replace(path: Path, content: bytes) -> None:
    """In one step, so that a reader or a full disk never meets half a file."""
    old = path.stat()
    with tempfile.TemporaryDirectory(dir=path.parent) as directory:
        new = Path(directory, path.name)
        new.write_bytes(content)
        new.chmod(old.st_mode)
        if new.stat().st_uid != old.st_uid:
            # Under sudo, the file must stay its owner's.
            with suppress(PermissionError):
                os.chown(new, old.st_uid, old.st_gid)
        new.replace(path)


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


def _named(top: KubeconfigEntry, kind: str) -> dict[str, KubeconfigEntry]:
    entries: dict[str, KubeconfigEntry] = {}
    for item in top.children(f"{kind}s"):
        name = item.text("name")
        if name in entries:
            raise top.invalid(f"{kind}s", f'has two entries named "{name}"')
        entries[name] = item.child(kind)
    return entries
