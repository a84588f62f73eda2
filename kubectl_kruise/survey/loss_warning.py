"""The warning of a command that is about to change a workload. Silence means that no PVC goes."""

from kubectl_kruise.insight.forecast import Change, Forecast, Harm, forecast_each_way
from kubectl_kruise.insight.losses import describe_claim
from kubectl_kruise.kube.reading import Reader
from kubectl_kruise.model.claim import Claim
from kubectl_kruise.model.cloneset import CloneSet
from kubectl_kruise.model.errors import UserError
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.text import counted, some_of
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.survey.context import context_of, manager_of
from kubectl_kruise.survey.forecast import read_surroundings, read_volumes


def unchecked(subject: str, cause: object) -> str:
    return f"could not check whether {subject} deletes PVCs: {cause}"


def loss_warning(reader: Reader, change: Change, subject: str = "") -> str:
    """Never fails, since the command goes on in any case."""
    subject = subject or f"this change to {change.edited}"
    try:
        return _forecast_loss(reader, change, subject) if change.live and _may_have_pvcs(reader, change.live) else ""
    except UserError as error:
        return unchecked(subject, error)


def _may_have_pvcs(reader: Reader, live: Workload) -> bool:
    if live.spec.get("volumeClaimTemplates") or not isinstance(live, CloneSet):
        return bool(live.spec.get("volumeClaimTemplates"))
    # Its pods keep their PVCs after the templates are taken out of the spec.
    snapshot = Snapshot()
    reader.fill(snapshot, [Claim], live.namespace, tolerant=True)
    return bool(live.claims(snapshot))


def _forecast_loss(reader: Reader, change: Change, subject: str) -> str:
    snapshot, manager = Snapshot(), manager_of(reader, None, {})
    read_surroundings(reader, snapshot, [change], manager)
    [result] = forecast_each_way([change], snapshot, context_of(reader, manager))
    if not isinstance(result, Forecast):
        raise result
    if pvcs := result.claims_lost:
        read_volumes(reader, snapshot, [result])
        described = some_of([f"{each.name} ({describe_claim(each, snapshot)})" for each in pvcs])
        return f"{subject} deletes {counted(len(pvcs), 'PVC')}: {described}"
    doubts = [each.reason for each in result.unknowns if Harm.DATA_LOSS in each.harms]
    return unchecked(subject, "; ".join(doubts)) if doubts else ""
