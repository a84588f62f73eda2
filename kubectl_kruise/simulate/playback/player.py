"""Carries out plans as the controller would, and lets the cluster and the clock answer."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.planning import plan
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.planner.actions import Action, Step
from kubectl_kruise.planner.context import Memory, Tally
from kubectl_kruise.planner.plan import Plan
from kubectl_kruise.simulate.playback.reactions import Reactions
from kubectl_kruise.simulate.playback.store import Rejected, StaleWrite, Store


@dataclass(frozen=True, slots=True)
class ActionResult:
    action: Action
    error: Rejected | None = None


class Playback:
    """The objects that it is given are never changed: `snapshot` is a new one, and holds what becomes of them."""

    def __init__(self, objects: Iterable[Object], context: Context) -> None:
        self.store = Store(objects, context.now, context.server_version)
        self.snapshot = self.store.snapshot
        self.context = context
        # By the UID of the workload.
        self.memories: dict[str, Memory] = {}
        self._reactions = Reactions(self.store, version=context.server_version)
        self._passes = 0

    def plan(self, workload: Managed) -> Plan:
        """Plan for the workload as it is now. It must still exist."""
        self._passes += 1
        memory, seed = self.memories.get(workload.uid, Memory()), self.context.seed + self._passes
        context = replace(self.context, now=self.store.now, memory=memory, seed=seed)
        return plan(self.store.current(workload) or workload, self.snapshot, context)

    def writes(self, planned: Plan, choose: Callable[[int], int] | None = None) -> Iterator[ActionResult]:
        """Make the plan's writes, one per item taken. To stop taking is to kill the controller.

        `choose(n)` says which of the n unfinished steps goes next. Without it they run one after another.
        """
        versions: dict[str, str] = {}
        for step in planned.first:
            for outcome in self._run(planned.workload, step, versions):
                yield outcome
                if outcome.error:
                    return
        running = [self._run(planned.workload, step, versions) for step in reversed(planned.steps)]
        while running:
            position = choose(len(running)) if choose else -1
            if made := next(running[position], None):
                yield made
            else:
                del running[position]
        if planned.status:
            yield from self._run(planned.workload, planned.status, versions)

    def apply(self, planned: Plan) -> list[ActionResult]:
        return list(self.writes(planned))

    def react(self, chosen: Callable[[Object], bool] | None = None) -> bool:
        """Let the nodes and built-in controllers answer every change, or those to the `chosen` objects."""
        return self._reactions.run(chosen)

    def play(self, workloads: Callable[[], Sequence[Managed]], *, until: float = float("inf")) -> Iterator[Plan]:
        """Plan, write, react and let time pass, until nothing more would happen by `until`.

        Each plan is yielded before it is carried out. A caller that cannot trust the planners to rest sets a limit.
        """
        while True:
            is_busy = self.react()
            alarms = [self._reactions.wake_at]
            for workload in workloads():
                planned = self.plan(workload)
                yield planned
                is_busy |= bool(self.apply(planned))
                alarms.append(planned.wake_at)
            if not (is_busy or self.store.changed):
                due = [alarm for alarm in alarms if alarm is not None and self.store.now < alarm <= until]
                if not due:
                    return
                self.store.now = min(due)

    def admit(self, action: Action) -> None:
        """Raise Rejected for a write that admission would refuse. Here nothing is refused."""

    def _run(self, workload: Managed, step: Step, versions: dict[str, str]) -> Iterator[ActionResult]:
        for action in step.actions:
            try:
                if action.dry_run_first:
                    self.admit(action.dry_run_first)
                self.admit(action)
                written = self.store.apply(action, versions.get(action.target.uid, ""))
            except Rejected as error:
                if not isinstance(error, StaleWrite):
                    self._remember(workload, refusals={step.subject: str(error)})
                yield ActionResult(action, error)
                return
            if action.is_guarded:
                versions[written.uid] = written.resource_version
            yield ActionResult(action)
        if step.tally:
            before = self.memories.get(workload.uid, Memory()).tallies.get(step.tally)
            self._remember(workload, tallies={step.tally: Tally(before.count + 1 if before else 1, self.store.now)})

    def _remember(
        self, workload: Managed, refusals: dict[str, str] | None = None, tallies: dict[str, Tally] | None = None
    ) -> None:
        old = self.memories.get(workload.uid, Memory())
        self.memories[workload.uid] = Memory({**old.refusals, **(refusals or {})}, {**old.tallies, **(tallies or {})})
