"""Reads workloads' pods, PVCs and revisions, in as few requests as will find them all."""

from collections.abc import Sequence

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kind_api.selection import Selection
from kubectl_kruise.kube.client import PAGE_SIZE
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import Manager
from kubectl_kruise.model.pod import REVISION_LABEL, Pod
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.selectors import Requirement, Selector
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.source.reads import MOST_LOOKUPS, Reads

_OPPOSITES = {"=": "!=", "!=": "=", "in": "notin", "notin": "in", "exists": "!", "!": "exists"}


def read_members(reads: Reads, selection: Selection, workloads: Sequence[Managed], manager: Manager) -> None:
    only = workloads[0] if len(workloads) == 1 else None
    namespace = only.namespace if only else selection.namespace
    selector = None if only and _is_large(only) else _selector_of(only)
    kinds = {reads.reader.kinds.of(each) for each in workloads}
    for view in dict.fromkeys(view for kind in kinds for view in kind.needs(manager)):
        reads.every(view, namespace, str(selector) if selector and view in (Pod, Revision) else "")
    reads.wait()
    if selector and isinstance(only, Workload) and Pod not in reads.snapshot.unknown:
        _read_strays(reads, only, selector)


def _is_large(workload: Managed) -> bool:
    """Each list makes the server scan the whole namespace. With this many pods, one list of them all is cheaper."""
    counts = (workload.status.get(key) for key in ("replicas", "currentNumberScheduled"))
    return any(isinstance(count, int) and count > PAGE_SIZE for count in counts)


def _selector_of(workload: Managed | None) -> Selector | None:
    try:
        return workload.selector if isinstance(workload, Workload) else None
    except InvalidField:
        return None


def _read_strays(reads: Reads, workload: Workload, selector: Selector) -> None:
    """The pods that the selector misses, though they run one of the workload's revisions or mount one of its PVCs."""
    snapshot, namespace = reads.snapshot, workload.namespace
    revisions = snapshot.controlled_by(Revision, workload)
    labels = {label for each in revisions for label in (each.name, workload.revision_key(each)) if len(label) < 64}
    unmounted = {pvc.name for pvc in workload.pvcs(snapshot) if not snapshot.pods_mounting(pvc)}
    if unmounted or len(labels) > 4 * MOST_LOOKUPS:

        def is_related(pod: Pod) -> bool:
            return pod.revision_label in labels or not unmounted.isdisjoint(pod.pvc_names)

        reads.start(Pod, lambda: filter(is_related, reads.reader.every(Pod, namespace)))
    elif labels:
        runs_one = Requirement(REVISION_LABEL, "in", tuple(sorted(labels)))
        for each in selector.requirements:
            reads.every(Pod, namespace, str(Selector((runs_one, each._replace(operator=_OPPOSITES[each.operator])))))
    reads.wait()
