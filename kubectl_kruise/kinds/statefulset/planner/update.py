"""Chooses the pods of a StatefulSet that are deleted on request or updated now."""

from kubectl_kruise.common.text import counted, name_all
from kubectl_kruise.kinds.statefulset.planner.members import Members
from kubectl_kruise.kinds.statefulset.planner.removal import Removals
from kubectl_kruise.kinds.statefulset.planner.resizing import Resizing
from kubectl_kruise.model.in_place_record import InPlaceChange
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.update_policy import UpdatePolicy
from kubectl_kruise.planner.actions import Step
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.in_place.completion import is_complete
from kubectl_kruise.planner.in_place.recreation import may_recreate
from kubectl_kruise.planner.in_place.steps import in_place_step
from kubectl_kruise.planner.lifecycle import enter_state
from kubectl_kruise.planner.plan import Cause
from kubectl_kruise.planner.upkeep import corruption, due_state
from kubectl_kruise.planner.waits import hold_on_delete, hold_paused

_WITH_A_HOOK = (LifecycleState.PREPARING_DELETE, LifecycleState.PREPARING_UPDATE)
_MARKED = "it is marked for deletion"


class Update:
    def __init__(self, draft: Draft, members: Members, removals: Removals) -> None:
        self._draft = draft
        self._members = members
        self._removals = removals
        self._set = members.statefulset
        self._strategy = members.strategy
        self._resizing = Resizing(draft, self._set)
        self._seated = [pod for pod in members.seated.values() if not pod.is_deleting]
        self._due = set(members.due)
        # The pods that are out of service, or that this pass takes out.
        self._down = {pod: None for pod in members.seated.values() if self._is_down(pod)}
        self._resumed: set[Pod] = set()

    def roll(self) -> None:
        if self._strategy.paused:
            return
        for pod in self._seated:
            self.resume(pod)
        marked = [pod for pod in reversed(self._seated) if self._set.is_marked_for_deletion(pod)]
        self._delete_marked(marked)
        behind = [pod for pod in self._members.window if pod in self._due or not self._resizing.fits(pod)]
        for position, pod in enumerate(behind):
            if not self._take_down(pod):
                more = counted(len(behind) - position, "more pod" if position else "pod")
                self._draft.wait(
                    Cause.UPDATE_BUDGET, f"{more} to update, but {self._describe_budget()}", self._down, pod.name
                )
                return
            if pod not in self._resumed and not (self._resizing.grow(pod) and self._update(pod)):
                return

    def resume(self, pod: Pod) -> None:
        """Go on with a pod that was handed to a hook. It is out of service, so it needs no budget and waits no turn."""
        if self._strategy.paused or pod.state not in _WITH_A_HOOK or self._set.ordinal_of(pod) in self._members.surplus:
            return
        self._resumed.add(pod)
        if self._set.is_marked_for_deletion(pod):
            self._removals.remove(pod, _MARKED)
        elif pod in self._due and self._resizing.grow(pod):
            self._update(pod)

    def take_back(self) -> None:
        """Return to service the pods that were handed to a hook for a reason that no longer holds."""
        for pod in self._seated:
            if pod.state not in _WITH_A_HOOK or pod.is_finished or self._set.is_marked_for_deletion(pod):
                continue
            if pod.state == LifecycleState.PREPARING_DELETE and not (pod in self._due and self._needs_recreating(pod)):
                state, reason = LifecycleState.NORMAL, "it is no longer to be deleted"
            elif (
                pod.state == LifecycleState.PREPARING_UPDATE
                and pod not in self._due
                and pod.name not in self._members.updated
            ):
                state, reason = LifecycleState.UPDATED, "it is no longer to be updated"
            else:
                continue
            if not self._draft.touches(pod):
                action = enter_state(pod, state, reason, self._draft.now)
                self._draft.add(Step(f"tend {pod}", (action,), failure_condition=self._set.update_failure_condition))

    def report_holds(self) -> None:
        """Say what keeps pods as they are on purpose."""
        draft, strategy = self._draft, self._strategy
        old = [pod for pod in self._seated if pod.name not in self._members.updated]
        marked = [pod for pod in self._seated if self._set.is_marked_for_deletion(pod)]
        if old and strategy.on_delete:
            hold_on_delete(draft, len(old), old)
        elif self._due and strategy.paused:
            hold_paused(draft, len(self._due), old)
        elif old and not self._due:
            reason = f"partition {strategy.partition} keeps {counted(len(old), 'pod')} from being updated"
            draft.wait(Cause.PARTITION, reason, old)
        if marked and strategy.paused:
            draft.wait(
                Cause.PAUSED, f"the update is paused, and with it the deletion of {name_all('pod', marked)}", marked
            )
        self._resizing.wait_for(self._seated)

    def _delete_marked(self, marked: list[Pod]) -> None:
        passed_over = [pod for pod in marked if not self._take_down(pod)]
        for pod in marked:
            if pod in self._down and pod not in self._resumed:
                self._removals.remove(pod, _MARKED)
        if passed_over:
            reason = f"{name_all('pod', passed_over)} to delete, but {self._describe_budget()}"
            self._draft.wait(Cause.DELETE_BUDGET, reason, passed_over)

    def _update(self, pod: Pod) -> bool:
        """False if the pod cannot be updated, which halts the update."""
        draft, target = self._draft, self._members.history.update
        if pod not in self._due or not self._is_free(pod):
            return True
        route = self._members.routes.of(pod)
        if isinstance(route, InPlaceChange):
            grace = self._strategy.grace_seconds
            step = in_place_step(
                draft, self._set, pod, target, route, grace_seconds=grace, tracks_state=bool(pod.state)
            )
            return step is None or pod.state == LifecycleState.PREPARING_DELETE or draft.add(step)
        if not may_recreate(draft, self._set, pod, route):
            return False
        self._removals.remove(pod, f"recreate at {target.name}: {route}")
        return True

    def _is_free(self, pod: Pod) -> bool:
        """Whether nothing else has to happen to the pod first."""
        if pod.is_finished or self._draft.touches(pod) or self._set.is_marked_for_deletion(pod) or corruption(pod):
            return False
        # Its lifecycle state decides which hook it meets, so a pod that is due to leave one does that first.
        is_settled = due_state(self._draft, self._set, pod, self._members.history.update) == pod.state
        return is_settled and pod.in_place.grace is None and self._resizing.lets_update(pod)

    def _needs_recreating(self, pod: Pod) -> bool:
        return bool(self._members.routes.obstacles([pod])) and self._strategy.policy is not UpdatePolicy.IN_PLACE_ONLY

    def _is_down(self, pod: Pod) -> bool:
        if pod.name not in self._members.available or corruption(pod):
            return True
        return not is_complete(pod, self._draft.manager) or bool(self._resizing.unready(pod))

    def _take_down(self, pod: Pod) -> bool:
        if self._members.vacancies + len(self._down) < self._members.max_unavailable:
            self._down[pod] = None
        return pod in self._down

    def _describe_budget(self) -> str:
        written, replicas = self._strategy.max_unavailable, self._set.replicas
        limit = written.describe(replicas)
        limit = f"{limit} allows {self._members.max_unavailable}" if written.is_percentage else f"is {limit}"
        down = self._members.vacancies + len(self._down)
        verb = "is" if down == 1 else "are"
        return f"maxUnavailable {limit}, and {down} of {counted(replicas, 'pod')} {verb} down"
