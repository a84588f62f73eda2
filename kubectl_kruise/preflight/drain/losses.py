"""What is lost or down once the pods are evicted."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from kubectl_kruise.common.text import name_all, some_of
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.eviction import Answer, Demand
from kubectl_kruise.diagnose.losses import describe_pvc, retain_volumes
from kubectl_kruise.diagnose.phrases import by_reason, grouped, verb
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.drained import controller_of
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import ADVANCED_DAEMONSETS
from kubectl_kruise.model.service import Service
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.preflight.data import severity_of_deleting
from kubectl_kruise.preflight.drain.evictions import Eviction, Replacement


def owner_name(pod: Pod) -> str:
    owner = controller_of(pod)
    return owner.target if owner else ""


def _by_owner(evictions: Iterable[Eviction]) -> Iterator[tuple[str, list[Pod], list[Eviction]]]:
    """With the words that follow the pods' names, such as `of cloneset/web in shop`."""
    by_pod = {each.pod: each for each in evictions}
    for (namespace, owner), pods in grouped(by_pod, lambda pod: (pod.namespace, owner_name(pod))).items():
        yield f"of {owner} in {namespace}" if owner else f"in {namespace}", pods, [by_pod[pod] for pod in pods]


def _reasons(evictions: Sequence[Eviction]) -> list[str]:
    why = {each.pod: each.why for each in evictions}
    return by_reason("pod", [*why], why.__getitem__)


def deleted_pvcs(evictions: Sequence[Eviction], snapshot: Snapshot) -> Iterator[Finding]:
    for place, pods, group in _by_owner(each for each in evictions if each.pvcs):
        pvcs = [pvc for each in group for pvc in each.pvcs]
        is_owned = all(pvc in snapshot.owned_by(type(pvc), each.pod) for each in group for pvc in each.pvcs)
        yield Finding(
            "drain-deletes-pvcs",
            severity_of_deleting(pvcs, snapshot),
            f"evicting {name_all('pod', pods)} {place} deletes {name_all('PVC', pvcs)}",
            [*pvcs, *pods],
            "If the data matters, snapshot it or set the volumes to Retain first.",
            [
                "a PVC goes with the pod that owns it"
                if is_owned
                else "PVC reuse is off, so a replacement starts empty",
                *by_reason("PVC", pvcs, lambda pvc: f"size {describe_pvc(pvc, snapshot)}"),
            ],
            retain_volumes(pvcs, snapshot),
            page="drain",
        )


def stranded_pods(evictions: Sequence[Eviction]) -> Iterator[Finding]:
    for fate, severity, what, advice in (
        (
            Replacement.VOLUME_BOUND,
            Severity.ERROR,
            "cannot return until the node is uncordoned: no other node reaches the volume",
            "Drain only if the workload can do without them for that long. Do not delete the node: the data is there.",
        ),
        (
            Replacement.NO_ROOM,
            Severity.WARNING,
            "would be replaced, but no node can take a replacement",
            "Add a node first, unless an autoscaler will or the workload can do without them.",
        ),
    ):
        for place, pods, group in _by_owner(each for each in evictions if each.replacement is fate):
            summary = f"{name_all('pod', pods)} {place} {what}"
            yield Finding("drain-strands-pods", severity, summary, pods, advice, _reasons(group), page="drain")
    unattended = {each.pod: each.why for each in evictions if each.replacement is Replacement.NO_CONTROLLER}
    for upstream, pods in grouped(unattended, unattended.__getitem__).items():
        namespaces = some_of(sorted({pod.namespace for pod in pods}))
        yield Finding(
            "drain-strands-pods",
            Severity.ERROR if upstream else Severity.WARNING,
            f"no controller runs to replace {name_all('pod', pods)} in {namespaces}",
            pods,
            f"Restore {upstream} first."
            if upstream
            else "Keep 'kubectl kruise reconcile -A' running during the drain.",
            [f"{upstream} is installed, and has no ready pod" if upstream else ""],
            page="drain",
        )


def unmanaged_pods(evictions: Sequence[Eviction]) -> Iterator[Finding]:
    for place, pods, _ in _by_owner(each for each in evictions if is_unmanaged(each.pod)):
        yield Finding(
            "drain-deletes-pods",
            Severity.ERROR if any(pod.is_active for pod in pods) else Severity.WARNING,
            f"{name_all('pod', pods)} {place} {verb(pods, 'has', 'have')} no controller, and would be gone for good",
            pods,
            "kubectl drain evicts nothing until you pass --force. Ask whoever started them first.",
            commands=[Command("Save the spec", commands.on(pods, "get", "-o", "yaml"))],
            page="drain",
        )


