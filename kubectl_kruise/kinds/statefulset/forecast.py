"""The PVCs that a change to a native StatefulSet deletes. Its updates keep their PVCs, and are not forecast."""

from collections.abc import Iterator

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.text import counted, some_of
from kubectl_kruise.kind_api.unknown import DATA_LOSS, NO_HARM, Unknown
from kubectl_kruise.kinds.statefulset.slots import Slots
from kubectl_kruise.kinds.statefulset.view import NativeStatefulSet
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.new_pods import pvc_name
from kubectl_kruise.simulate.forecast.change import applied, as_manifest
from kubectl_kruise.simulate.forecast.forecaster import Forecaster, Proposal

_WHEN_SCALED = ("spec", "persistentVolumeClaimRetentionPolicy", "whenScaled")
_KEEP_THEM = "set whenScaled to Retain to keep them, or pass --allow-unknown"


class NativeForecaster(Forecaster):
    may_hold_pvcs = True

    def takes(self, manifest: Json) -> bool:
        # PVC templates cannot be changed, so a whole manifest that has none is of a set that has none.
        templates, pod_template = (value_at(manifest, ("spec", key)) for key in ("volumeClaimTemplates", "template"))
        return bool(templates or not pod_template) and value_at(manifest, _WHEN_SCALED) != "Retain"

    def review(self, proposal: Proposal) -> Iterator[Unknown]:
        if proposal.live is None:
            return
        live = NativeStatefulSet(proposal.live.raw)
        change = applied(NativeStatefulSet, as_manifest(proposal.manifest, live.namespace), live, proposal.how)
        readings = [("", change.edited), *((f"{each.condition}, ", each.edited) for each in change.alternatives)]
        for condition, edited in readings:
            if pvcs := _pvcs_lost(live, NativeStatefulSet(edited.raw), proposal):
                loss = f"it scales in under whenScaled: Delete, which deletes {counted(len(pvcs), 'PVC')}"
                yield Unknown(f"{condition}{loss}: {some_of(pvcs)}", _KEEP_THEM, DATA_LOSS)
                return

    def if_unread(self, subject: Identity, manifest: Json, why: str) -> Unknown:
        remedy = "run plan on the cluster, as a user who may read it"
        if value_at(manifest, _WHEN_SCALED) == "Delete":
            return Unknown(f"whenScaled is Delete, and whether it scales in is not known: {why}", remedy, DATA_LOSS)
        return Unknown(f"it is taken to keep its PVCs, as whenScaled is not in the manifest: {why}", remedy, NO_HARM)


def _pvcs_lost(live: NativeStatefulSet, edited: NativeStatefulSet, proposal: Proposal) -> list[str]:
    """Kubernetes deletes a PVC together with its surplus pod, and leaves one that has no pod."""
    if not (edited.deletes_pvcs and live.pvc_templates):
        return []
    before, after = (Slots(each.start_ordinal, each.replicas) for each in (live, edited))
    try:
        snapshot = Snapshot(item for view in (PVC, Pod) for item in proposal.every(view, live.namespace))
    except UserError:
        # Their names follow from the spec.
        pods = [live.pod_name(ordinal) for ordinal in before if ordinal not in after]
        return [pvc_name(template, pod) for pod in pods for template in live.pvc_templates]
    with_pods = {live.ordinal_of(pod) for pod in snapshot.controlled_by(Pod, live)}
    ordinals = {pvc.name: live.ordinal_of_pvc(pvc) or 0 for pvc in live.pvcs(snapshot) if not pvc.is_deleting}
    # A pod that is missing now may be back by the time of the change.
    return sorted(name for name, at in ordinals.items() if at not in after and (at in with_pods or at in before))
