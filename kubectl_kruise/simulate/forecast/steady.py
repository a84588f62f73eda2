"""Plays many like waves as one, and tells them apart again.

Every pass looks at every pod, so a rollout in small waves costs the square of its size. But where a wave begins and
ends with all pods available, and its pods keep in step, the next wave depends on nothing but its own pods. Many such
waves are then played side by side, by the same planner with a wider budget. If each pod does just what those of the
wave before did, pass for pass, the result is kept. Otherwise it is undone, and the waves are played as they come.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from kubectl_kruise.common.patches import patched
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.actions import Action, Verb
from kubectl_kruise.planner.new_pods import MOST_PODS_PER_PASS
from kubectl_kruise.planner.plan import Cause, Plan, ReplicaStatus
from kubectl_kruise.simulate.forecast.simulation import Simulation

# Fewer waves than this are played sooner than joined.
_FEWEST_JOINED = 2
# After a failure it tries this many times fewer, so that pods which differ waste little.
_RETREAT = 8


class _Beat(NamedTuple):
    """What one pass does, without saying to whom."""

    steps: Counter[Hashable]
    pods_down: int

    def times(self, factor: int) -> "_Beat":
        return _Beat(Counter({shape: count * factor for shape, count in self.steps.items()}), self.pods_down * factor)


class _Round:
    """The passes from one moment at which all pods are available to the next at which more are updated."""

    def __init__(self, workload: Workload, first: Plan, status: ReplicaStatus) -> None:
        self._workload = workload
        self._updated_before = len(status.updated)
        # In the order of their turns.
        self.places = [self._place_of(step.actions[-1]) for step in first.steps if _is_on_pod(step.actions[-1])]
        self.beats: list[_Beat] = []
        self._moves: list[list[Action]] = []

    def add(self, planned: Plan) -> None:
        status = planned.replica_status
        shapes = (tuple(map(_shape, step.actions)) for step in (*planned.first, *planned.steps))
        steps = Counter[Hashable](shape for shape in shapes if any(shape))
        beat = _Beat(steps, status.desired - len(status.available) if status else 0)
        if steps or not self.beats or beat.pods_down != self.beats[-1].pods_down:
            self.beats.append(beat)
            self._moves.append([action for action in planned.actions if _is_on_pod(action)])

    def is_ended_by(self, status: ReplicaStatus | None) -> bool:
        return status is not None and len(status.updated) > self._updated_before

    def is_in_step(self, end: ReplicaStatus) -> bool:
        """Whether each pass did the same to all its pods, and disturbed no other."""
        places, width = set(self.places), len(self.places)
        counts = (count for beat in self.beats for count in (*beat.steps.values(), beat.pods_down))
        disturbing = (action for moves in self._moves for action in moves if _disturbs(action))
        return (
            width == len(places) == len(end.updated) - self._updated_before
            and not any(count % width for count in counts)
            and all(self._place_of(action) in places for action in disturbing)
        )

    def in_waves_of(self, width: int) -> Iterator[list[Action]]:
        """The writes that disturb or create pods, pass by pass, had the pods gone this many at a time."""
        wave_of = {place: turn // width for turn, place in enumerate(self.places)}
        passes: list[list[list[Action]]] = [[[] for _ in self._moves] for _ in range(len(self.places) // width)]
        for number, moves in enumerate(self._moves):
            for action in filter(_disturbs, moves):
                passes[wave_of[self._place_of(action)]][number].append(action)
            # Only their number counts.
            for turn, action in enumerate(action for action in moves if action.verb is Verb.CREATE):
                passes[turn % len(passes)][number].append(action)
        return (actions for wave in passes for actions in wave if actions)

    def _place_of(self, action: Action) -> str:
        pod = action.target
        return (isinstance(pod, Pod) and self._workload.place_of(pod)) or pod.name


class SteadyWaves:
    def __init__(self, simulation: Simulation, workload: Workload) -> None:
        self._simulation = simulation
        self._workload = workload
        self._round: _Round | None = None
        self._most_joined = float(MOST_PODS_PER_PASS)

    def play_ahead(self, planned: Plan) -> Iterable[list[Action]] | None:
        """Takes every plan before it is carried out, and mostly returns None.

        Otherwise waves have been played in its place: these are their writes to pods, pass by pass.
        """
        status = _at_rest(planned)
        if self._round and status and self._round.is_ended_by(status):
            model, self._round = self._round, None
            if joined := self._join_waves_like(model, status):
                return joined.in_waves_of(len(model.places))
        if status and not self._round:
            begun = _Round(self._workload, planned, status)
            self._round = begun if begun.places else None
        if self._round:
            self._round.add(planned)
        return None

    def _join_waves_like(self, model: _Round, status: ReplicaStatus) -> _Round | None:
        width = len(model.places)
        if width != (status.max_surge or status.max_unavailable) or not model.is_in_step(status):
            return None
        ahead = min(status.expected_updated - len(status.updated), MOST_PODS_PER_PASS) // width
        self._most_joined = min(self._most_joined * 2, ahead)
        waves = int(self._most_joined)
        if waves < _FEWEST_JOINED:
            return None
        joined = self._play_joined(model, waves) if self._are_independent(status) else None
        if joined is None:
            self._most_joined /= _RETREAT
        return joined

    def _are_independent(self, status: ReplicaStatus) -> bool:
        """If one pod can keep another's PVC, or take another pod along, then it matters which goes first."""
        snapshot = self._simulation.snapshot
        has_shared_pvc = any(len(snapshot.pods_mounting(pvc)) > 1 for pvc in self._workload.pvcs(snapshot))
        return not has_shared_pvc and all(len(pod.owners) == 1 for pod in status.pods)

    def _play_joined(self, model: _Round, waves: int) -> _Round | None:
        store = self._simulation.store
        narrow = store.current(self._workload) or self._workload
        patch = narrow.pace_patch(len(model.places) * waves)
        if not patch:
            return None
        began = store.now
        store.begin_trial()
        # Past the store, since a new generation would be an edit for the planner to act on.
        store.snapshot.put(type(narrow)(patched(narrow.raw, patch)))
        joined = self._follow([beat.times(waves) for beat in model.beats], len(model.places) * waves)
        store.end_trial(keep=joined is not None)
        wide = store.current(narrow) or narrow
        store.snapshot.put(type(narrow)(wide.raw | {"spec": narrow.spec}) if joined else narrow)
        store.now = began + (store.now - began) * waves
        return joined

    def _follow(self, beats: list[_Beat], width: int) -> _Round | None:
        """Play a round for as long as it keeps to these beats. None unless it does so to its end."""
        played = None
        for planned in self._simulation.play(lambda: [self._workload]):
            status = _at_rest(planned)
            if played is None:
                if status is None:
                    break
                played = _Round(self._workload, planned, status)
            elif status and played.is_ended_by(status):
                is_alike = played.beats == beats and len(played.places) == width and played.is_in_step(status)
                return played if is_alike else None
            played.add(planned)
            if played.beats != beats[: len(played.beats)]:
                break
            self._simulation.answer(self._workload, planned)
        return None


def _at_rest(planned: Plan) -> ReplicaStatus | None:
    """Its status, if all pods are there and available, and nothing but the budget keeps any from its update."""
    status = planned.replica_status
    is_whole = status and len(status.available) == len(status.pods) == status.desired
    is_free = all(wait.cause.is_hold or wait.cause is Cause.UPDATE_BUDGET for wait in planned.waits)
    return status if is_whole and is_free else None


def _is_on_pod(action: Action) -> bool:
    return isinstance(action.target, Pod)


def _disturbs(action: Action) -> bool:
    return action.verb is Verb.DELETE or action.begins_in_place_update


def _shape(action: Action) -> Hashable:
    """None for a write to the workload or a revision, which falls due once and not in each wave."""
    if not isinstance(action.target, Pod | PVC):
        return None
    return action.target.resource.kind, action.verb, action.subresource, action.begins_in_place_update
