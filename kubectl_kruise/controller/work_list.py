"""The workloads that the loop runs, and which of them a change concerns."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from kubectl_kruise.controller.backoffs import Backoffs
from kubectl_kruise.controller.observing.routing import woken
from kubectl_kruise.controller.work import Key, Work
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.plan import Plan


class WorkList:
    """`on_dropped` is told of each record that is given up."""

    def __init__(
        self,
        selection: Selection,
        kinds: Registry,
        snapshot: Snapshot,
        on_dropped: Callable[[Work], None],
        *,
        retries: bool,
    ) -> None:
        self._selection = selection
        self._kinds = [kinds.of(view) for view in selection.kinds]
        self._snapshot = snapshot
        self._on_dropped = on_dropped
        self._retries = retries
        self._work: dict[Key, Work] = {}
        self._population: Counter[str] = Counter()
        # By object: the workloads that wait on it without owning it, which no owner reference would lead to.
        self._awaiting: dict[Key, set[Key]] = defaultdict(set)

    def __iter__(self) -> Iterator[Work]:
        return iter(self._work.values())

    def __len__(self) -> int:
        return len(self._work)

    def has_any_in(self, namespace: str) -> bool:
        return namespace in self._population

    def concerned(self, old: Object | None, new: Object | None) -> list[Work]:
        keys = {Key.of(workload) for workload in woken(self._kinds, old, new, self._snapshot)}
        for item in filter(None, (old, new)):
            keys.update(self._awaiting.get(Key.of(item), ()))
        # A release is not woken by its labels, yet they decide whether it is selected.
        if isinstance(new, Managed) and self._selection.includes(new) != (Key.of(new) in self._work):
            keys.add(Key.of(new))
        return [work for key in keys if (work := self.current(key))]

    def current(self, key: Key) -> Work | None:
        """The record of a workload, brought in line with the cache. None if it is gone or not ours to run."""
        found, work = self._snapshot.get(*key), self._work.get(key)
        workload = found if isinstance(found, Managed) and self._selection.includes(found) else None
        is_same = work is not None and workload is not None and workload.uid == work.workload.uid
        if work and work.execution and not (is_same and workload and workload.generation == work.workload.generation):
            # The rest of its plan serves a spec that nobody wants any more.
            work.execution.cancel()
        if work and not is_same:
            if work.is_busy:
                return work
            self._drop(key)
        if workload is None:
            return None
        if key not in self._work:
            self._work[key] = Work(workload, Backoffs(retries=self._retries))
            self._population[key.namespace] += 1
        self._work[key].workload = workload
        return self._work[key]

    def note_waits(self, work: Work, plan: Plan) -> None:
        waited_on = (item for wait in plan.waits for item in wait.objects)
        self._await(work, frozenset(Key.of(item) for item in waited_on if item.controller_uid != work.workload.uid))

    def _await(self, work: Work, awaited: frozenset[Key]) -> None:
        for each in work.awaited - awaited:
            self._awaiting[each].discard(work.key)
            if not self._awaiting[each]:
                del self._awaiting[each]
        for each in awaited - work.awaited:
            self._awaiting[each].add(work.key)
        work.awaited = awaited

    def _drop(self, key: Key) -> None:
        work = self._work.pop(key)
        self._await(work, frozenset())
        self._population[key.namespace] -= 1
        if not self._population[key.namespace]:
            del self._population[key.namespace]
        self._on_dropped(work)
