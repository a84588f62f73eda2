"""Plays each trial under both managers. What would happen under today's as well is not the upgrade's doing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.preflight.upgrade.revisions import as_compared, unpinned
from kubectl_kruise.preflight.upgrade.trials import Trial, When
from kubectl_kruise.preflight.upgrade.versions import Upgrade
from kubectl_kruise.simulate.forecast import Change, Forecast, forecast


@dataclass(frozen=True, slots=True)
class Effect:
    trial: Trial
    # Pods, by the names that they have today.
    recreated: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    in_place: tuple[str, ...] = ()
    pvcs: tuple[PVC, ...] = ()
    # Why its rollout then stands still, whether somebody wants that or not.
    waits: tuple[str, ...] = ()
    stalls: bool = False
    # Why it could not be played.
    failure: str = ""

    @property
    def is_harmful(self) -> bool:
        return bool(self.recreated or self.removed or self.pvcs or self.stalls)


def effects_of(trials: Sequence[Trial], upgrade: Upgrade, snapshot: Snapshot, context: Context) -> Iterator[Effect]:
    """Trials that the new webhook refuses are left out."""
    for when in When:
        batch = [(each, each.after) for each in trials if each.when is when and isinstance(each.after, Workload)]
        if not batch:
            continue
        namespaces = {"", *(trial.live.namespace for trial, _ in batch)}
        today = Snapshot(each for each in snapshot if each.namespace in namespaces)
        today.unknown.update(snapshot.unknown)
        changes = [Change(trial.live, trial.before) for trial, _ in batch]
        befores = forecast(changes, today, replace(context, manager=upgrade.present))
        changes = [Change(unpinned(trial.live), unpinned(after)) for trial, after in batch]
        seen = _as_seen(today, changes, upgrade) if when is When.START else _after_start(today, changes)
        afters = forecast(changes, seen, replace(context, manager=upgrade.target))
        for (trial, _), before, after in zip(batch, befores, afters, strict=True):
            if isinstance(after, InvalidField):
                yield Effect(trial, failure=str(after))
            else:
                yield _effect(trial, before if _is_trusted(trial, upgrade) else None, after, today)


def _after_start(today: Snapshot, changes: Sequence[Change]) -> Snapshot:
    """The start has made a revision in the new manager's spelling, which is how our planner reads the old one."""
    seen = Snapshot([*today, *filter(None, (change.live for change in changes))])
    seen.unknown.update(today.unknown)
    return seen


def _as_seen(today: Snapshot, changes: Sequence[Change], upgrade: Upgrade) -> Snapshot:
    seen = _after_start(today, changes)
    for change in changes:
        for revision in today.controlled_or_orphaned(Revision, change.edited):
            seen.put(as_compared(revision, upgrade))
    return seen


def _is_trusted(trial: Trial, upgrade: Upgrade) -> bool:
    """Under gates that are only guessed, today's manager could seem about to do what it has plainly not done."""
    is_at_rest = trial.when is When.START and trial.live.has_finished_update
    return not (upgrade.present.are_gates_guessed and is_at_rest)


def _effect(trial: Trial, before: Forecast | InvalidField | None, after: Forecast, today: Snapshot) -> Effect:
    anyway = before if isinstance(before, Forecast) else None
    gone_anyway = {*anyway.recreated, *anyway.removed} if anyway else set()
    touched_anyway = gone_anyway.union(anyway.in_place if anyway else ())
    lost_anyway = {pvc.name for pvc in anyway.pvcs_lost} if anyway else set()
    later = max(after.recreated_after_stall - (anyway.recreated_after_stall if anyway else 0), 0)
    named = {*after.recreated, *after.removed, *after.in_place}
    # A forecast only counts the pods that are recreated once a stall is over.
    untouched = sorted(pod.name for pod in today.controlled_by(Pod, trial.live) if pod.name not in named)
    return Effect(
        trial,
        recreated=tuple(sorted({*after.recreated, *untouched[:later]} - gone_anyway)),
        removed=tuple(name for name in after.removed if name not in gone_anyway),
        in_place=tuple(name for name in after.in_place if name not in touched_anyway),
        pvcs=tuple(pvc for pvc in after.pvcs_lost if pvc.name not in lost_anyway),
        waits=tuple(wait.reason for wait in after.waits),
        stalls=after.ends_in_stall and not (anyway and anyway.ends_in_stall),
    )
