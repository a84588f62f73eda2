"""Owners that are going, and pods that have none."""

from collections.abc import Collection, Iterator, Sequence

from kubectl_kruise.common.text import counted, name_all
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.absence import unless_left_out
from kubectl_kruise.diagnose.cluster_facts import ClusterFacts
from kubectl_kruise.diagnose.diagnosis import ownerless_pods
from kubectl_kruise.diagnose.facts import Facts, WorkloadFacts
from kubectl_kruise.diagnose.losses import retain_volumes
from kubectl_kruise.diagnose.phrases import by_reason, grouped, verb
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.crd import CRD
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.namespace import Namespace, terminating_namespace
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.outlived import outlived_pods
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC

_CANNOT_UNDO = "This cannot be undone: set the volumes to Retain at once."
_PREVENTION = "To prevent it, keep the CRDs when uninstalling, and turn on deletion protection."


def crd_being_deleted(cluster: ClusterFacts, all_facts: Sequence[Facts]) -> Iterator[Finding]:
    for definition in cluster.snapshot.all(CRD):
        doomed = [facts for facts in all_facts if facts.workload.resource.full_name == definition.name]
        if definition.is_deleting and doomed:
            yield _exposure(f"CRD {definition.name}", definition, doomed)


def owner_being_deleted(facts: Facts) -> Iterator[Finding]:
    workload = facts.workload
    definition = facts.snapshot.get(CRD, "", workload.resource.full_name)
    is_said = definition and definition.is_deleting
    if namespace := terminating_namespace(workload.namespace, facts.snapshot):
        yield _exposure(f"namespace {namespace.name}", namespace, [facts])
    elif workload.is_deleting and not (is_said or workload.is_being_finalized or "orphan" in workload.finalizers):
        yield _exposure(repr(workload), workload, [facts])


def orphaned_pods(facts: WorkloadFacts) -> Iterator[Finding]:
    def reason(pod: Pod) -> str:
        if pod.controller_uid:
            return "its owner is an earlier workload of this name"
        is_selected = facts.workload.selector.matches(pod.labels)
        return "matches the selector" if is_selected else "runs one of the workload's revisions, under other labels"

    if pods := ownerless_pods(facts):
        yield Finding(
            "orphaned-pods",
            Severity.WARNING,
            f"{name_all('pod', pods)} {verb(pods, 'has', 'have')} no owner, and will never be updated",
            pods,
            "Confirm that it was not set aside for debugging, then delete it. Check its PVCs separately.",
            by_reason("pod", pods, reason),
            [
                Command(
                    "Delete",
                    commands.on(pods, "delete"),
                    f"{name_all('pod', commands.named_by(pods))} and any PVCs that only it keeps",
                )
            ],
        )


def pods_without_a_workload(cluster: ClusterFacts, told: Collection[Object]) -> Iterator[Finding]:
    """Those that are not `told` of already, as a workload's orphans."""
    if cluster.overview is None:
        return
    listed = {view.resource for view in cluster.overview.kinds if cluster.knows(view)}
    # The garbage collector takes a moment, and so does a pod's end.
    left = (
        pod
        for pod in outlived_pods(cluster.snapshot, cluster.overview.namespace, listed)
        if pod not in told and cluster.is_overdue(pod.deleted_at or pod.created_at)
    )

    def reason(pod: Pod) -> str:
        if pod.is_deleting:
            return f"Terminating, held by {', '.join(pod.finalizers) or 'its node'}"
        origin = f"runs revision {pod.revision_label}" if pod.revision_label else "has Kruise's labels"
        return f"{origin}, and {'its owner was not found' if pod.controller_uid else 'has no owner'}"

    for namespace, pods in grouped(left, lambda pod: pod.namespace).items():
        finding = Finding(
            "orphaned-pods",
            Severity.WARNING,
            f"{name_all('pod', pods)} in {namespace} {verb(pods, 'has outlived its', 'have outlived their')} workload",
            pods,
            "Nothing updates or replaces such a pod. Create the workload again with the same selector to adopt it, "
            "or delete it. Check its PVCs separately.",
            by_reason("pod", pods, reason),
            [Command("See their labels", commands.on(pods, "get", "--show-labels"))],
        )
        # A pod with no owner shows that by itself. One that names an owner is judged by the owner's absence.
        owners = [Identity.of_owner(each, namespace) for pod in pods for each in pod.owners]
        views = (view for view in cluster.overview.kinds if any(each.is_of(view.resource) for each in owners))
        yield unless_left_out(cluster, finding, *views)


def _exposure(name: str, owner: Object, all_facts: Sequence[Facts]) -> Finding:
    snapshot = all_facts[0].snapshot
    pods = [pod for facts in all_facts for pod in facts.owned]
    # A namespace also takes the PVCs that a workload would leave behind.
    is_namespace = isinstance(owner, Namespace)
    pvcs: list[PVC] = [pvc for facts in all_facts for pvc in facts.pvcs if pvc.owners or is_namespace]
    return Finding(
        "owner-being-deleted",
        Severity.ERROR,
        f"{name} has been in deletion {all_facts[0].cluster.lasting(owner.deleted_at)}",
        [owner, *(facts.workload for facts in all_facts), *pvcs],
        _CANNOT_UNDO + ("" if is_namespace else f" {_PREVENTION}"),
        [f"it takes along {counted(len(pods), 'pod')}" + (f" and {name_all('PVC', pvcs)}" if pvcs else "")],
        retain_volumes(pvcs, snapshot) or [commands.describe(owner, "See what it still waits for")],
    )
