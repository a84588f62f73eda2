"""The findings, tables and gaps of an uninstall."""

from collections.abc import Iterator

from kubectl_kruise.common.text import counted, name_all
from kubectl_kruise.diagnose.losses import describe_pvc, retain_volumes
from kubectl_kruise.diagnose.phrases import by_reason, grouped
from kubectl_kruise.kind_api.finding import Finding, Severity
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.preflight.result import Preflight, unread
from kubectl_kruise.preflight.uninstall.cascade import Cascade, go_betweens


def uninstall_preflight(cascade: Cascade, now: float) -> Preflight:
    snapshot = cascade.snapshot
    summary = f"{counted(len(cascade.pods), 'pod')} and {counted(len(cascade.pvcs), 'PVC')} would be deleted"
    deciding = [Pod, PVC, *go_betweens(cascade.removed, snapshot, cascade.kinds)]
    gaps = unread(snapshot, [*deciding, Volume, *(kind.view for kind in cascade.removed)], deciding)
    return Preflight("uninstall", summary, now, [*_lost_pvcs(cascade), *_lost_pods(cascade)], [], gaps)


def _lost_pods(cascade: Cascade) -> Iterator[Finding]:
    for root, pods in grouped((pod for pod in cascade.pods if pod.is_active), cascade.root_of).items():
        yield Finding(
            "uninstall-deletes-pods",
            Severity.ERROR,
            f"{root} in {root.namespace} would be deleted with {name_all('pod', pods)}",
            [root, *pods],
            "Move its pods to a workload that Kubernetes itself runs, or keep the CRDs.",
            page="uninstall",
        )


def _lost_pvcs(cascade: Cascade) -> Iterator[Finding]:
    snapshot = cascade.snapshot
    for root, pvcs in grouped((pvc for pvc in cascade.pvcs if not pvc.is_deleting), cascade.root_of).items():
        yield Finding(
            "uninstall-deletes-pvcs",
            Severity.ERROR,
            f"{root} in {root.namespace} would be deleted with {name_all('PVC', pvcs)}",
            [root, *pvcs],
            "Keep the volumes, or back them up.",
            by_reason("PVC", pvcs, lambda pvc: describe_pvc(pvc, snapshot)),
            retain_volumes(pvcs, snapshot),
            page="uninstall",
        )
