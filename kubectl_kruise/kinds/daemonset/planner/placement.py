"""Gives each eligible node a pod, and removes the pods that have failed or have no place."""

from kubectl_kruise.common.text import name_all
from kubectl_kruise.kinds.daemonset.planner.fleet import DaemonSetPods, Host, is_leaving, is_live
from kubectl_kruise.kinds.daemonset.planner.writes import Writes
from kubectl_kruise.kinds.daemonset.view import AdvancedDaemonSet
from kubectl_kruise.model.eligibility import Fit, node_of
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.plan import Cause

_LONGEST_BACKOFF = 900


def place_pods(draft: Draft, daemonset: AdvancedDaemonSet, fleet: DaemonSetPods, writes: Writes) -> None:
    vacant = []
    for host in fleet.hosts:
        is_clear = _clear(draft, fleet, writes, host)
        is_free = is_clear and not any(map(is_live, host.pods)) if fleet.strategy.surges else not host.pods
        if is_free and host.fit is Fit.ELIGIBLE:
            vacant.append(host)
    # A bound pod whose node is gone is Kubernetes' to collect. And an empty list of nodes is too little to go by.
    for pod in fleet.strays:
        if fleet.hosts and not (pod.node_name or pod.is_deleting):
            writes.remove(pod, f"node {node_of(pod)} no longer exists")
    for host in _within_partition(draft, daemonset, fleet, vacant):
        writes.create(host, "has no pod")


def _clear(draft: Draft, fleet: DaemonSetPods, writes: Writes, host: Host) -> bool:
    """Remove what must not stay on this node. False while a pod that has ended stays there all the same."""
    live: list[Pod] = []
    ended: list[Pod] = []
    for pod in host.present:
        if host.fit is Fit.EXCLUDED:
            writes.remove(pod, f"node {host.name} {host.misfit}")
        elif is_leaving(pod):
            writes.remove(pod, "the preDelete hook has let it go")
        else:
            (ended if pod.is_finished else live).append(pod)
    if len(live) > 1:
        for pod, reason in _surplus(fleet, host, live):
            writes.remove(pod, reason)
    return not ended or (_remove_ended(draft, fleet, writes, host, ended[0]) and len(ended) == 1)


def _surplus(fleet: DaemonSetPods, host: Host, live: list[Pod]) -> list[tuple[Pod, str]]:
    new = next((pod for pod in live if pod.revision_label in fleet.hashes), None)
    # When the template changes in mid-surge both pods are old, and the one that serves must stay, senior or not.
    olds = (pod for pod in live if pod.revision_label not in fleet.hashes)
    old = min(olds, key=lambda pod: pod.name not in fleet.available, default=None)
    kept = (new, old) if fleet.strategy.surges else (live[0],)
    surplus = [(pod, f"node {host.name} keeps another pod") for pod in live if pod not in kept]
    if fleet.strategy.surges and new and old:
        if new.name in fleet.available:
            surplus.append((old, f"node {host.name} has an available, updated pod in {new.name}"))
        elif not old.has_ready_condition:
            surplus.append((old, f"it is not ready, and has a successor in {new.name}"))
    return surplus


def _remove_ended(draft: Draft, fleet: DaemonSetPods, writes: Writes, host: Host, pod: Pod) -> bool:
    """A node that rejects every pod would otherwise be sent one after another, as fast as it can fail them."""
    key = f"ended on {host.name} in generation {fleet.daemonset.status.get('observedGeneration')}"
    if tally := draft.context.memory.tallies.get(key):
        delay = min(2 ** min(tally.count - 1, 16), _LONGEST_BACKOFF)
        if draft.now < tally.last_at + delay:
            draft.wake_at(tally.last_at + delay)
            reason = f"{name_all('pod', [pod])}: {pod.phase} on node {host.name}, as was the one before"
            draft.wait(Cause.BACKOFF, f"{reason}; backing off for {delay}s", [pod])
            return False
    if not writes.remove(pod, f"it has {pod.phase.lower()} on node {host.name}", tally=key):
        return False
    draft.warn(f"pod {pod.name} has {pod.phase.lower()} on node {host.name}; replacing it", event="FailedDaemonPod")
    return True


def _within_partition(
    draft: Draft, daemonset: AdvancedDaemonSet, fleet: DaemonSetPods, vacant: list[Host]
) -> list[Host]:
    if not (vacant and fleet.partition and daemonset.scales_by_partition) or fleet.strategy.on_delete:
        return vacant
    room = max(fleet.desired - fleet.partition - sum(map(fleet.has_new, fleet.eligible)), 0)
    if held := vacant[room:]:
        partition = fleet.strategy.partition.describe(fleet.desired)
        draft.wait(Cause.PARTITION, f"partition {partition} keeps {name_all('node', held)} from getting a pod")
    return vacant[:room]
