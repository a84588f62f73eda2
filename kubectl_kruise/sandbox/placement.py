"""Where each pod runs, counting the bindings that the watch has not shown yet."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from kubectl_kruise.model.resources import Json


class Placement:
    def __init__(self) -> None:
        self._places: dict[str, tuple[str, str]] = {}
        self._per_node: Counter[str] = Counter()
        self._per_owner: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def __contains__(self, pod: Json) -> bool:
        return pod["metadata"]["uid"] in self._places

    def least_busy(self, pod: Json, nodes: Iterable[str]) -> str:
        """Spreads each owner's pods first, so that a workload lands alike whatever else is running."""
        siblings = self._per_owner.get(_owner(pod), Counter())
        return min(nodes, key=lambda node: (siblings[node], self._per_node[node], node))

    def add(self, pod: Json, node: str) -> None:
        self.remove(pod)
        owner = _owner(pod)
        self._places[pod["metadata"]["uid"]] = (node, owner)
        self._per_node[node] += 1
        self._per_owner[owner][node] += 1

    def remove(self, pod: Json) -> None:
        if pod in self:
            node, owner = self._places.pop(pod["metadata"]["uid"])
            self._per_node[node] -= 1
            self._per_owner[owner][node] -= 1
            if not self._per_owner[owner].total():
                del self._per_owner[owner]


def _owner(pod: Json) -> str:
    owners = pod["metadata"].get("ownerReferences")
    return str(owners[0]["uid"] if owners else pod["metadata"]["namespace"])
