"""What a release makes of a change to its workload, and what a change to the release may do."""

from dataclasses import replace

from kubectl_kruise.common.patches import patched
from kubectl_kruise.kind_api.unknown import ANY_HARM, RECREATE, Unknown
from kubectl_kruise.kinds.batchrelease.hold import CONTROL_ANNOTATION
from kubectl_kruise.kinds.batchrelease.references import Reference
from kubectl_kruise.kinds.rollout.view import IN_PROGRESS_ANNOTATION, rollout_of
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.resources import CLONESETS
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.simulate.forecast.change import Alternative, Change
from kubectl_kruise.simulate.forecast.forecaster import Forecaster, Proposal, not_modelled


class ReleaseForecaster(Forecaster):
    def if_changed(self, proposal: Proposal) -> Unknown:
        return more_pods_updated(proposal) or super().if_changed(proposal)

    def influence(self, change: Change, snapshot: Snapshot) -> Change:
        edited = change.edited
        rollout = rollout_of(edited, snapshot)
        if rollout and rollout.is_enabled and rollout.is_releasing and change.has_new_template(edited):
            # The Rollout's own forecast is of the whole release.
            return change
        if CONTROL_ANNOTATION in edited.annotations:
            text = "the BatchRelease that controls it opens no further batch; each one would update more pods"
            change = change.assuming(text)
        if not {CONTROL_ANNOTATION, IN_PROGRESS_ANNOTATION} & edited.annotations.keys():
            return change
        # A release holds a new template back only for a while, and no later manifest asks for its batches.
        goes_on = "its release goes on to the last batch"
        remedy = "run plan with its partition at 0, or make a change that can be done in place"
        readings = [Alternative(edited, f"if {goes_on}", remedy)]
        readings += [replace(each, condition=f"{each.condition} and {goes_on}") for each in change.alternatives]
        finished = (
            replace(each, edited=type(edited)(patched(each.edited.raw, each.edited.rolling_patch(partition=0))))
            for each in readings
            if change.has_new_template(each.edited)
        )
        return replace(change, alternatives=(*change.alternatives, *finished))


def more_pods_updated(proposal: Proposal) -> Unknown | None:
    """For a release or a Rollout. None if it names no workload."""
    # v1alpha1 nests the reference one level deeper.
    places = (("spec", *holder, "workloadRef") for holder in ((), ("objectRef",), ("targetReference",)))
    named = next(filter(None, (Reference.read(value_at(proposal.manifest, place)) for place in places)), None)
    if named is None:
        return None
    target = Identity(named.group, named.kind, proposal.subject.namespace, named.name)
    harms = ANY_HARM if target.is_of(CLONESETS) and proposal.has_pvcs(target) else RECREATE
    remedy = f"run plan on {target.target} with its partition at 0, and then pass --allow-unknown"
    return not_modelled(proposal.subject, f", and it may update more pods of {target.target}", remedy, harms)
