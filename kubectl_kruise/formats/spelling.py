"""Recognises an object's type in a file that a person may have typed."""

import re
from functools import lru_cache
from unicodedata import normalize

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.model.resources import Json, Resource

_VERSION = re.compile(r"v[0-9]+((alpha|beta)[0-9]+)?")


@lru_cache(maxsize=256)
def type_key(api_version: str, kind: str) -> tuple[str, str]:
    """Blind to case and punctuation, so that a kind which has a typo is refused and not silently ignored."""
    group, word = (normalize("NFKC", text).lower() for text in (api_version.rpartition("/")[0], kind))
    return group.strip(), "".join(filter(str.isalnum, word))


def check_spelling(raw: Json, resource: Resource) -> None:
    if raw["kind"] != resource.kind:
        raise InvalidField("kind", f"must be written {resource.kind}")
    group, _, version = raw["apiVersion"].rpartition("/")
    if group != resource.group or not _VERSION.fullmatch(version):
        raise InvalidField("apiVersion", f"must be written like {resource.api_version}")
