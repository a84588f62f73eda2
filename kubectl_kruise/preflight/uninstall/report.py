"""The findings and gaps of an uninstall."""

from collections.abc import Iterator

from kubectl_kruise.common.text import counted, name_all, some_of
from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.losses import describe_pvc, retain_volumes
from kubectl_kruise.diagnose.phrases import by_reason, grouped
from kubectl_kruise.kind_api.finding import Command, Finding, Severity
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.preflight.data import severity_of_deleting
from kubectl_kruise.preflight.result import Preflight, unread
from kubectl_kruise.preflight.uninstall.cascade import Cascade, owned_views
from kubectl_kruise.preflight.uninstall.tables import object_table, placed, pvc_table, safe_order


def uninstall_preflight(cascade: Cascade, operation: str, now: float) -> Preflight:
    snapshot = cascade.snapshot
    others = len(cascade.objects) - len(cascade.pods) - len(cascade.pvcs)
    summary = (
        f"{counted(len(cascade.pods), 'pod')}, {counted(len(cascade.pvcs), 'PVC')} and "
        f"{counted(others, 'other object')} would be deleted"
        if cascade.objects
        else "no object would be deleted"
    )
    summary += ", of those that could be read" if snapshot.unknown else ""
    findings = [*_lost_pvcs(cascade), *_lost_pods(cascade), *_unseen_pods(cascade), *_stopped(cascade)]
    sections = [object_table(cascade), pvc_table(cascade), safe_order(cascade)]
    return Preflight(
        operation, summary, now, findings, sections, unread(snapshot, snapshot.unknown, {*_deciding(cascade)})
    )


def _deciding(cascade: Cascade) -> Iterator[type[Object]]:
    """A pod or a PVC names its owner, so the owner's kind need not be read to find it."""
    snapshot = cascade.snapshot
    for kind in cascade.removed:
        if snapshot.all(kind.view) or kind.view in snapshot.unknown:
            owned = owned_views(kind.view, cascade.kinds)
            yield from (view for view in owned if view.resource.is_built_in and (view in (Pod, PVC) or Pod in owned))
            yield from (kind.view,) if kind.deletion.destroys else ()


def _lost_pods(cascade: Cascade) -> Iterator[Finding]:
    for root, pods in grouped((pod for pod in cascade.pods if pod.is_active), cascade.root_of).items():
        yield _deleted_with(root, name_all("pod", pods), pods)


def _unseen_pods(cascade: Cascade) -> Iterator[Finding]:
    """Where pods may not be read, a workload's status still tells that it has some."""
    seen = set(map(cascade.root_of, cascade.pods))
    for item in cascade.objects if Pod in cascade.snapshot.unknown else ():
        number = item.status.get("replicas") or item.status.get("currentNumberScheduled")
        if isinstance(number, int) and cascade.root_of(item) is item and item not in seen:
            yield _deleted_with(item, f"the {counted(number, 'pod')} that its status counts", [])


def _deleted_with(root: Object, what: str, pods: list[Pod]) -> Finding:
    orphan = Command(
        "Or keep its pods and PVCs, with no owner",
        commands.on([root], "delete", "--cascade=orphan") if isinstance(root, Workload) else "",
        destroys=f"{root}: nothing will replace a pod that ends",
    )
    return Finding(
        "uninstall-deletes-pods",
        Severity.ERROR,
        f"{placed(root)} would be deleted with {what}",
        [root, *pods],
        "Keep the CRDs, or first move the pods to a workload that Kubernetes itself runs.",
        commands=[orphan] if orphan.line else [],
        page="uninstall",
    )


def _lost_pvcs(cascade: Cascade) -> Iterator[Finding]:
    snapshot = cascade.snapshot
    for root, pvcs in grouped((pvc for pvc in cascade.pvcs if not pvc.is_deleting), cascade.root_of).items():
        yield Finding(
            "uninstall-deletes-pvcs",
            severity_of_deleting(pvcs, snapshot),
            f"{placed(root)} would be deleted with {name_all('PVC', pvcs)}",
            [root, *pvcs],
            "If the data matters, snapshot it or set the volumes to Retain first.",
            by_reason("PVC", pvcs, lambda pvc: f"size {describe_pvc(pvc, snapshot)}"),
            retain_volumes(pvcs, snapshot),
            page="uninstall",
        )


def _stopped(cascade: Cascade) -> Iterator[Finding]:
    for kind in cascade.removed:
        items = [each for each in cascade.objects if type(each) is kind.view]
        if items and (effect := kind.deletion.destroys or kind.deletion.stops):
            yield Finding(
                "uninstall-stops",
                Severity.ERROR if kind.deletion.destroys else Severity.WARNING,
                f"without {some_of([*map(placed, items)])}, {effect}",
                items,
                "Put something else in its place first, or make sure that nobody needs it.",
                page="uninstall",
            )
