"""Lists objects wherever the user's rights allow."""

from collections.abc import Iterable
from contextlib import suppress

from kubectl_kruise.model.objects import Object
from kubectl_kruise.source.interface import Source, Unread


def wherever_allowed(source: Source, view: type[Object], namespaces: Iterable[str]) -> list[Object]:
    """Those of every namespace, or else of as many of these as may be read."""
    with suppress(Unread):
        return list(source.every(view, None))
    return readable_in(source, view, namespaces)


def readable_in(source: Source, view: type[Object], namespaces: Iterable[str]) -> list[Object]:
    found: list[Object] = []
    for namespace in namespaces:
        with suppress(Unread):
            found += source.every(view, namespace)
    return found
