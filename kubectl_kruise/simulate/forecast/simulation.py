"""A playback in which everyone else does their part, so that a rollout goes as far as its own spec lets it."""

from collections.abc import Iterable
from dataclasses import replace

from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.model.budget import UnavailableBudget
from kubectl_kruise.model.in_place_record import RECORD_ANNOTATIONS, RUNTIME_ANNOTATION
from kubectl_kruise.model.lifecycle import Hook, LifecycleState
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import KRUISE_GATE, KRUISE_GATES, Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.plan import Cause, Plan
from kubectl_kruise.planner.revisions import NOTE_REVISION
from kubectl_kruise.planner.upkeep import corruption
from kubectl_kruise.simulate.forecast.change import Change
from kubectl_kruise.simulate.kubelet import with_condition
from kubectl_kruise.simulate.node import daemon_report
from kubectl_kruise.simulate.playback import Playback
from kubectl_kruise.simulate.playback.reactions import Reactions


class Simulation(Playback):
    def __init__(self, objects: Iterable[Object], context: Context) -> None:
        # Each setting of an unread gate gets a forecast of its own, so this one takes the assumed settings as true.
        context = replace(context, manager=replace(context.manager, are_gates_guessed=False))
        # A budget paces a rollout, and changes nothing of what it does.
        super().__init__((item for item in objects if not isinstance(item, UnavailableBudget)), context)
        self._reactions = Reactions(self.store, faults=False)

    def store_change(self, change: Change) -> Workload:
        live, edited = change.live, change.edited
        if live is None:
            return self.store.create(edited)
        # What a controller does ahead of any edit, such as noting which revision stands for the template.
        self.apply(Plan(live, first=tuple(step for step in self.plan(live).first if step.subject == NOTE_REVISION)))
        stored = self.store.current(live) or live
        noted = {key: value for key, value in stored.annotations.items() if live.annotations.get(key) != value}
        metadata = edited.metadata | {"annotations": {**edited.annotations, **noted}}
        return self.store.replace(stored, edited.raw | {"metadata": metadata})

    def start_pods(self, pods: Iterable[Pod]) -> None:
        """Let the nodes look at pods that nothing else will touch."""
        self.store.changed.update({pod.uid: pod for pod in pods})

    def answer(self, workload: Workload, planned: Plan) -> bool:
        """Once the planner only waits, play the owners of hooks and readiness gates, and kruise-daemon.

        True if a hook had to let a pod go.
        """
        if planned.first or planned.steps:
            return False
        has_met_hook = False
        if planned.replica_status:
            for each in planned.replica_status.starting:
                self._open_gates(each)
        for wait in planned.waits:
            waited_on = (self.store.current(item) for item in wait.objects if isinstance(item, Pod))
            if wait.cause is Cause.HOOK:
                has_met_hook = True
                for pod in filter(None, waited_on):
                    self.store.patch(pod, {"metadata": _hook_answer(workload, pod)})
            elif wait.cause is Cause.IN_PLACE:
                for pod in filter(None, waited_on):
                    self._report_env(pod)
        return has_met_hook

    def recover(self, obstacles: Iterable[Object]) -> None:
        """The one way past a stall: a pod that is only unready starts anew, and any other obstacle is gone."""
        for item in obstacles:
            if isinstance(item, Pod) and item.is_active:
                self._open_gates(self._restarted(self._repaired(item)))
            else:
                self.store.remove(item)

    def set_lost_nodes(self, *, are_back: bool) -> None:
        self._reactions = Reactions(self.store, faults=False, lost_nodes=not are_back)

    def _repaired(self, pod: Pod) -> Pod:
        """No node ends these two: an in-place record that cannot be read, and somebody's hold on Kruise's gate."""
        if corruption(pod):
            pod = self.store.patch(pod, {"metadata": {"annotations": dict.fromkeys(RECORD_ANNOTATIONS)}})
        if pod.condition(KRUISE_GATE) == "False":
            pod = self.store.patch(pod, {"status": with_condition(pod.status, KRUISE_GATE, True, self.store.now)})
        return pod

    def _restarted(self, pod: Pod) -> Pod:
        """A node starts each container that has no state."""
        self.start_pods([pod])
        fields = (field for field in ("initContainerStatuses", "containerStatuses") if pod.status.get(field))
        status = {field: [each | {"state": {}} for each in pod.status[field]] for field in fields}
        return self.store.patch(pod, {"status": status})

    def _open_gates(self, pod: Pod) -> None:
        """Those of other controllers, such as a load balancer's."""
        status = pod.status
        for gate in (each.get("conditionType") for each in pod.spec.get("readinessGates") or ()):
            if gate not in KRUISE_GATES:
                status = with_condition(status, gate, True, self.store.now)
        if status != pod.status:
            self.store.replace(pod, pod.raw | {"status": status})

    def _report_env(self, pod: Pod) -> None:
        if RUNTIME_ANNOTATION not in pod.annotations or corruption(pod):
            return
        self._reactions.carry_out(pod, daemon_report(pod, self.store.now))


def _hook_answer(workload: Workload, pod: Pod) -> Json:
    lifecycle = workload.lifecycle
    match pod.state:
        case LifecycleState.PREPARING_DELETE:
            return _let_go(pod, lifecycle.pre_delete)
        case LifecycleState.PREPARING_UPDATE:
            return _let_go(pod, lifecycle.in_place_update)
        case LifecycleState.PREPARING_NORMAL:
            return _take(pod, lifecycle.pre_normal)
    return _take(pod, lifecycle.in_place_update)


def _let_go(pod: Pod, hook: Hook) -> Json:
    kept = [name for name in pod.finalizers if name not in hook.finalizers]
    return {"labels": dict.fromkeys(hook.labels), "finalizers": kept}


def _take(pod: Pod, hook: Hook) -> Json:
    return {"labels": dict(hook.labels), "finalizers": list(dict.fromkeys([*pod.finalizers, *hook.finalizers]))}
