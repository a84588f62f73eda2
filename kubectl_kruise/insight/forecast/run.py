"""Plays one change to its end, and compares the pods and claims of then with those of now."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from kubectl_kruise.insight.forecast.change import Change
from kubectl_kruise.insight.forecast.outlook import Forecast, Recreation, Wave
from kubectl_kruise.insight.forecast.rehearsal import Rehearsal
from kubectl_kruise.insight.pod_state import STARTING_REASONS, waiting_reason
from kubectl_kruise.model.budget import BUDGET_ANNOTATION
from kubectl_kruise.model.claim import Claim
from kubectl_kruise.model.cloneset import CloneSet
from kubectl_kruise.model.errors import InvalidField
from kubectl_kruise.model.pod import REVISION_LABEL, SPECIFIED_DELETE_LABEL, Pod
from kubectl_kruise.model.release.hold import CONTROL_ANNOTATION, rolling_patch
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.text import counted, some_of
from kubectl_kruise.model.update_policy import UpdatePolicy
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.actions import Action, Verb
from kubectl_kruise.planner.context import Context
from kubectl_kruise.planner.in_place.qualify import Obstacle, Routes
from kubectl_kruise.planner.plan import Plan, Standing, Wait
from kubectl_kruise.planner.revisions import NOTE_REVISION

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
    for change in changes:
        try:
            yield _Run(change, rehearsal, snapshot).play()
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
        self._has_met_hook = False
        self._cleared: list[str] = []
        self._stalls_passed: list[Wait] = []

    def play(self) -> Forecast:
        first = last = self._rehearsal.plan(self._workload)
        if first.invalid or not first.standing:
            raise first.invalid or InvalidField("metadata.deletionTimestamp", "it is being deleted")
        start = first.standing
        if start.desired - len(start.pods) > _MOST_PODS_ADDED:
            problem = f"adds more than {_MOST_PODS_ADDED} pods, which is too many to forecast"
            raise InvalidField("spec.replicas", problem, remedy="check the number")
        self._rehearsal.start_pods(pod for pod in start.pods if pod.name in start.updated - start.available)
        fewest, size = len(start.available), max(len(start.pods), start.desired, 1)
        for passes, last in enumerate(self._plans(), start=1):
            if last.standing and not self._is_hurried:
                fewest = min(fewest, len(last.standing.available))
            self._note(last)
            if not (last.first or last.steps):
                self._has_met_hook |= self._rehearsal.answer(self._workload, last)
            if passes == max(_PASSES_IN_FULL, _POD_VISITS_IN_FULL // size):
                self._hurry(start)
            if passes > _PASSES_PER_POD * size + _PASSES_IN_FULL:
                raise InvalidField("spec", "its rollout does not come to an end", remedy="please report this")
        return self._outcome(first, start, last, fewest)

    def _plans(self) -> Iterator[Plan]:
        """A pod that hangs in Terminating only puts the update off, and must not hide what the update destroys."""
        while True:
            for last in self._rehearsal.play(lambda: [self._workload]):
                yield last
            standing = last.standing
            has_updates_due = standing and any(pod.name not in standing.updated for pod in standing.pods)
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
        metadata = edited.metadata | {"annotations": {**stored.annotations, **edited.annotations}}
        return store.replace(stored, edited.raw | {"metadata": metadata})

    def _hurry(self, start: Standing) -> None:
        store = self._rehearsal.store
        before = store.current(self._workload) or self._workload
        limit = "maxUnavailable" if start.max_unavailable else "maxSurge"
        widened = store.patch(before, rolling_patch(before.raw, **{limit: "50%"}))
        self._is_hurried = self._rehearsal.plan(widened).invalid is None
        if not self._is_hurried:
            store.replace(widened, widened.raw | {"spec": before.spec})

    def _note(self, planned: Plan) -> None:
        writes = [action for action in planned.actions if isinstance(action.target, Pod)]
        deleted = tuple(action.target.name for action in writes if action.verb is Verb.DELETE)
        in_place = tuple(action.target.name for action in writes if _relabels(action))
        created = sum(action.verb is Verb.CREATE for action in writes)
        self._disturbed.update(dict.fromkeys(deleted + in_place))
        if self._is_hurried:
            return
        if deleted or in_place or (created and not self._waves):
            self._waves.append(Wave(in_place, deleted, created))
        elif created:
            self._waves[-1] = replace(self._waves[-1], created=self._waves[-1].created + created)

    def _outcome(self, first: Plan, start: Standing, last: Plan, fewest: int) -> Forecast:
        store, workload = self._rehearsal.store, self._workload
        today = {pod.name: pod for pod in start.pods}
        touched = [today[name] for name in self._disturbed if name in today]
        gone = [pod for pod in touched if not ((later := store.current(pod)) and later.is_active)]
        growth = len(last.standing.pods if last.standing else ()) - len(today)
        # Scaling comes before updating, so the pods that are not replaced are the first to go.
        removed, recreated = gone[: max(-growth, 0)], gone[max(-growth, 0) :]
        claims = sorted(workload.claims(self._today), key=lambda claim: claim.name)
        in_waves = {name for wave in self._waves for name in (*wave.in_place, *wave.deleted)}
        return Forecast(
            workload=workload,
            is_new=self._change.live is None,
            desired=start.desired,
            in_place=tuple(sorted({pod.name for pod in touched} - {pod.name for pod in gone})),
            recreations=self._recreations(recreated, start),
            removed=tuple(sorted(pod.name for pod in removed)),
            added=max(growth, 0),
            claims_deleted=tuple(each for each in claims if _is_doomed(store.current(each)) and not _is_doomed(each)),
            waves=tuple(self._waves),
            pods_in_later_waves=len(self._disturbed.keys() - in_waves),
            min_available=fewest,
            stalls_passed=tuple(self._stalls_passed),
            waits=last.waits,
            assumptions=(*self._change.assumptions, *self._assumptions(touched)),
            warnings=(
                *(notice.message for notice in first.notices if not notice.event),
                *_failing_already(start),
                *self._loss_behind_stall(last),
            ),
        )

    def _loss_behind_stall(self, last: Plan) -> Iterator[str]:
        workload, end = self._workload, last.standing
        if not (end and workload.loses_claims_by_recreation) or all(wait.cause.is_hold for wait in last.waits):
            return
        policy = workload.update_policy
        routes = Routes(workload, end.history, self._rehearsal.context.manager)
        old = (pod for pod in end.pods if pod.name not in end.updated and pod.claim_names)
        due = min(len(routes.obstacles(old)), end.expected_updated - len(end.updated))
        if workload.claim_templates and due > 0 and policy is not UpdatePolicy.IN_PLACE_ONLY:
            yield f"once the stall ends, the update deletes the claims of {counted(due, 'more pod')}, not counted here"

    def _recreations(self, pods: list[Pod], start: Standing) -> tuple[Recreation, ...]:
        routes = Routes(self._workload, start.history, self._rehearsal.context.manager)
        groups: dict[Obstacle, list[str]] = defaultdict(list)
        for pod in pods:
            route = None if pod.name in start.updated else routes.of(pod)
            groups[route if isinstance(route, Obstacle) else self._other_cause(pod, start)].append(pod.name)
        return tuple(Recreation(tuple(sorted(names)), why.reason, why.paths) for why, names in groups.items())

    def _other_cause(self, pod: Pod, start: Standing) -> Obstacle:
        """Why a pod is replaced although the template does not demand it."""
        workload = self._workload
        if isinstance(workload, CloneSet):
            if pod.name in workload.scale_strategy.pods_to_delete:
                return Obstacle("it is listed for deletion", ("spec.scaleStrategy.podsToDelete",))
            if workload.is_marked_for_deletion(pod):
                return Obstacle(f"it has the label {SPECIFIED_DELETE_LABEL}")
            if start.max_surge and pod.name not in start.updated:
                reason = "a surge pod takes its place, even where an update in place is possible"
                return Obstacle(reason, (f"{workload.update_strategy.path}.maxSurge",))
        return Obstacle("it is due to be replaced")

    def _assumptions(self, touched: list[Pod]) -> Iterator[str]:
        if self._waves:
            yield "new and updated pods become ready"
        if self._cleared:
            yield f"what holds a name is cleared away in the end: {some_of(self._cleared)}"
        if self._has_met_hook:
            yield "the owners of its lifecycle hooks let each pod go on; the rollout waits for them"
        if any(BUDGET_ANNOTATION in pod.annotations for pod in touched):
            yield "its PodUnavailableBudget allows each step, though it may slow them"
        if CONTROL_ANNOTATION in self._workload.annotations:
            yield "the BatchRelease that has claimed it opens no further batch; each one would update more pods"


def _failing_already(start: Standing) -> Iterator[str]:
    starting = start.updated - start.available
    reasons = {pod.name: waiting_reason(pod) for pod in start.pods if pod.name in starting}
    if failing := [f"{name} ({reason})" for name, reason in reasons.items() if reason not in ("", *STARTING_REASONS)]:
        yield f"this template is failing already, in {some_of(failing)}; the forecast holds only if that mends"


def _relabels(action: Action) -> bool:
    return REVISION_LABEL in ((action.patch or {}).get("metadata", {}).get("labels") or ())


def _is_doomed(claim: Claim | None) -> bool:
    """Gone, going, or left to a pod that will take it along."""
    return (
        claim is None or claim.is_deleting or (bool(claim.owners) and all(ref["kind"] == "Pod" for ref in claim.owners))
    )
