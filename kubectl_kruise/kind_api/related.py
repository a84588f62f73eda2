"""How a kind declares what is read for it."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.selectors import Selector
from kubectl_kruise.model.snapshot import Snapshot


class Related(NamedTuple):
    """Objects that a kind owns, selects or refers to.

    The last four fields narrow them down for `status` and `dump`. If they are then of a registered kind, what is
    related to them is read too. A planner is always given the whole namespace.
    """

    view: type[Object]
    # Without an optional one, the work goes on: it is read only if it is installed and may be read.
    is_optional: bool = False
    # The feature gate without which it plays no part.
    gate: str = ""
    # Empty for the subject's own. None for all, which is also what a subject without a namespace gets.
    namespace: str | None = ""
    # Both are given the subject. No selector selects nothing, and neither does an invalid field.
    selector: Callable[[Any], Selector | None] | None = None
    names: Callable[[Any], Iterable[str]] | None = None
    is_owned: bool = False
    # Given the subject and an object, for a tie that only the object states.
    where: Callable[[Any, Any], bool] | None = None

    @property
    def is_narrowed(self) -> bool:
        return bool(self.selector or self.names or self.is_owned or self.where)

    def applies(self, manager: Manager) -> bool:
        return not self.gate or manager.has(self.gate)

    def of(self, subject: Object) -> "Query | None":
        """None if it can mean no object."""
        place = subject.namespace if self.namespace == "" else self.namespace
        with suppress(InvalidField):
            selector = self.selector(subject) if self.selector else None
            names = frozenset(filter(None, self.names(subject)) if self.names else ())
            if (selector is not None or not self.selector) and (names or not self.names):
                namespace = place if place and self.view.resource.namespaced else None
                where = partial(self.where, subject) if self.where else None
                return Query(self.view, namespace, selector, names, subject.uid if self.is_owned else "", where)
        return None

    def among(self, snapshot: Snapshot, subject: Object) -> list[Any]:
        query = self.of(subject)
        return list(filter(query.matches, snapshot.all(self.view, query.namespace))) if query else []


class Query(NamedTuple):
    """What a `Related` means for one subject."""

    view: type[Object]
    namespace: str | None
    selector: Selector | None = None
    names: frozenset[str] = frozenset()
    owner_uid: str = ""
    where: Callable[[Any], bool] | None = None

    @property
    def is_narrowed(self) -> bool:
        return bool(self.selector is not None or self.names or self.owner_uid or self.where)

    def matches(self, item: Object) -> bool:
        return (
            self.namespace in (None, item.namespace)
            and (not self.names or item.name in self.names)
            and (not self.owner_uid or any(owner.get("uid") == self.owner_uid for owner in item.owners))
            and (self.selector is None or self.selector.matches(item.labels))
            and (self.where is None or self.where(item))
        )
