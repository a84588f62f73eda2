"""The warning of a command that is about to change a workload. Silence means that no PVC goes."""

from collections.abc import Sequence

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.text import counted, some_of
from kubectl_kruise.diagnose.losses import describe_pvc
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.simulate.forecast import Change, Forecast, Harm, Unknown, forecast_each_way, with_admission
from kubectl_kruise.simulate.forecast.blind_spots import why_unplayable, with_blind_spots
from kubectl_kruise.simulate.forecast.evident_losses import evident_losses
from kubectl_kruise.simulate.forecast.forecaster import influenced
from kubectl_kruise.simulate.forecast.pruning import Ownership, pruned
from kubectl_kruise.source.context import context_of, manager_of
from kubectl_kruise.source.forecast import add_sharers, read_surroundings, read_volumes, workload_view
from kubectl_kruise.source.own_leases import acting_in
from kubectl_kruise.source.reader import Reader
from kubectl_kruise.source.reads import Reads

_PVCS_NAMED = 3


def unchecked(subject: str, cause: object) -> str:
    return f"could not check whether {subject} deletes PVCs: {cause}"


def loss_warning(reader: Reader, change: Change, subject: str = "") -> str:
    """Never fails, since the command goes on in any case."""
    subject = subject or f"this change to {change.edited}"
    try:
        return _forecast_loss(reader, change, subject) if change.live and _may_have_pvcs(reader, change.live) else ""
    except UserError as error:
        return unchecked(subject, error)


def deletion_warning(reader: Reader, live: Json, subject: str) -> str:
    """For a workload that is deleted together with what it owns."""
    view = workload_view(live, reader.kinds)
    if view is None:
        return unchecked(subject, f"a {live['kind']} cannot be forecast")
    workload = view(live)
    try:
        if not _may_have_pvcs(reader, workload):
            return ""
        snapshot = Snapshot(reader.every(PVC, workload.namespace))
    except UserError as error:
        return unchecked(subject, error)
    pvcs = pruned(workload, Ownership(snapshot).deleted_with(workload, ()), "", snapshot).pvcs_lost
    return _loss_of(pvcs, reader, snapshot, subject) if pvcs else ""


def _may_have_pvcs(reader: Reader, live: Workload) -> bool:
    if live.spec.get("volumeClaimTemplates") or not live.keeps_pvcs_without_templates:
        return bool(live.spec.get("volumeClaimTemplates"))
    snapshot = Snapshot()
    with Reads(reader, snapshot) as reads:
        reads.every(PVC, live.namespace)
    return bool(live.pvcs(snapshot))


def _forecast_loss(reader: Reader, change: Change, subject: str) -> str:
    snapshot, manager = Snapshot(), acting_in(reader, manager_of(reader, None, {}), [change.edited.namespace])
    read_surroundings(reader, snapshot, [change], manager)
    context = context_of(reader, manager)
    pvcs, unknowns = _losses(change, snapshot, context)
    may_lose = pvcs or _doubts_of(unknowns, subject)
    if may_lose and not manager.may_be_installed and add_sharers(reader, snapshot, [change]):
        pvcs, unknowns = _losses(change, snapshot, context)
    return _loss_of(pvcs, reader, snapshot, subject) if pvcs else _doubts_of(unknowns, subject)


def _losses(change: Change, snapshot: Snapshot, context: Context) -> tuple[Sequence[PVC], Sequence[Unknown]]:
    """The PVCs that go, and what is left open."""
    admitted = with_admission(change, snapshot, context.manager)
    if unplayable := why_unplayable(admitted, snapshot):
        return (), [unplayable]
    played = influenced(change, admitted, snapshot, context.kinds)
    if (pvcs := evident_losses(played, snapshot, context)) is not None:
        return pvcs, played.unknowns
    [result] = forecast_each_way([played], snapshot, context)
    if not isinstance(result, Forecast):
        raise result
    return result.pvcs_lost, with_blind_spots(result, change, snapshot, context.manager).unknowns


def _doubts_of(unknowns: Sequence[Unknown], subject: str) -> str:
    doubts = [each.reason for each in unknowns if Harm.DATA_LOSS in each.harms]
    return unchecked(subject, "; ".join(doubts)) if doubts else ""


def _loss_of(pvcs: Sequence[PVC], reader: Reader, snapshot: Snapshot, subject: str) -> str:
    named, others = pvcs[:_PVCS_NAMED], [each.name for each in pvcs[_PVCS_NAMED:]]
    read_volumes(reader, snapshot, named)
    described = some_of([*(f"{each.name} ({describe_pvc(each, snapshot)})" for each in named), *others], _PVCS_NAMED)
    return f"{subject} deletes {counted(len(pvcs), 'PVC')}: {described}"
