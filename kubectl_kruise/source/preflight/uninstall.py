"""Reads what goes with the CRDs."""

from collections.abc import Collection

from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.upstream import UpstreamController
from kubectl_kruise.preflight.result import Preflight
from kubectl_kruise.preflight.uninstall.cascade import Cascade, go_betweens
from kubectl_kruise.preflight.uninstall.report import uninstall_preflight
from kubectl_kruise.source.interface import Source
from kubectl_kruise.source.preflight.whole_kinds import add_kinds, add_volumes


def check_uninstall(source: Source, controllers: Collection[UpstreamController], operation: str) -> Preflight:
    snapshot = Snapshot()
    removed = [kind for kind in source.kinds if kind.controller in controllers]
    # The records that are kept for each node are large, and own nothing.
    add_kinds(source, snapshot, [*(kind.view for kind in removed if kind.is_listed), PVC, Pod])
    add_kinds(source, snapshot, go_betweens(removed, snapshot, source.kinds))
    cascade = Cascade(removed, snapshot, source.kinds)
    add_volumes(source, snapshot, [*cascade.pvcs, *cascade.kept_pvcs])
    return uninstall_preflight(cascade, operation, source.now())
