"""The findings, the table and the gaps of a drain."""

from collections.abc import Iterator, Sequence

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.text import counted, name_all, some_of
from kubectl_kruise.diagnose.cluster_facts import ClusterFacts
from kubectl_kruise.diagnose.eviction import eviction_webhooks
from kubectl_kruise.diagnose.leaders import shows_life
from kubectl_kruise.diagnose.phrases import grouped
from kubectl_kruise.kind_api.summary import Mood, Section, State
from kubectl_kruise.model.budget import UnavailableBudget, budget_name
from kubectl_kruise.model.disruption_budget import DisruptionBudget
from kubectl_kruise.model.drained import is_skipped, is_static
from kubectl_kruise.model.lease import Lease
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.service import Service
from kubectl_kruise.model.upstream import KRUISE_MANAGER, ControllerDeployment
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.model.webhooks import ValidatingConfiguration
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.preflight.drain import losses
from kubectl_kruise.preflight.drain.evictions import (
    Eviction,
    Replacement,
    evictions_from,
    is_attended,
    kind_of_owner,
    mounted_pvcs,
    pods_on,
)
from kubectl_kruise.preflight.drain.obstacles import Obstacles
from kubectl_kruise.preflight.result import Gap, Preflight, unread

_MOODS = {"evicted": Mood.GOOD, "waits": Mood.BUSY, "refused": Mood.BAD, "skipped": Mood.IDLE}
_REPLACEMENTS = {
    Replacement.ELSEWHERE: "on another node",
    Replacement.SAME_NODE: "on the same node",
    Replacement.VOLUME_BOUND: "waits for its volume",
    Replacement.NO_ROOM: "waits for a node",
    Replacement.NO_CONTROLLER: "waits for a controller",
    Replacement.NONE: "none",
    Replacement.UNKNOWN: "unknown",
}


def drain_preflight(nodes: Sequence[str], cluster: ClusterFacts) -> Preflight:
    snapshot = cluster.snapshot
    if cluster.knows(Node) and (missing := [name for name in nodes if not snapshot.get(Node, "", name)]):
        known = some_of(sorted(node.name for node in snapshot.all(Node)))
        raise UserError(f'node "{missing[0]}" not found', remedy=f"the nodes are {known}" if known else "there is none")
    pods, evictions = pods_on(nodes, snapshot), evictions_from(nodes, cluster)
    obstacles = Obstacles(evictions, cluster)
    findings = [
        *obstacles.findings,
        *losses.deleted_pvcs(evictions, snapshot),
        *losses.stranded_pods(evictions),
        *losses.emptied_services(evictions, obstacles.answers, snapshot),
        *losses.unmanaged_pods(evictions),
        *losses.scratch_data(evictions),
        *losses.returning_pods(evictions),
    ]
    counts = (len(obstacles.refused), "may be refused"), (len(pods) - len(evictions), "skipped")
    summary = ", ".join([f"{counted(len(evictions), 'pod')} to evict", *(f"{n} {what}" for n, what in counts if n)])
    summary += "" if cluster.knows(Pod) else ", of those that could be read"
    deciding = {*_deciding([each.pod for each in evictions], cluster)}
    gaps = [*unread(snapshot, snapshot.unknown, deciding), *obstacles.gaps(), *_unmodelled(evictions)]
    table = _table(pods, evictions, obstacles)
    return Preflight(f"drain {some_of(nodes)}", summary, cluster.context.now, findings, [table], gaps)


def _deciding(pods: Sequence[Pod], cluster: ClusterFacts) -> Iterator[type[Object]]:
    """The kinds that could hold an error for these pods."""
    snapshot = cluster.snapshot
    # Without the nodes, a misspelt name would pass as an empty node.
    yield from (Pod, Node)
    for pod in pods:
        kind = kind_of_owner(pod, cluster)
        yield from (PVC,) if pod.pvc_names else ()
        if not pod.is_active:
            continue
        yield from (DisruptionBudget, Service) if pod.phase != "Pending" else ()
        yield from (UnavailableBudget,) if budget_name(pod) and pod.has_ready_condition else ()
        yield from (Volume,) if any(pvc.volume_name for pvc in mounted_pvcs(pod, snapshot)) else ()
        if kind and pod.pvc_names and issubclass(kind.view, Workload) and kind.view.loses_pvcs_by_recreation:
            yield kind.view
        if kind and not is_attended(kind, pod.namespace, cluster):
            yield from (Lease, ControllerDeployment)
    if pods and not shows_life(KRUISE_MANAGER, cluster):
        # Its webhook may have outlived it.
        yield ValidatingConfiguration
        yield from (Service,) if any(eviction_webhooks(pod, snapshot) for pod in pods) else ()


def _unmodelled(evictions: Sequence[Eviction]) -> Iterator[Gap]:
    doubts = {each.pod: each.why for each in evictions if each.replacement is Replacement.UNKNOWN and each.why}
    for (namespace, why), pods in grouped(doubts, lambda pod: (pod.namespace, doubts[pod])).items():
        subject = f"{name_all('pod', pods)} in {namespace}"
        yield Gap(subject, f"whether a replacement finds a node depends on {why}", may_hide_error=False)


def _table(pods: Sequence[Pod], evictions: Sequence[Eviction], obstacles: Obstacles) -> Section:
    by_pod = {each.pod: each for each in evictions}

    def eviction(pod: Pod) -> str:
        if pod not in by_pod:
            return "skipped"
        return "refused" if pod in obstacles.refused else "waits" if pod in obstacles.delayed else "evicted"

    def row(pod: Pod) -> tuple[str, str, State, str]:
        replacement = _REPLACEMENTS[by_pod[pod].replacement] if pod in by_pod else "-"
        return pod.namespace, losses.owner_name(pod) or "-", State(eviction(pod), _MOODS[eviction(pod)]), replacement

    needs = {
        "--ignore-daemonsets": any(is_skipped(pod) and not is_static(pod) for pod in pods),
        "--delete-emptydir-data": any(losses.volumes_of_type(pod, "emptyDir") for pod in by_pod),
        "--force": any(map(losses.is_unmanaged, by_pod)),
    }
    flags = [flag for flag, is_needed in needs.items() if is_needed]
    entries = [
        {
            "namespace": pod.namespace,
            "name": pod.name,
            "node": pod.node_name,
            "owner": losses.owner_name(pod) or None,
            "eviction": eviction(pod),
            "replacement": by_pod[pod].replacement.value if pod in by_pod else None,
            "deletedClaims": [pvc.name for pvc in by_pod[pod].pvcs] if pod in by_pod else [],
        }
        for pod in pods
    ]
    return Section(
        "Pods",
        ("NAMESPACE", "OWNER", "EVICTION", "REPLACEMENT", "PODS"),
        [[*key, [pod.name for pod in group]] for key, group in grouped(pods, row).items()],
        [("kubectl drain needs", " ".join(flags))] if flags else [],
        {"pods": entries, "drainFlags": flags},
    )
