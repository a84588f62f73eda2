"""What a DaemonSet of either kind waits for, apart from its budget."""

from kubectl_kruise.common.text import counted, name_all
from kubectl_kruise.kinds.daemonset.planner.fleet import DaemonSetPods, Host, is_live
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.planner.availability import wait_for_pods
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.plan import Cause
from kubectl_kruise.planner.waits import hold_on_delete, hold_paused


def report_holds(draft: Draft, fleet: DaemonSetPods) -> bool:
    """Say what keeps pods old on purpose. True if no pod is to be updated."""
    strategy, outdated = fleet.strategy, fleet.outdated
    if not outdated:
        return True
    if strategy.on_delete:
        hold_on_delete(draft, len(outdated), _pods_on(outdated))
        return True
    window = set(fleet.window)
    due = [host for host in outdated if host in window]
    if due and strategy.paused:
        hold_paused(draft, len(due), _pods_on(due))
    elif not due:
        _report_outside_window(draft, fleet)
    return strategy.paused or not due


def report_pods(draft: Draft, fleet: DaemonSetPods) -> None:
    if not fleet.knows_nodes:
        reason = f"the nodes are unknown, so no pod is created, updated or removed: {draft.snapshot.unknown[Node]}"
        draft.wait(Cause.NODES_UNKNOWN, reason)
    wait_for_pods(draft, fleet.daemonset, fleet.watched, fleet.serving)
    # Without surge it keeps its node from getting another. With surge, the status still counts it for that node.
    if going := [pod for host in fleet.eligible for pod in host.pods if pod.is_deleting]:
        draft.wait(Cause.NODE_HELD, f"{name_all('pod', going)}: still terminating", going)


def _report_outside_window(draft: Draft, fleet: DaemonSetPods) -> None:
    selector = fleet.strategy.nodes
    unselected = [host for host in fleet.outdated if selector and not selector.matches(host.node.labels)]
    if unselected:
        reason = f"the update's node selector {selector} leaves out {name_all('node', unselected)}"
        draft.wait(Cause.PARTITION, reason, _pods_on(unselected))
    if kept := [host for host in fleet.outdated if not selector or selector.matches(host.node.labels)]:
        partition = fleet.strategy.partition.describe(fleet.desired)
        reason = f"partition {partition} keeps {counted(len(kept), 'pod')} from being updated"
        draft.wait(Cause.PARTITION, reason, _pods_on(kept))


def _pods_on(hosts: list[Host]) -> list[Pod]:
    return [pod for host in hosts for pod in host.present if is_live(pod)]
