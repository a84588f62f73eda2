"""The rolling update: which nodes of the window get a new pod now."""

from kubectl_kruise.common.text import counted, name_all
from kubectl_kruise.kinds.daemonset.planner.fleet import DaemonSetPods, Host, is_leaving, is_live
from kubectl_kruise.kinds.daemonset.planner.writes import Writes
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.in_place.qualify import Obstacle, Routes
from kubectl_kruise.planner.in_place.recreation import may_recreate
from kubectl_kruise.planner.in_place.steps import in_place_step
from kubectl_kruise.planner.plan import Cause
from kubectl_kruise.planner.upkeep import corruption


def admitted(draft: Draft, fleet: DaemonSetPods) -> list[Host]:
    """The nodes whose only pod is old and may be replaced now. The budget that stops the others becomes a wait."""
    due = [host for host in fleet.window if _is_due(fleet, host)]
    if not due:
        return []
    is_busy = _is_surging if fleet.strategy.surges else _is_down
    busy = [host for host in fleet.window if is_busy(fleet, host)]
    # Replacing a pod that is not available costs nothing, and the update may be its cure.
    broken = [host for host in due if host.present[0].name not in fleet.available]
    sound = [host for host in due if host.present[0].name in fleet.available]
    room = max((fleet.max_surge or fleet.max_unavailable) - len(busy), 0)
    if left := len(sound[room:]):
        waiting = counted(left, "more node" if broken or room else "node")
        pods = [pod for host in busy for pod in host.pods if pod.name not in fleet.serving]
        draft.wait(
            Cause.UPDATE_BUDGET,
            f"{waiting} to update, but {_describe_budget(fleet, busy + sound[:room])}",
            pods,
            sound[room].present[0].name,
        )
    return broken + sound[:room]


def update_pods(draft: Draft, fleet: DaemonSetPods, writes: Writes) -> None:
    daemonset, target = fleet.daemonset, fleet.history.update
    routes = Routes(daemonset, fleet.history, draft.manager)
    for host in admitted(draft, fleet):
        [pod] = host.present
        if fleet.strategy.surges:
            writes.create(host, f"gets a pod of {target.name} beside {pod.name}")
            continue
        route = routes.of(pod)
        if isinstance(route, Obstacle):
            if may_recreate(draft, daemonset, pod, route):
                writes.remove(pod, f"recreate at {target.name} on node {host.name}: {route}")
        elif step := in_place_step(draft, daemonset, pod, target, route, tracks_state=False):
            writes.update(step)


def _is_due(fleet: DaemonSetPods, host: Host) -> bool:
    if len(host.present) != 1:
        return False
    [pod] = host.present
    return pod.name not in fleet.new and is_live(pod) and not corruption(pod)


def _is_down(fleet: DaemonSetPods, host: Host) -> bool:
    staying = [pod for pod in host.present if not is_leaving(pod)]
    return len(staying) != 1 or staying[0].name not in fleet.serving


def _is_surging(fleet: DaemonSetPods, host: Host) -> bool:
    if len(host.present) < 2:
        return False
    new = [pod for pod in host.present if pod.name in fleet.new]
    old = [pod for pod in host.present if pod.name not in fleet.new]
    return len(new) != 1 or len(old) != 1 or (not is_leaving(old[0]) and new[0].name not in fleet.serving)


def _describe_budget(fleet: DaemonSetPods, spenders: list[Host]) -> str:
    strategy = fleet.strategy
    name, amount = ("maxSurge", strategy.max_surge) if strategy.surges else ("maxUnavailable", strategy.max_unavailable)
    return f"{name} {amount.describe(fleet.desired)} is taken up by {name_all('node', spenders)}"
