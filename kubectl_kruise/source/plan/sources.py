"""Lists objects wherever the user's rights allow."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress

from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.objects import Object
from kubectl_kruise.source.interface import Source, Unread
from kubectl_kruise.source.side_by_side import side_by_side


def wherever_allowed(source: Source, views: Iterable[type[Object]], namespaces: Collection[str]) -> list[Object]:
    """Those of every namespace, or else of as many of these as may be read."""

    def read(view: type[Object]) -> Sequence[Object]:
        with suppress(Unread):
            return source.every(view, None)
        return readable_in(source, view, namespaces)

    return [each for found in side_by_side(read, views) for each in found]


def readable_in(source: Source, view: type[Object], namespaces: Iterable[str]) -> list[Object]:
    def read(namespace: str) -> Sequence[Object]:
        with suppress(Unread):
            return source.every(view, namespace)
        return ()

    return [each for found in side_by_side(read, namespaces) for each in found]


def found_or_unread(source: Source, wanted: Iterable[tuple[Identity, str]]) -> Iterator[Object | Unread | None]:
    """Each is given with its API version."""

    def find(one: tuple[Identity, str]) -> Object | Unread | None:
        try:
            return source.find(*one)
        except Unread as error:
            return error

    return side_by_side(find, wanted)
