"""Keeps a server's answers from one command to the next. A file that is damaged or cannot be written is only a miss."""

import hashlib
from contextlib import suppress
from pathlib import Path

import orjson

from kubectl_kruise.model.resources import Json


class DiskCache:
    """With an empty `directory` it keeps nothing."""

    def __init__(self, directory: str, server: str) -> None:
        name = _digest(server.encode(errors="replace"))[:32].decode()
        self._folder = Path(directory, "kubectl-kruise", "discovery-1", name) if directory else None
        self._loaded: dict[str, Json | None] = {}

    def get(self, name: str) -> Json | None:
        if name not in self._loaded:
            self._loaded.setdefault(name, self._load(name))
        return self._loaded[name]

    def put(self, name: str, value: Json) -> None:
        if self._folder is None or self.get(name) == value:
            return
        self._loaded[name], body = value, orjson.dumps(value)
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # A command that reads it meanwhile finds that the digest does not match.
            (self._folder / name).write_bytes(_digest(body) + b"\n" + body)

    def _load(self, name: str) -> Json | None:
        with suppress(OSError, ValueError):
            if self._folder and (self._folder / name).is_file():
                digest, _, body = (self._folder / name).read_bytes().partition(b"\n")
                if digest == _digest(body) and isinstance(value := orjson.loads(body), dict):
                    return value
        return None


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()
