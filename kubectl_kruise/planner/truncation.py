"""Which revisions may be deleted."""

from kubectl_kruise.model.manager import KruiseVersion
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.revision import PINNED_REVISION_ANNOTATION, Revision
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.actions import Action, Step, delete
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.plan import History

_USED_BY_PODS = "used by pods"


def reasons_to_keep(workload: Workload, snapshot: Snapshot, version: KruiseVersion) -> dict[Revision, str]:
    """Each revision that the workload controls, oldest first, with what needs it. Empty for an unused one."""
    data = workload.revision_data(version)
    pinned = workload.annotations.get(PINNED_REVISION_ANNOTATION, "").partition(" ")[0]
    revisions = workload.revisions(snapshot)
    running = {workload.pod_revision_key(pod) for pod in snapshot.owned_by(Pod, workload)}

    def reason(revision: Revision) -> str:
        key = workload.revision_key(revision)
        if workload.is_named(revision, workload.stated_update_revision):
            return "update revision"
        if workload.is_named(revision, workload.stated_current_revision):
            return "current revision"
        if revision.holds(data, version) or (revision.name == pinned and not workload.is_observed):
            return "matches the template"
        # A released pod no longer has an owner, but it still runs its revision.
        if key in running or any(snapshot.pods_labelled(workload.namespace, label) for label in (key, revision.name)):
            return _USED_BY_PODS
        if workload.is_native and revision is revisions[-1]:
            # Its own controller reads templates by newer rules than ours, and numbers the next revision from this one.
            return "highest numbered"
        return "has another owner" if revision.owners_without(workload.uid) else ""

    return {revision: reason(revision) for revision in revisions if not revision.is_deleting}


def excess_revisions(workload: Workload, snapshot: Snapshot, version: KruiseVersion, keep: int) -> list[Action]:
    """Deletions of the oldest unused revisions beyond `keep`. The snapshot must hold every pod of the namespace."""
    reasons = reasons_to_keep(workload, snapshot, version)
    unused = [revision for revision, reason in reasons.items() if not reason]
    used = sum(reason == _USED_BY_PODS for reason in reasons.values()) if workload.limit_counts_used_revisions else 0
    excess = unused[: max(len(unused) + used - keep, 0)]
    # Guarded, since a rollback renumbers the revision that it returns to.
    return [
        delete(each, f"revision {each.number} is unused and beyond the {keep} to keep", guarded=True) for each in excess
    ]


def truncate_history(draft: Draft, workload: Workload, history: History) -> None:
    if len(history.revisions) <= workload.history_limit:
        return
    for action in excess_revisions(workload, draft.snapshot, draft.manager.version, workload.history_limit):
        if action.target not in (history.update, history.current):
            draft.add(Step(f"delete {action.target}", (action,)), needs_fresh_read=True)
