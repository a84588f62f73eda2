"""What a forecast cannot see: objects that were not read, and a version of Kruise that we do not know."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kubectl_kruise.kind_api.unknown import ANY_HARM, DATA_LOSS, RECREATE, Harm, Unknown
from kubectl_kruise.model.manager import Manager, format_version
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.simulate.forecast.change import Alternative, Change
from kubectl_kruise.simulate.forecast.result import Forecast


def unread(view: type[Object], snapshot: Snapshot, harms: frozenset[Harm]) -> Unknown:
    plural = view.resource.plural
    reason = f"its {plural} were not read: {snapshot.unknown[view]}"
    return Unknown(reason, f"run plan as a user who may list {plural}, or on a dump that has them", harms)


def why_unplayable(change: Change, snapshot: Snapshot) -> Unknown | None:
    """For an admitted change. Without a workload's pods and revisions there is nothing to play."""
    view = next((each for each in (Pod, Revision) if each in snapshot.unknown), None)
    if view is None:
        return None
    live = change.live
    readings = [change.edited, *(each.edited for each in change.alternatives)]
    harms = {harm for edited in readings if live for harm in _harms_within_reach(live, edited, snapshot)}
    return unread(view, snapshot, frozenset(harms))


def _harms_within_reach(live: Workload, edited: Workload, snapshot: Snapshot) -> frozenset[Harm]:
    if edited.spec == live.spec and live.has_finished_update:
        return frozenset()
    has_pvcs = live.pvc_templates or (PVC not in snapshot.unknown and live.pvcs(snapshot))
    return ANY_HARM if has_pvcs and edited.deletes_pvcs else RECREATE


def lacks_nodes(workload: Workload, snapshot: Snapshot) -> bool:
    return workload.follows_nodes and Node in snapshot.unknown and not snapshot.all(Node)


def with_blind_spots(result: Forecast, change: Change, snapshot: Snapshot, manager: Manager) -> Forecast:
    if change.live is None:
        return result
    found = _blind_spots(result, change.live, change.alternatives, snapshot, manager)
    return replace(result, unknowns=(*result.unknowns, *found))


def _blind_spots(
    result: Forecast, live: Workload, alternatives: Sequence[Alternative], snapshot: Snapshot, manager: Manager
) -> Iterator[Unknown]:
    edited = result.workload
    pods = [pod for pod in snapshot.controlled_by(Pod, live) if pod.is_active]
    if len(manager.possible_versions) == 1 and manager.unknown_version and edited.spec != live.spec:
        remedy = f"upgrade kruise-manager, or pass --kruise-version {format_version(manager.version)} to go by that one"
        yield Unknown(manager.unknown_version.why, remedy, _harms_within_reach(live, edited, snapshot))
    if PVC in snapshot.unknown:
        may_recreate = result.recreates_pods or any(Harm.RECREATE in each.harms for each in result.unknowns)
        readings = edited, *(each.edited for each in alternatives)
        may_delete = (edited.loses_pvcs_by_recreation and may_recreate) or any(
            _may_give_up_pvcs(live, each, pods) for each in readings
        )
        has_pvcs = live.pvc_templates or any(pod.pvc_names for pod in pods)
        yield unread(PVC, snapshot, DATA_LOSS if has_pvcs and may_delete else frozenset())


def _may_give_up_pvcs(live: Workload, edited: Workload, pods: list[Pod]) -> bool:
    # Turning reuse off deletes the PVCs that have no pod, which only a list of PVCs shows.
    if edited.loses_pvcs_with_pod and not live.loses_pvcs_with_pod:
        return True
    moves_ordinals = edited.spec.get("ordinals") != live.spec.get("ordinals")
    return edited.deletes_pvcs and (moves_ordinals or bool(edited.leaving(pods)))
