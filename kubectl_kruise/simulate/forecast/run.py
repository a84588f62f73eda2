"""Plays one change to its end, and notes the waves in which pods are disturbed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from kubectl_kruise.common.activity import ACTIVITIES
from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.actions import Action, Verb
from kubectl_kruise.planner.new_pods import MOST_PODS_PER_PASS
from kubectl_kruise.planner.plan import Cause, Plan, ReplicaStatus, Wait, are_all_holds
from kubectl_kruise.simulate.forecast.change import Change
from kubectl_kruise.simulate.forecast.outcome import Played, outcome_of, with_sequel
from kubectl_kruise.simulate.forecast.quotas import Quotas
from kubectl_kruise.simulate.forecast.result import Forecast, Wave
from kubectl_kruise.simulate.forecast.simulation import Simulation
from kubectl_kruise.simulate.forecast.steady import SteadyWaves

# Every pass looks at every pod, so playing thousands of pods one by one would take hours. If the waves are not
# steady, then past both of these figures the rest is played in a few large ones, which end in the same place.
_PASSES_IN_FULL = 60
_POD_VISITS_IN_FULL = 500_000
_PASSES_PER_POD = 40
# A mistyped replica count must not exhaust this machine's memory.
_MOST_PODS_ADDED = 100_000


def forecast(changes: Sequence[Change], snapshot: Snapshot, context: Context) -> Iterator[Forecast | InvalidField]:
    """One answer for each change, in order. The snapshot is left as it is."""
    simulation = Simulation(snapshot, context)
    if Node in snapshot.unknown and not snapshot.all(Node):
        # Or a DaemonSet would seem to have lost its nodes, and to remove the pods that it would recreate.
        simulation.snapshot.unknown[Node] = snapshot.unknown[Node]
    quotas = Quotas(snapshot)
    for change in changes:
        try:
            with ACTIVITIES.doing(f"forecasting {change.edited}"):
                result = _Run(change, simulation, snapshot).play(quotas)
        except InvalidField as error:
            yield error
        else:
            yield result


class _Run:
    def __init__(self, change: Change, simulation: Simulation, today: Snapshot) -> None:
        self._change = change
        self._simulation = simulation
        self._today = today
        self._workload = simulation.store_change(change)
        self._waves: list[Wave] = []
        self._disturbed: dict[str, None] = {}
        self._is_hurried = False
        self._passes = self._fewest_available = self._added_in_later_waves = 0
        self._has_met_hook = False
        self._cleared: list[str] = []
        self._stalls_passed: list[Wait] = []

    def play(self, quotas: Quotas) -> Forecast:
        first = self._simulation.plan(self._workload)
        if first.invalid or not first.replica_status:
            raise first.invalid or InvalidField("metadata.deletionTimestamp", "it is being deleted")
        start = first.replica_status
        if start.desired - len(start.pods) > _MOST_PODS_ADDED:
            problem = f"adds more than {_MOST_PODS_ADDED} pods, which is too many to forecast"
            raise InvalidField("spec.replicas", problem, remedy="check the number")
        self._simulation.start_pods(start.starting)
        self._fewest_available = len(start.available)
        try:
            result = self._play_past_stalls(first, start)
        finally:
            self._simulation.set_lost_nodes(are_back=False)
        return quotas.checked(result, start, self._simulation.snapshot)

    def _play_past_stalls(self, first: Plan, start: ReplicaStatus) -> Forecast:
        """A stall only puts the rest off, and must not hide what that destroys."""
        stalled, treated = None, set[tuple[str, bool]]()
        while not are_all_holds((last := self._play_on(start)).waits):
            # The forecast goes on past what holds a name. It ends at any other stall, and the rest is told apart.
            if obstacles := _name_holders(last):
                self._cleared += map(str, obstacles)
                self._stalls_passed += [wait for wait in last.waits if not set(obstacles).isdisjoint(wait.objects)]
            else:
                obstacles = [each for each in self._ailing() if (each.uid, each.is_deleting) not in treated]
                if stalled and not obstacles:
                    break
                stalled = stalled or self._outcome(first, start, last)
                treated.update((each.uid, each.is_deleting) for each in obstacles)
                self._simulation.set_lost_nodes(are_back=True)
            self._simulation.recover(obstacles)
        result = self._outcome(first, start, last)
        return with_sequel(stalled, result, last, self._simulation) if stalled else result

    def _ailing(self) -> list[Object]:
        snapshot = self._simulation.snapshot
        pods = [pod for pod in snapshot.controlled_by(Pod, self._workload) if not (pod.is_active and pod.is_ready)]
        return [*(pvc for pvc in self._workload.pvcs(snapshot) if pvc.is_deleting), *pods]

    def _play_on(self, start: ReplicaStatus) -> Plan:
        """Go on until nothing more happens, and return the last plan."""
        size = max(len(start.pods), start.desired, 1)
        for last in self._plans():
            self._passes += 1
            if last.replica_status and not self._is_hurried:
                self._fewest_available = min(self._fewest_available, len(last.replica_status.available))
            self._note(last.actions)
            self._has_met_hook |= self._simulation.answer(self._workload, last)
            if self._passes == max(_PASSES_IN_FULL, _POD_VISITS_IN_FULL // size):
                self._hurry(start)
            if self._passes > _PASSES_PER_POD * size + _PASSES_IN_FULL:
                raise InvalidField("spec", "its rollout does not come to an end", remedy="please report this")
        return last

    def _plans(self) -> Iterator[Plan]:
        """Those that are played one by one. The waves that are played ahead between them are only noted."""
        steady = SteadyWaves(self._simulation, self._workload)
        while True:
            for planned in self._simulation.play(lambda: [self._workload]):
                if not self._is_hurried and (passes := steady.play_ahead(planned)) is not None:
                    break
                yield planned
            else:
                return
            for actions in passes:
                self._note(actions)

    def _outcome(self, first: Plan, start: ReplicaStatus, last: Plan) -> Forecast:
        played = Played(
            change=self._change,
            workload=self._workload,
            first=first,
            start=start,
            last=last,
            waves=tuple(self._waves),
            disturbed=tuple(self._disturbed),
            min_available=self._fewest_available,
            stalls_passed=tuple(self._stalls_passed),
            cleared=tuple(self._cleared),
            has_met_hook=self._has_met_hook,
        )
        result = outcome_of(played, self._today, self._simulation)
        return replace(result, pods_in_later_waves=result.pods_in_later_waves + max(self._added_in_later_waves, 0))

    def _hurry(self, start: ReplicaStatus) -> None:
        store = self._simulation.store
        before = store.current(self._workload) or self._workload
        limit = "maxUnavailable" if start.max_unavailable else "maxSurge"
        widened = store.patch(before, before.rolling_patch(**{limit: "50%"}))
        self._is_hurried = self._simulation.plan(widened).invalid is None
        if not self._is_hurried:
            store.replace(widened, widened.raw | {"spec": before.spec})

    def _note(self, actions: Iterable[Action]) -> None:
        writes = [action for action in actions if isinstance(action.target, Pod)]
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


def _name_holders(last: Plan) -> list[Object]:
    """Whatever is going or has ended, and holds a name that an unfinished update waits for."""
    status = last.replica_status
    if not status or all(pod.name in status.updated for pod in status.pods):
        return []
    waits = (wait for wait in last.waits if wait.cause in (Cause.NAME_HELD, Cause.PVC_GOING))
    holders = dict.fromkeys(item for wait in waits for item in wait.objects)
    return [item for item in holders if item.is_deleting or (isinstance(item, Pod) and item.is_finished)]
