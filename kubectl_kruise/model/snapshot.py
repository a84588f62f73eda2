"""The objects that were observed, indexed so that no question costs more than its answer."""

from collections.abc import Hashable, Iterable, Iterator
from typing import TypeVar, cast

from kubectl_kruise.model.objects import ORPHAN, OWNER, Object
from kubectl_kruise.model.pod import MOUNTS, RUNS, Pod

View = TypeVar("View", bound=Object)


class Snapshot:
    """Whoever reads the cluster fills it; planners only ask. Answers come in no particular order."""

    def __init__(self, objects: Iterable[Object] = ()) -> None:
        self._by_name: dict[type[Object], dict[str, dict[str, Object]]] = {}
        self._by_key: dict[tuple[type[Object], Hashable], dict[str, Object]] = {}
        # Why a kind of object could not be read. Its absence from the snapshot then proves nothing.
        self.unknown: dict[type[Object], str] = {}
        # Likewise, for a kind that could be read in the namespace of the command but not in another that matters.
        self.unknown_elsewhere: dict[type[Object], str] = {}
        for each in objects:
            self.put(each)

    def __iter__(self) -> Iterator[Object]:
        for view in self._by_name:
            yield from self.all(view)

    @property
    def views(self) -> list[type[Object]]:
        return list(self._by_name)

    def put(self, item: Object) -> None:
        view = type(item)
        self.remove(view, item.namespace, item.name)
        self._by_name.setdefault(view, {}).setdefault(item.namespace, {})[item.name] = item
        for key in item.index_keys():
            self._by_key.setdefault((view, key), {})[_path(item)] = item

    def remove(self, view: type[Object], namespace: str, name: str) -> None:
        item = self._by_name.get(view, {}).get(namespace, {}).pop(name, None)
        if item is None:
            return
        if not self._by_name[view][namespace]:
            del self._by_name[view][namespace]
        for key in set(item.index_keys()):
            filed = self._by_key[view, key]
            del filed[_path(item)]
            if not filed:
                del self._by_key[view, key]

    def get(self, view: type[View], namespace: str, name: str) -> View | None:
        scope = namespace if view.resource.namespaced else ""
        return cast("View | None", self._by_name.get(view, {}).get(scope, {}).get(name))

    def all(self, view: type[View], namespace: str | None = None) -> list[View]:
        namespaces = self._by_name.get(view, {})
        scopes = [namespaces.get(namespace, {})] if namespace and view.resource.namespaced else namespaces.values()
        return cast("list[View]", [item for scope in scopes for item in scope.values()])

    def has_any(self, view: type[Object], namespace: str) -> bool:
        return namespace in self._by_name.get(view, ())

    def filed_under(self, view: type[View], key: Hashable) -> list[View]:
        return cast("list[View]", list(self._by_key.get((view, key), {}).values()))

    def owned_by(self, view: type[View], owner: Object) -> list[View]:
        """Those in the owner's namespace with any reference to its UID, controlling or not."""
        return [item for item in self.filed_under(view, (OWNER, owner.uid)) if item.namespace == owner.namespace]

    def controlled_by(self, view: type[View], owner: Object) -> list[View]:
        return [item for item in self.owned_by(view, owner) if item.controller_uid == owner.uid]

    def controlled_or_orphaned(self, view: type[View], owner: Object) -> list[View]:
        """Those that the owner has, and those that it could adopt."""
        return self.controlled_by(view, owner) + self.filed_under(view, (ORPHAN, owner.namespace))

    def pods_mounting(self, pvc: Object) -> list[Pod]:
        return self.filed_under(Pod, (MOUNTS, pvc.namespace, pvc.name))

    def pods_labelled(self, namespace: str, revision_label: str) -> list[Pod]:
        return self.filed_under(Pod, (RUNS, namespace, revision_label))


def _path(item: Object) -> str:
    return f"{item.namespace}/{item.name}"
