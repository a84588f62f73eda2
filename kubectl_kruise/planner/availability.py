"""Says what each pod that is not available is waiting for, in one wait per cause."""

from collections import defaultdict
from collections.abc import Iterable

from kubectl_kruise.common.text import name_all, some_of
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.in_place.completion import unsettled
from kubectl_kruise.planner.lifecycle import hook_wait
from kubectl_kruise.planner.plan import Cause
from kubectl_kruise.planner.upkeep import corruption

# Availability begins strictly after minReadySeconds, so waking on the dot would find nothing to do.
_MOMENT = 0.05


def wait_for_pods(draft: Draft, workload: Workload, pods: Iterable[Pod], available: frozenset[str]) -> None:
    groups: dict[tuple[Cause, str], list[Pod]] = defaultdict(list)
    for pod in pods:
        if error := corruption(pod):
            groups[Cause.CORRUPT_POD, f"left alone, because {error.path} {error.problem}"].append(pod)
        elif pod.name not in available and not draft.touches(pod):
            groups[_obstacle(draft, workload, pod)].append(pod)
    for (cause, text), group in groups.items():
        draft.wait(cause, f"{name_all('pod', group)}: {text}", group)


def _obstacle(draft: Draft, workload: Workload, pod: Pod) -> tuple[Cause, str]:
    if text := hook_wait(pod, workload.lifecycle):
        return Cause.HOOK, text
    state, grace = pod.in_place.state, pod.in_place.grace
    if grace:
        return Cause.GRACE_PERIOD, f"in a grace period of {grace.grace_seconds}s before an in-place update"
    if state and not pod.is_serving and (text := unsettled(pod, state, draft.manager)):
        return Cause.IN_PLACE, f"updating in place; {text}"
    if state and state.remaining.names:
        return (
            Cause.IN_PLACE,
            f"updating in place; the next containers wait for {some_of(state.required_ready)} to be ready",
        )
    if pod.state == LifecycleState.PREPARING_UPDATE:
        return Cause.NOT_READY, f"out of service in {pod.state} until the update goes on"
    if not pod.node_name:
        return Cause.NOT_READY, "not scheduled"
    since = pod.condition_since("Ready")
    if pod.is_serving and since is not None:
        draft.wake_at(since + workload.min_ready_seconds + _MOMENT)
        return Cause.MIN_READY, f"ready for less than minReadySeconds ({workload.min_ready_seconds})"
    return Cause.NOT_READY, "not ready"
