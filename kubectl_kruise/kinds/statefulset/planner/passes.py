"""One pass over a StatefulSet: members, revisions, slots, surplus, then updates, upkeep, PVCs, history and status."""

from kubectl_kruise.kinds.statefulset.planner.members import Members
from kubectl_kruise.kinds.statefulset.planner.removal import Removals
from kubectl_kruise.kinds.statefulset.planner.retention import PVCOwners
from kubectl_kruise.kinds.statefulset.planner.scaling import fill_slots, remove_surplus
from kubectl_kruise.kinds.statefulset.planner.start import warn_of_ignored_start
from kubectl_kruise.kinds.statefulset.planner.status import statefulset_status
from kubectl_kruise.kinds.statefulset.planner.update import Update
from kubectl_kruise.kinds.statefulset.planner.waits import wait_for_members, wait_in_order, warn_of_differences
from kubectl_kruise.kinds.statefulset.view import POD_NAME_LABEL, AdvancedStatefulSet, NativeStatefulSet, StatefulSet
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.planner.defaults import write_defaults
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.membership import sort_out_members
from kubectl_kruise.planner.plan import Cause, History
from kubectl_kruise.planner.revisions import listed_revisions, resolve_history
from kubectl_kruise.planner.truncation import truncate_history
from kubectl_kruise.planner.upkeep import tend


def plan_statefulset(draft: Draft, statefulset: AdvancedStatefulSet) -> None:
    listed = listed_revisions(statefulset, draft.snapshot)
    sort_out_members(draft, statefulset, listed, lambda _: True)
    history = resolve_history(draft, statefulset, listed)
    if history is None:
        return
    members = _steer(draft, statefulset, history)
    write_defaults(draft, statefulset, statefulset.missing_defaults)
    warn_of_differences(draft, members)
    truncate_history(draft, statefulset, history)
    draft.set_status(statefulset_status(draft, members))


def observe_statefulset(draft: Draft, statefulset: NativeStatefulSet) -> None:
    """What its own controller is about to do, or waits for. That controller's word on the revisions is final."""
    revisions = listed_revisions(statefulset, draft.snapshot)
    named = {revision.name: revision for revision in revisions}
    if not statefulset.is_observed:
        draft.wait(Cause.WORKLOAD, "its controller has yet to act on the latest spec", [statefulset])
    if update := named.get(statefulset.stated_update_revision):
        current = named.get(statefulset.stated_current_revision, update)
        _steer(draft, statefulset, History(tuple(revisions), update, current, statefulset.collision_count))
    elif history := resolve_history(draft, statefulset, revisions):
        _steer(draft, statefulset, history)


def _steer(draft: Draft, statefulset: StatefulSet, history: History) -> Members:
    def belongs(pod: Pod) -> bool:
        return statefulset.ordinal_of(pod) is not None and statefulset.selector.matches(pod.labels)

    candidates = draft.snapshot.controlled_or_orphaned(Pod, statefulset)
    members = Members(draft, statefulset, history, sort_out_members(draft, statefulset, candidates, belongs))
    draft.replica_status = members.replica_status
    warn_of_ignored_start(draft, statefulset, members.slots)
    owners = PVCOwners(draft, members)
    removals = Removals(draft, members, owners)
    update = Update(draft, members, removals)

    update.take_back()
    stop = fill_slots(draft, members, owners, removals) or remove_surplus(draft, members, owners, removals)
    if stop is None:
        update.roll()
    elif stop.blocker:
        update.resume(stop.blocker)
    for pod in members.active:
        labels = None if pod.labels.get(POD_NAME_LABEL) == pod.name else {POD_NAME_LABEL: pod.name}
        tend(draft, statefulset, pod, history.update, labels)
    owners.settle_rest()
    update.report_holds()
    wait_for_members(draft, members)
    if stop and stop.blocker:
        wait_in_order(draft, members, stop.blocker)
    return members