def is_unmanaged(pod: Pod) -> bool:
    return not (pod.is_finished or controller_of(pod))


def volumes_of_type(pod: Pod, *types: str) -> list[str]:
    volumes = () if pod.is_finished else pod.spec.get("volumes") or ()
    return [each.get("name") or "" for each in volumes if any(each.get(name) is not None for name in types)]


def scratch_data(evictions: Sequence[Eviction]) -> Iterator[Finding]:
    if pods := [each.pod for each in evictions if volumes_of_type(each.pod, "emptyDir", "ephemeral")]:
        needs_flag = any(volumes_of_type(pod, "emptyDir") for pod in pods)
        yield Finding(
            "drain-deletes-scratch-data",
            Severity.WARNING,
            f"{name_all('pod', pods)} would lose what is in {verb(pods, 'its', 'their')} emptyDir or ephemeral volumes",
            pods,
            "Make sure that it is only scratch data."
            + (" kubectl drain evicts nothing until you pass --delete-emptydir-data." if needs_flag else ""),
            by_reason("pod", pods, lambda pod: f"volume {some_of(volumes_of_type(pod, 'emptyDir', 'ephemeral'))}"),
            page="drain",
        )


def returning_pods(evictions: Sequence[Eviction]) -> Iterator[Finding]:
    def is_daemon(each: Eviction) -> bool:
        return each.pod.is_active and bool((owner := controller_of(each.pod)) and owner.is_of(ADVANCED_DAEMONSETS))

    if pods := [each.pod for each in evictions if is_daemon(each)]:
        yield Finding(
            "drain-restarts-pods",
            Severity.WARNING,
            f"--ignore-daemonsets does not skip {name_all('pod', pods)}, of an Advanced DaemonSet",
            pods,
            "Leave them out with --pod-selector, if the node's other pods need them while they stop.",
            [
                "kubectl 1.34 and later evict them, and their replacements start on the same node",
                "an older kubectl looks for a native DaemonSet of that name, and evicts nothing until you pass --force",
            ],
            page="drain",
        )
    if pods := [each.pod for each in evictions if each.replacement is Replacement.SAME_NODE and not is_daemon(each)]:
        yield Finding(
            "drain-restarts-pods",
            Severity.WARNING,
            f"{name_all('pod', pods)} would come back on the same node",
            pods,
            "Expect them on the node after the drain.",
            ["the cordon is tolerated, and no other node fits"],
            page="drain",
        )


def emptied_services(
    evictions: Sequence[Eviction], answers: Sequence[tuple[Demand, Answer]], snapshot: Snapshot
) -> Iterator[Finding]:
    by_pod = {each.pod: each for each in evictions}
    for namespace, pods in grouped(by_pod, lambda pod: pod.namespace).items():
        for service in sorted(snapshot.all(Service, namespace), key=lambda each: each.name):
            endpoints = set(service.endpoints(snapshot)) if any(map(service.selects, pods)) else set()
            if endpoints and endpoints <= by_pod.keys() and not any(_keeps_one(each, endpoints) for each, _ in answers):
                yield _emptied(
                    service, [pod for pod in pods if pod in endpoints], lambda pod: by_pod[pod].is_unreplaced
                )


def _keeps_one(demand: Demand, endpoints: set[Pod]) -> bool:
    """Whether the budget cannot be met by its other pods alone."""
    others = sum(pod.is_active and pod.has_ready_condition and pod not in endpoints for pod in demand.covered)
    return not endpoints.isdisjoint(demand.pods) and (demand.needed > others or bool(demand.failure))


def _emptied(service: Service, pods: list[Pod], is_unreplaced: Callable[[Pod], bool]) -> Finding:
    lasting = "and no replacement would be ready" if all(map(is_unreplaced, pods)) else "until a replacement is ready"
    is_one_node = len({pod.node_name for pod in pods}) == 1
    return Finding(
        "drain-empties-service",
        Severity.ERROR,
        f"Service {service.name} in {service.namespace} would have no ready pod, {lasting}",
        [service, *pods],
        "Start a replica on another node first." if is_one_node else "Drain one node at a time, or add a budget.",
        [f"only {name_all('pod', pods)} {verb(pods, 'serves', 'serve')} it, and no budget keeps one"],
        page="drain",
    )
