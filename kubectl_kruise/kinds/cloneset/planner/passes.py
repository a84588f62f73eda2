"""One pass over a CloneSet: members, revisions, scaling, then updates, upkeep, PVCs, history and status."""

from kubectl_kruise.kinds.batchrelease.hold import CONTROL_ANNOTATION, NEVER_AVAILABLE
from kubectl_kruise.kinds.cloneset.planner import scale_in
from kubectl_kruise.kinds.cloneset.planner.fleet import CloneSetPods
from kubectl_kruise.kinds.cloneset.planner.pvcs import PVCs
from kubectl_kruise.kinds.cloneset.planner.scale_out import scale_out
from kubectl_kruise.kinds.cloneset.planner.status import cloneset_status
from kubectl_kruise.kinds.cloneset.planner.update import release_stranded, report_holds, update_pods
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.model.pod import TEMPLATE_HASH_LABEL, Pod
from kubectl_kruise.model.template import canonical_template, with_webhook_defaults
from kubectl_kruise.model.update_policy import UpdatePolicy
from kubectl_kruise.model.webhooks import is_mutated
from kubectl_kruise.planner.actions import Step, merge_patch
from kubectl_kruise.planner.availability import wait_for_pods
from kubectl_kruise.planner.defaults import write_defaults
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.membership import sort_out_members
from kubectl_kruise.planner.plan import Cause, Wait
from kubectl_kruise.planner.revisions import adopt_former_revisions, listed_revisions, resolve_history
from kubectl_kruise.planner.truncation import truncate_history
from kubectl_kruise.planner.upkeep import tend


def plan_cloneset(draft: Draft, cloneset: CloneSet) -> None:
    _warn_of_differences(draft, cloneset)
    _warn_of_missing_defaults(draft, cloneset)
    history = resolve_history(draft, cloneset, listed_revisions(cloneset, draft.snapshot))
    if history is None:
        return
    adopt_former_revisions(draft, cloneset, history)
    active = (pod for pod in draft.snapshot.owned_by(Pod, cloneset) if pod.is_active)
    pods = sort_out_members(draft, cloneset, active, lambda pod: cloneset.selector.matches(pod.labels))
    fleet = CloneSetPods(draft, cloneset, history, pods)
    draft.replica_status = fleet.replica_status
    pvcs = PVCs(draft, cloneset)

    may_create = _tidy_spec(draft, fleet)
    is_scaling = _scale(draft, fleet, pvcs, may_create=may_create)
    # Scaling and updating draw on one budget, so a pass does only one of them.
    if not report_holds(draft, fleet) and not is_scaling:
        update_pods(draft, fleet)
    if not is_scaling:
        release_stranded(draft, fleet)
    for pod in pods:
        is_labelled = TEMPLATE_HASH_LABEL in pod.labels or not pod.revision_label
        labels = None if is_labelled else {TEMPLATE_HASH_LABEL: cloneset.pod_revision_key(pod)}
        tend(draft, cloneset, pod, fleet.target, labels)
    wait_for_pods(draft, cloneset, pods, fleet.available)
    if cloneset.min_ready_seconds == NEVER_AVAILABLE and CONTROL_ANNOTATION in cloneset.annotations:
        hold = Wait(Cause.PAUSED, "a blue-green release keeps the old pods beside the new")
        draft.excuse((Cause.MIN_READY, Cause.UPDATE_BUDGET, Cause.DELETE_BUDGET), hold)
    pvcs.settle()
    truncate_history(draft, cloneset, history)
    draft.set_status(cloneset_status(draft, fleet))


def _scale(draft: Draft, fleet: CloneSetPods, pvcs: PVCs, *, may_create: bool) -> bool:
    """Plan the first kind of scaling that has something to do. True if there is one."""
    if scale_in.reprieve(draft, fleet):
        return True
    if fleet.scale_quota.create:
        creation = scale_out(draft, fleet, pvcs) if may_create else None
        if creation and creation.planned:
            return True
        if not (creation and creation.is_only_held):
            # With no replacements to be had, only pods that are out of service already may go.
            return scale_in.retire_pre_deleting(draft, fleet, pvcs)
    return (
        scale_in.retire_pre_deleting(draft, fleet, pvcs)
        or scale_in.retire_marked(draft, fleet, pvcs)
        or scale_in.retire_surplus(draft, fleet, pvcs)
    )


def _tidy_spec(draft: Draft, fleet: CloneSetPods) -> bool:
    """False while podsToDelete still has a stale name, which would doom a new pod of that name and its PVCs."""
    cloneset = fleet.cloneset
    write_defaults(draft, cloneset, {} if cloneset.fields.has("replicas") else {"replicas": 1})
    listed = cloneset.scale_strategy.pods_to_delete
    kept = [name for name in listed if name in fleet.marked]
    if len(kept) == len(listed):
        return True
    patch = {"spec": {"scaleStrategy": {"podsToDelete": kept or None}}}
    action = merge_patch(cloneset, patch, "drop pods that are gone from podsToDelete")
    return draft.add(Step("prune podsToDelete", (action,)), first=True)


def _warn_of_missing_defaults(draft: Draft, cloneset: CloneSet) -> None:
    strategy, version = cloneset.update_strategy, draft.manager.version
    expects_in_place = strategy.policy is UpdatePolicy.IN_PLACE_IF_POSSIBLE and not strategy.on_delete
    gains_defaults = is_mutated(cloneset.resource, draft.snapshot) and not draft.manager.has("TemplateNoDefaults")
    if not (cloneset.pvc_templates and expects_in_place and gains_defaults):
        return
    template = canonical_template(cloneset.template, version)
    if with_webhook_defaults(template, version, host_ports=draft.manager.defaults_host_ports) != template:
        draft.warn(
            "spec.template lacks the defaults that Kruise's webhook adds, so its next edit, even of an image alone, "
            "recreates every pod and deletes their PVCs; run 'kubectl kruise plan' first"
        )


def _warn_of_differences(draft: Draft, cloneset: CloneSet) -> None:
    strategy = cloneset.update_strategy
    for name, amount in (("maxUnavailable", strategy.max_unavailable), ("maxSurge", strategy.max_surge)):
        if name == "maxSurge" and cloneset.ignores_surge:
            draft.warn(
                f"{strategy.path}.{name}: {amount} is read as 0, as by kruise-manager, so that no PVC is deleted"
            )
        elif amount.is_percentage and "." in str(amount):
            draft.warn(f"{strategy.path}.{name}: {amount} is honoured here, but kruise-manager reads a fraction as 0")
    if strategy.on_delete and cloneset.is_alpha:
        draft.warn("spec.updateStrategy.type: OnDelete is honoured here, but kruise-manager refuses it in v1alpha1")
