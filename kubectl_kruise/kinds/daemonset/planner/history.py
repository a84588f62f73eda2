"""A DaemonSet's revisions: matched by content, known by the hash in their label, and merged where they repeat."""

from dataclasses import dataclass

from kubectl_kruise.kinds.daemonset.view import DaemonSet
from kubectl_kruise.model.pod import REVISION_LABEL, Pod
from kubectl_kruise.model.revision import Revision, short_hash
from kubectl_kruise.planner.actions import Step, delete, merge_patch, pod_patch
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.membership import sort_out_members
from kubectl_kruise.planner.plan import History
from kubectl_kruise.planner.revisions import create_revision, equal_revision, free_name, pinned_revision, promote


@dataclass(frozen=True, slots=True)
class Lineage:
    history: History
    # They hold the very data of the update revision, so their pods are up to date.
    duplicates: tuple[Revision, ...]
    hashes: frozenset[str]


def resolve_lineage(draft: Draft, daemonset: DaemonSet) -> Lineage | None:
    """None while a write that this needs is being refused."""
    revisions = _own_revisions(draft, daemonset)
    data = daemonset.revision_data(draft.manager.version)
    found = pinned_revision(draft, daemonset, revisions, data)
    if found is None and not _is_hash_settled(daemonset):
        found = equal_revision(draft, daemonset, revisions, data)
    twins = [each for each in revisions if found and each.raw.get("data") == found.raw.get("data")]
    number = max((each.number for each in revisions if each not in twins), default=0) + 1
    update: Revision | None
    if twins:
        stated, collisions = daemonset.stated_update_revision, daemonset.collision_count
        update = min(twins, key=lambda each: (-each.number, not daemonset.is_named(each, stated), each.name))
        if update.number < number and not promote(draft, daemonset, update, number):
            return None
    else:
        update, collisions = _record_template(draft, daemonset, data, number)
        if update is None:
            return None
    return Lineage(
        History(tuple(revisions), update, update, collisions),
        tuple(each for each in twins if each is not update),
        frozenset(map(daemonset.revision_key, (update, *twins))),
    )


def merge_duplicates(draft: Draft, daemonset: DaemonSet, lineage: Lineage, members: list[Pod]) -> None:
    """Move the duplicates' pods to the update revision, and delete a duplicate once nothing is seen to name it."""
    if not lineage.duplicates:
        return
    update = lineage.history.update
    kept = daemonset.revision_key(update)
    stale = lineage.hashes - {kept}
    carriers = [pod for pod in members if pod.revision_label in stale]
    for pod in carriers:
        if not draft.touches(pod):
            reason = f"relabel: its revision {pod.revision_label} is a duplicate of {kept}"
            action = pod_patch(pod, {"metadata": {"labels": {REVISION_LABEL: kept}}}, reason)
            draft.add(Step(f"relabel {pod}", (action,)))
    named = stale & {daemonset.stated_update_revision, *(pod.revision_label for pod in carriers)}
    for duplicate in lineage.duplicates:
        is_ours_alone = duplicate.controller_uid == daemonset.uid and not duplicate.owners_without(daemonset.uid)
        if is_ours_alone and daemonset.revision_key(duplicate) not in named and not draft.touches(duplicate):
            action = delete(duplicate, f"it is a duplicate of {update.name}", guarded=True)
            draft.add(Step(f"delete {duplicate}", (action,)), needs_fresh_read=True)


def _own_revisions(draft: Draft, daemonset: DaemonSet) -> list[Revision]:
    snapshot = draft.snapshot
    candidates = snapshot.controlled_or_orphaned(Revision, daemonset)
    # One that has no labels at all cannot match, but nobody took it away from its owner either.
    revisions = sort_out_members(
        draft,
        daemonset,
        (each for each in candidates if not each.is_deleting),
        lambda each: daemonset.selector.matches(each.labels) or bool(each.controller_uid and not each.labels),
    )
    for revision in revisions:
        key = daemonset.revision_key(revision)
        if revision.labels.get(REVISION_LABEL) != key and not draft.touches(revision):
            recorded = (revision.template or {}).get("metadata") or {}
            labels = {} if revision.labels else recorded.get("labels") or daemonset.selector.match_labels
            action = merge_patch(revision, {"metadata": {"labels": {**labels, REVISION_LABEL: key}}}, "label its hash")
            draft.add(Step(f"label {revision}", (action,)), first=True)
    return sorted(revisions, key=lambda revision: revision.age_order)


def _is_hash_settled(daemonset: DaemonSet) -> bool:
    """Whether the status says which hash the pods of the present template carry."""
    return daemonset.is_observed and bool(daemonset.stated_update_revision)


def _record_template(draft: Draft, daemonset: DaemonSet, data: bytes, number: int) -> tuple[Revision | None, int]:
    # The manager hashes its own memory, which cannot be matched. It finds a revision by its bytes, under any hash.
    name, collisions = free_name(draft, daemonset, data)
    label = daemonset.stated_update_revision if _is_hash_settled(daemonset) else short_hash(name)
    holder = draft.snapshot.get(Revision, daemonset.namespace, name)
    return holder or create_revision(draft, daemonset, name, label, number), collisions
