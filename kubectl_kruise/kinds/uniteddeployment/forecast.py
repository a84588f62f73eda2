"""What a change to a UnitedDeployment does, as changes to the workloads of its subsets."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from kubectl_kruise.applying.conversion import converted
from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.patches import patched
from kubectl_kruise.common.text import name_all
from kubectl_kruise.formats.dump.masks import holds_masks
from kubectl_kruise.kind_api.unknown import ANY_HARM, DATA_LOSS, RECREATE, Harm, Unknown
from kubectl_kruise.kinds.uniteddeployment.allocation import allocated
from kubectl_kruise.kinds.uniteddeployment.subset_spec import is_patch_modelled, subset_spec
from kubectl_kruise.kinds.uniteddeployment.view import REVISION_LABEL, SUBSET_LABEL, TEMPLATES, UnitedDeployment
from kubectl_kruise.model.manager import NEWEST_VERSION
from kubectl_kruise.model.places import value_at, with_value
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.template import canonical_template
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.simulate.forecast.change import Alternative, Change, applied, as_manifest
from kubectl_kruise.simulate.forecast.forecaster import Answer, Forecaster, Proposal, not_modelled

# The templates whose workloads a planner plays, and the API version that each is written in.
_PLAYED = {"cloneSetTemplate": "apps.kruise.io/v1alpha1", "advancedStatefulSetTemplate": "apps.kruise.io/v1beta1"}
_CHECK_IT = "check the change yourself, and then pass --allow-unknown"
# What the webhook leaves out when it stores a template, besides all that is empty.
_OMITTED = (("minReadySeconds", 0), ("gracePeriodSeconds", 0))


class _Applied(Workload):
    """A manifest is merged into a UnitedDeployment as into any workload."""

    resource = UnitedDeployment.resource
    is_template_defaulted = False


class UnitedForecaster(Forecaster):
    may_hold_pvcs = True

    def review(self, proposal: Proposal) -> Iterator[Answer]:
        live = UnitedDeployment(proposal.live.raw) if proposal.live else None
        if live is None or live.template_key not in _PLAYED:
            yield from super().review(proposal)
            return
        manifest = as_manifest(proposal.manifest, live.namespace)
        merged = applied(_Applied, manifest, _Applied(live.raw), proposal.how)
        edited, view = UnitedDeployment(merged.edited.raw), TEMPLATES[live.template_key]
        assert issubclass(view, Workload)
        owned = (each for each in proposal.every(view, live.namespace) if each.controller_uid == live.uid)
        workloads = {name: view(each.raw) for each in owned if (name := each.labels.get(SUBSET_LABEL))}
        if holds_masks(live.spec) or edited.template_key != live.template_key or not workloads:
            yield from super().review(proposal)
            return
        changes = _changes(live, edited, workloads, view, proposal)
        for other in merged.alternatives:
            try:
                others = _changes(live, UnitedDeployment(other.edited.raw), workloads, view, proposal)
            except InvalidField:
                # What is refused does no harm.
                continue
            for name, change in others.items():
                instead = Alternative(change.edited, other.condition, other.remedy)
                if name in changes:
                    alternatives = (*changes[name].alternatives, instead)
                    unknowns = tuple(dict.fromkeys((*changes[name].unknowns, *change.unknowns)))
                    changes[name] = replace(changes[name], alternatives=alternatives, unknowns=unknowns)
        yield from changes.values()

    def if_changed(self, proposal: Proposal) -> Unknown:
        subject, live = proposal.subject, proposal.live
        if live is None:
            return not_modelled(subject, ", but it is new, and so touches no pod of today")
        if holds_masks(live.spec):
            reason = "its spec may change, and the dump masks values in it"
            return Unknown(reason, "make the dump with --show-env, or ask the cluster", _harms(proposal))
        reason = "its spec changes, and only subsets that stay CloneSets or Advanced StatefulSets are forecast"
        return Unknown(reason, _CHECK_IT, _harms(proposal))


def _harms(proposal: Proposal) -> frozenset[Harm]:
    place = ("template", "cloneSetTemplate", "spec", "volumeClaimTemplates")
    templates = proposal.live and value_at(proposal.live.spec, place)
    return ANY_HARM if templates or proposal.has_pvcs(proposal.subject) else RECREATE


def _changes(
    live: UnitedDeployment,
    edited: UnitedDeployment,
    workloads: dict[str, Workload],
    view: type[Workload],
    proposal: Proposal,
) -> dict[str, Change]:
    today = {name: each.spec.get("replicas") or 0 for name, each in workloads.items()}
    shares = today if edited.is_adaptive else allocated(edited, today)
    revision = value_at(live.status, ("updateStatus", "updatedRevision")) or live.status.get("currentRevision")
    # Any change to the template gives every pod a new label, which is itself an update.
    if not (revision and live.is_observed) or _as_stored(live) != _as_stored(edited):
        revision = f"{live.name[:50]}-next"
    changes = {}
    for name, subset in edited.subsets.items():
        before, workload, replicas = live.subsets.get(name, subset), workloads.get(name), shares.get(name, 0)
        for key in ("nodeSelectorTerm", "tolerations"):
            if _without_empty(before.get(key) or {}) != _without_empty(subset.get(key) or {}):
                raise InvalidField(f"{key} of subset {name}", "cannot be changed", remedy="add another subset")
        is_same = (
            workload is not None
            and (workload.labels.get(REVISION_LABEL), today[name]) == (revision, replicas)
            and before.get("patch") == subset.get("patch")
            and live.partition_of(name) == edited.partition_of(name)
        )
        if workload and is_same:
            change = Change(workload, workload)
        else:
            change = Change(workload, subset_workload(edited, name, revision, replicas, workload, view))
            if workload and not is_patch_modelled(subset.get("patch")):
                reason = f"the patch of subset {name} has lists or directives that plan does not merge"
                change = change.doubting(Unknown(reason, _CHECK_IT, _harms(proposal)))
        if edited.is_adaptive and _division(live) != _division(edited):
            reason = "the Adaptive strategy divides the replicas by which pods find a node"
            change = change.doubting(Unknown(reason, _CHECK_IT, _harms(proposal) & DATA_LOSS))
        changes[name] = change.assuming(f"it is subset {name} of {live}, which writes its spec")
    return changes | {name: _removed(name, each, proposal) for name, each in workloads.items() if name not in changes}


def subset_workload(
    united: UnitedDeployment, name: str, revision: str, replicas: int, live: Workload | None, view: type[Workload]
) -> Workload:
    """As the UnitedDeployment's controller writes it, before admission."""
    metadata = live.metadata if live else {"name": f"{united.name}-{name}", "namespace": united.namespace}
    own = {key: united.template.section("metadata").text_map(key) for key in ("labels", "annotations")}
    raw = {"apiVersion": _PLAYED[united.template_key], "kind": view.resource.kind, "metadata": patched(metadata, own)}
    raw["spec"] = subset_spec(united, name, revision, replicas)
    return view(live.raw | converted(view, raw, live.served.api_version) if live else raw)


