"""One pass over an Advanced DaemonSet: revisions, members, placement, then the update, upkeep, history and status."""

from kubectl_kruise.kinds.daemonset.planner.fleet import DaemonSetPods
from kubectl_kruise.kinds.daemonset.planner.history import merge_duplicates, resolve_lineage
from kubectl_kruise.kinds.daemonset.planner.placement import place_pods
from kubectl_kruise.kinds.daemonset.planner.update import update_pods
from kubectl_kruise.kinds.daemonset.planner.waits import report_holds, report_pods
from kubectl_kruise.kinds.daemonset.planner.writes import Writes
from kubectl_kruise.kinds.daemonset.view import GENERATION_ANNOTATION, AdvancedDaemonSet
from kubectl_kruise.model.eligibility import Fit
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.planner.actions import Verb
from kubectl_kruise.planner.defaults import write_defaults
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.membership import sort_out_members
from kubectl_kruise.planner.truncation import truncate_history
from kubectl_kruise.planner.upkeep import tend


def plan_daemonset(draft: Draft, daemonset: AdvancedDaemonSet) -> None:
    if daemonset.template_generation:
        draft.warn(
            f"pods of template generation {daemonset.template_generation} count as updated whatever their revision, "
            f"so nothing rolls out until the annotation {GENERATION_ANNOTATION} is removed"
        )
    lineage = resolve_lineage(draft, daemonset)
    if lineage is None:
        return
    history, snapshot = lineage.history, draft.snapshot
    candidates = snapshot.controlled_or_orphaned(Pod, daemonset)
    members = sort_out_members(draft, daemonset, candidates, lambda pod: daemonset.selector.matches(pod.labels))
    fleet = DaemonSetPods(draft, daemonset, history, lineage.hashes, members)
    draft.replica_status = fleet.replica_status

    writes = Writes(draft, daemonset, fleet)
    place_pods(draft, daemonset, fleet, writes)
    # Placing changes what the budget counts. And while pods cannot be created, none is given up for a new one.
    is_placed = not writes.any_planned and Verb.CREATE not in writes.refused
    if not report_holds(draft, fleet) and is_placed:
        update_pods(draft, fleet, writes)
    writes.report_burst()
    merge_duplicates(draft, daemonset, lineage, members)
    for pod in members:
        if pod.is_active:
            tend(draft, daemonset, pod, history.update)
    report_pods(draft, fleet)
    write_defaults(draft, daemonset, daemonset.missing_defaults)
    if is_placed:
        truncate_history(draft, daemonset, history)
    if fleet.knows_nodes:
        observed = {"observedGeneration": daemonset.generation} if is_placed and not writes.refused else {}
        collisions = {"collisionCount": history.collision_count} if history.collision_count else {}
        update = {daemonset.hash_field: daemonset.name_for(history.update)}
        draft.set_status(_counts(fleet) | observed | collisions | update)


def _counts(fleet: DaemonSetPods) -> Json:
    """A node is judged by its most senior pod alone, so one that is surging still reports the old pod."""
    pods = [host.pods[0] for host in fleet.eligible if host.pods]
    available = sum(pod.name in fleet.available for pod in pods)
    return {
        "desiredNumberScheduled": fleet.desired,
        "currentNumberScheduled": len(pods),
        "numberMisscheduled": sum(bool(host.pods) for host in fleet.hosts if host.fit is not Fit.ELIGIBLE),
        "numberReady": sum(pod.has_ready_condition for pod in pods),
        "updatedNumberScheduled": sum(pod.name in fleet.new for pod in pods),
        # The manager leaves these two out at 0.
        "numberAvailable": available or None,
        "numberUnavailable": fleet.desired - available or None,
    }
