"""Reads what an upgrade of kruise-manager bears on."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.kind import Kind
from kubectl_kruise.model.crd import CRD
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import CRDS
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.preflight.result import Preflight
from kubectl_kruise.preflight.upgrade.report import upgrade_preflight
from kubectl_kruise.source.interface import Source, Unread
from kubectl_kruise.source.preflight.whole_kinds import add_kinds, add_volumes


def check_upgrade(source: Source, release: str, gates: Mapping[str, bool] | None) -> Preflight:
    snapshot = Snapshot()
    kinds = [kind for kind in source.kinds if kind.upgrade_rules]
    # The records that are kept for each node are large, and only their CRD matters.
    add_kinds(source, snapshot, (kind.view for kind in kinds if kind.is_listed))
    if workloads := [each for each in snapshot if isinstance(each, Workload)]:
        nodes = [Node] if any(each.follows_nodes for each in workloads) else []
        add_kinds(source, snapshot, [Revision, PVC, Pod, *nodes])
    _add_crds(source, snapshot, kinds)

    context = Context(source.now(), source.manager, kinds=source.kinds)
    return upgrade_preflight(release, gates, snapshot, context, partial(add_volumes, source, snapshot))


def _add_crds(source: Source, snapshot: Snapshot, kinds: Sequence[Kind]) -> None:
    """By name, since a list of all CRDs can be many megabytes."""

    def crd_of(kind: Kind) -> Object | None:
        return source.find(Identity(CRDS.group, CRDS.kind, "", kind.view.resource.full_name), CRDS.api_version)

    try:
        with ThreadPoolExecutor(len(kinds)) as pool:
            found = [*filter(None, pool.map(crd_of, kinds))]
    except Unread as refusal:
        snapshot.unknown[CRD] = f"the stored versions are inferred from the manager's version: {refusal.message}"
        return
    for each in found:
        snapshot.put(CRD(each.raw))