def _removed(name: str, workload: Workload, proposal: Proposal) -> Change:
    """Played as a scale to zero, under the rule that its PVCs have for a deletion."""
    raw = with_value(workload.raw, ("spec", "replicas"), 0)
    policy = ("spec", "persistentVolumeClaimRetentionPolicy")
    if rules := value_at(raw, policy):
        raw = with_value(raw, (*policy, "whenScaled"), rules.get("whenDeleted") or "Retain")
    change = Change(workload, type(workload)(raw)).assuming(f"it is deleted, since subset {name} is removed")
    snapshot = Snapshot(each for view in (PVC, Pod) for each in proposal.every(view, workload.namespace))
    # Scaling in passes over a pod that has ended or is going, and so over its PVCs.
    in_use = {name for pod in snapshot.controlled_by(Pod, workload) if pod.is_active for name in pod.pvc_names}
    if idle := [pvc for pvc in snapshot.owned_by(PVC, workload) if not (pvc.is_deleting or pvc.name in in_use)]:
        reason = f"its deletion also deletes {name_all('PVC', idle)}, which none of its running pods mounts"
        return change.doubting(Unknown(reason, _CHECK_IT, DATA_LOSS))
    return change


def _division(united: UnitedDeployment) -> object:
    limits = [(name, each.get("minReplicas") or 0, each.get("maxReplicas")) for name, each in united.subsets.items()]
    return united.spec.get("replicas"), united.is_adaptive, limits


def _as_stored(united: UnitedDeployment) -> object:
    """Its template. Nothing adds defaults to these kinds of template, so writing a default out is a change."""
    spec = united.template.section("spec")
    pod = canonical_template(spec.raw.get("template"), NEWEST_VERSION, spec.path_of("template"))
    return pod, _without_empty(with_value(united.template.raw, ("spec", "template"), None))


def _without_empty(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_empty(each) for each in value]
    if not isinstance(value, dict):
        return value
    fields = ((key, _without_empty(each)) for key, each in value.items() if (key, each) not in _OMITTED)
    return {key: each for key, each in fields if each is not False and each not in (None, "", {}, [])}
