"""What the workloads of one report share: the snapshot, the time, and how long a wait may last."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from kubectl_kruise.common.times import format_duration, format_time
from kubectl_kruise.diagnose.own_controller import acting_manager
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.kind import Influence
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot, View

DEFAULT_STUCK_AFTER = 300.0
_Made = TypeVar("_Made")


@dataclass
class ClusterFacts:
    snapshot: Snapshot
    context: Context
    stuck_after: float
    # The selection, if it names nothing: then the installation and what no workload owns are examined too.
    overview: Selection | None = None
    _variants: "list[ClusterFacts]" = field(init=False, default_factory=list)
    _made: dict[object, Any] = field(init=False, default_factory=dict)

    def in_namespace(self, namespace: str) -> "ClusterFacts":
        """The same, under the version and the gates of whoever acts there."""
        manager = acting_manager(self.context.manager, self.snapshot, namespace, self.context.now)
        if manager == self.context.manager:
            return self
        variant = next((each for each in self._variants if each.context.manager == manager), None)
        if variant is None:
            variant = ClusterFacts(self.snapshot, replace(self.context, manager=manager), self.stuck_after)
            self._variants.append(variant)
        return variant

    @cached_property
    def influences(self) -> list[Influence]:
        """Kinds come after those that they drive, so the last has the first word."""
        return [kind.influence for kind in self.context.kinds if kind.influence][::-1]

    def influences_on(self, item: Managed) -> list[Influence]:
        return [each for each in self.influences if each.may_concern(item, self.snapshot)]

    @cached_property
    def actors(self) -> dict[Managed, list[Managed]]:
        """The objects that act on each workload."""
        found: dict[Managed, list[Managed]] = {}
        for kind in self.context.kinds:
            items = self.snapshot.all(kind.view) if kind.acts_on else []
            for item in sorted(items, key=lambda each: (each.namespace, each.name)):
                for workload in kind.workloads_of(item, self.snapshot):
                    found.setdefault(workload, []).append(item)
        return found

    def once(self, make: "Callable[[View, ClusterFacts], _Made]", item: View) -> _Made:
        """What `make` gives for this object, however many reports ask for it."""
        if (make, item) not in self._made:
            self._made[make, item] = make(item, self)
        made: _Made = self._made[make, item]
        return made

    def is_overdue(self, since: float | None) -> bool:
        return since is not None and self.context.now - since >= self.stuck_after

    def age(self, since: float | None) -> str:
        return format_duration(self.context.now - (since or self.context.now))

    def lasting(self, since: float | None) -> str:
        """Such as `for 2h5m (since 2026-01-05T03:00:00Z)`."""
        return f"for {self.age(since)} (since {format_time(since)})" if since else "for an unknown time"

    def knows(self, *views: type[Object]) -> bool:
        return not any(view in self.snapshot.unknown for view in views)

    def ownerless(self, namespace: str, label: tuple[str, str] | None = None) -> list[Pod]:
        """Pods that have no controller or a dead one, and this label."""
        return self._ownerless.get((namespace, label), [])

    @cached_property
    def _ownerless(self) -> dict[tuple[str, tuple[str, str] | None], list[Pod]]:
        # An owner is known to be dead only when another object has taken its name.
        successors = {Identity.of(each): each for each in self.snapshot if isinstance(each, Managed)}
        uids = {each.uid for each in successors.values()}
        index: dict[tuple[str, tuple[str, str] | None], list[Pod]] = defaultdict(list)
        for pod in self.snapshot.all(Pod):
            if pod.is_deleting or pod.controller_uid in uids:
                continue
            if owner := pod.controller_reference:
                successor = successors.get(Identity.of_owner(owner, pod.namespace))
                if not (successor and self.is_overdue(successor.created_at)):
                    continue
            for label in (None, *pod.labels.items()):
                index[pod.namespace, label].append(pod)
        return index
