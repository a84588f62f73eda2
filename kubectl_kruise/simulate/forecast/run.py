"""Plays one change to its end, and notes the waves in which pods are disturbed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.actions import Verb
from kubectl_kruise.planner.new_pods import MOST_PODS_PER_PASS
from kubectl_kruise.planner.plan import Plan, ReplicaStatus, Wait
from kubectl_kruise.planner.revisions import NOTE_REVISION
from kubectl_kruise.simulate.forecast.change import Change
from kubectl_kruise.simulate.forecast.outcome import Played, outcome_of, with_sequel
from kubectl_kruise.simulate.forecast.quotas import Quotas
from kubectl_kruise.simulate.forecast.rehearsal import Rehearsal
from kubectl_kruise.simulate.forecast.result import Forecast, Wave

# Every pass looks at every pod, so playing thousands of pods one by one would take hours. Past both of these
# figures the rest is played in a few large waves, which end in the same place.
_PASSES_IN_FULL = 60
_POD_VISITS_IN_FULL = 500_000
_PASSES_PER_POD = 40
# A mistyped replica count must not exhaust this machine's memory.
_MOST_PODS_ADDED = 100_000


def forecast(changes: Sequence[Change], snapshot: Snapshot, context: Context) -> Iterator[Forecast | InvalidField]:
    """One answer for each change, in order. The snapshot is left as it is."""
    rehearsal = Rehearsal(snapshot, context)
    if Node in snapshot.unknown and not snapshot.all(Node):
        # Or a DaemonSet would seem to have lost its nodes, and to remove the pods that it would recreate.
        rehearsal.snapshot.unknown[Node] = snapshot.unknown[Node]
    quotas = Quotas(snapshot)
    for change in changes:
        try:
            yield _Run(change, rehearsal, snapshot).play(quotas)
        except InvalidField as error:
            yield error


class _Run:
    def __init__(self, change: Change, rehearsal: Rehearsal, today: Snapshot) -> None:
        self._change = change
        self._rehearsal = rehearsal
        self._today = today
        self._workload = self._store_change()
        self._waves: list[Wave] = []
        self._disturbed: dict[str, None] = {}
        self._is_hurried = False
        self._added_in_later_waves = 0
        self._has_met_hook = False
        self._cleared: list[str] = []
        self._stalls_passed: list[Wait] = []

    def play(self, quotas: Quotas) -> Forecast:
        first = self._rehearsal.plan(self._workload)
        if first.invalid or not first.replica_status:
            raise first.invalid or InvalidField("metadata.deletionTimestamp", "it is being deleted")
        start = first.replica_status
        if start.desired - len(start.pods) > _MOST_PODS_ADDED:
            problem = f"adds more than {_MOST_PODS_ADDED} pods, which is too many to forecast"
            raise InvalidField("spec.replicas", problem, remedy="check the number")
        self._rehearsal.start_pods(start.starting)
        result = self._play_on(first, start)
        if result.ends_in_stall:
            # A stall ends the forecast, but only puts the rest off, and must not hide what that destroys.
            with self._rehearsal.recovered(self._workload):
                result = with_sequel(result, self._play_on(first, start))
        return quotas.checked(result, start, self._rehearsal.snapshot)

    def _play_on(self, first: Plan, start: ReplicaStatus) -> Forecast:
        """Go on until nothing more happens, and compare that state with today's."""
        last, fewest, size = first, len(start.available), max(len(start.pods), start.desired, 1)
        for passes, last in enumerate(self._plans(), start=1):
            if last.replica_status and not self._is_hurried:
                fewest = min(fewest, len(last.replica_status.available))
            self._note(last)
            if not (last.first or last.steps):
                self._has_met_hook |= self._rehearsal.answer(self._workload, last)
            if passes == max(_PASSES_IN_FULL, _POD_VISITS_IN_FULL // size):
                self._hurry(start)
            if passes > _PASSES_PER_POD * size + _PASSES_IN_FULL:
                raise InvalidField("spec", "its rollout does not come to an end", remedy="please report this")
        played = Played(
            change=self._change,
            workload=self._workload,
            first=first,
            start=start,
            last=last,
            waves=tuple(self._waves),
            disturbed=tuple(self._disturbed),
            min_available=fewest,
            stalls_passed=tuple(self._stalls_passed),
            cleared=tuple(self._cleared),
            has_met_hook=self._has_met_hook,
        )
        result = outcome_of(played, self._today, self._rehearsal)
        return replace(result, pods_in_later_waves=result.pods_in_later_waves + max(self._added_in_later_waves, 0))

    def _plans(self) -> Iterator[Plan]:
        """A pod that hangs in Terminating only puts the update off, and must not hide what the update destroys."""
        while True:
            for last in self._rehearsal.play(lambda: [self._workload]):
                yield last
            replica_status = last.replica_status
            has_updates_due = replica_status and any(
                pod.name not in replica_status.updated for pod in replica_status.pods
            )
            if not (has_updates_due and (cleared := self._rehearsal.clear_away(last))):
                return
            self._cleared += map(str, cleared)
            self._stalls_passed += [wait for wait in last.waits if not set(cleared).isdisjoint(wait.objects)]

    def _store_change(self) -> Workload:
        store, live, edited = self._rehearsal.store, self._change.live, self._change.edited
        if live is None:
            return store.create(edited)
        # What a controller does ahead of any edit, such as noting which revision stands for the template.
        planned = self._rehearsal.plan(live)
        self._rehearsal.apply(Plan(live, first=tuple(step for step in planned.first if step.subject == NOTE_REVISION)))
        stored = store.current(live) or live
        noted = {key: value for key, value in stored.annotations.items() if live.annotations.get(key) != value}
        metadata = edited.metadata | {"annotations": {**edited.annotations, **noted}}
        return store.replace(stored, edited.raw | {"metadata": metadata})

    def _hurry(self, start: ReplicaStatus) -> None:
        store = self._rehearsal.store
        before = store.current(self._workload) or self._workload
        limit = "maxUnavailable" if start.max_unavailable else "maxSurge"
        widened = store.patch(before, before.rolling_patch(**{limit: "50%"}))
        self._is_hurried = self._rehearsal.plan(widened).invalid is None
        if not self._is_hurried:
            store.replace(widened, widened.raw | {"spec": before.spec})

    def _note(self, planned: Plan) -> None:
        writes = [action for action in planned.actions if isinstance(action.target, Pod)]
        deleted = tuple(action.target.name for action in writes if action.verb is Verb.DELETE)
        in_place = tuple(action.target.name for action in writes if action.begins_in_place_update)
        created = sum(action.verb is Verb.CREATE for action in writes)
        self._disturbed.update(dict.fromkeys(deleted + in_place))
        if self._is_hurried:
            self._added_in_later_waves += created - len(deleted)
        elif deleted or in_place or (created and not self._has_room_in_wave()):
            self._waves.append(Wave(in_place, deleted, created))
        elif created:
            self._waves[-1] = replace(self._waves[-1], created=self._waves[-1].created + created)

    def _has_room_in_wave(self) -> bool:
        """Whether new pods belong to the last wave. If not, they had to wait until its pods were ready."""
        if not self._waves:
            return False
        last = self._waves[-1]
        return last.created < max(len(last.deleted), 1) or last.created >= MOST_PODS_PER_PASS
