"""Finds or creates the revision that holds a workload's template. A wrong answer here restarts every pod."""

import math
import re

import orjson

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.hashes import revision_hash
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import HASH_LABEL, PINNED_REVISION_ANNOTATION, Revision, short_hash, template_digest
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.actions import Step, create, merge_patch
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.membership import sort_out_members
from kubectl_kruise.planner.plan import History

# The subject of the step that writes that annotation.
NOTE_REVISION = "note revision"
_LONGEST_NAME_PREFIX = 223


def listed_revisions(workload: Workload, snapshot: Snapshot) -> list[Revision]:
    """Those that match the selector and are the workload's or nobody's, oldest first."""
    candidates = snapshot.controlled_or_orphaned(Revision, workload)
    matching = (revision for revision in candidates if workload.selector.matches(revision.labels))
    return sorted(matching, key=lambda revision: revision.age_order)


def resolve_history(draft: Draft, workload: Workload, revisions: list[Revision]) -> History | None:
    """Settle the update and current revisions. None while a write that this needs is being refused."""
    data = workload.revision_data(draft.manager.version)
    number = revisions[-1].number + 1 if revisions else 1
    collisions = workload.collision_count
    update = pinned_revision(draft, workload, revisions, data) or equal_revision(draft, workload, revisions, data)
    if update is None:
        name, collisions = free_name(draft, workload, data)
        update = draft.snapshot.get(Revision, workload.namespace, name)
        if update is None:
            # After a collision the name moves on, while the label keeps the hash of the first attempt.
            collided = collisions != workload.collision_count
            label = revision_hash(data, workload.collision_count) if collided else short_hash(name)
            update = create_revision(draft, workload, name, label, number)
    elif update is not revisions[-1] and not promote(draft, workload, update, number):
        return None
    if update is None:
        return None
    current = next((each for each in revisions if workload.is_named(each, workload.stated_current_revision)), update)
    return History(tuple(revisions), update, current, collisions)


def adopt_former_revisions(draft: Draft, workload: Workload, history: History) -> None:
    """Adopt the orphans that it uses, or that an earlier workload of its name made. Others may not be its own."""

    def is_inherited(revision: Revision) -> bool:
        # Creation times have whole seconds, and a workload can be replaced within one.
        was_there = (revision.created_at or math.inf) <= (workload.created_at or 0)
        return was_there and revision.name.rpartition("-")[0] == workload.name[:_LONGEST_NAME_PREFIX]

    former = (each for each in history.revisions if each in (history.update, history.current) or is_inherited(each))
    sort_out_members(draft, workload, former, lambda _: True)


def pinned_revision(draft: Draft, workload: Workload, revisions: list[Revision], data: bytes) -> Revision | None:
    """The revision that a controller has already made of this very template, whatever its bytes."""
    digest = template_digest(data)
    noted_name, _, noted_digest = workload.annotations.get(PINNED_REVISION_ANNOTATION, "").partition(" ")
    noted = next((each for each in revisions if (each.name, digest) == (noted_name, noted_digest)), None)
    stated = (each for each in revisions if workload.is_named(each, workload.stated_update_revision))
    revision = next(stated, noted) if workload.is_observed else noted
    if revision is None or revision.holds(data, draft.manager.version):
        return revision
    version = ".".join(map(str, draft.manager.version))
    draft.warn(
        f"revision {revision.name} is not what kruise-manager {version} makes of the template; "
        "keeping it so that no pod restarts (check --kruise-version)"
    )
    if revision is not noted:
        # The status counts only until the next edit of the spec, and mere scaling must not start a rollout.
        note = {"metadata": {"annotations": {PINNED_REVISION_ANNOTATION: f"{revision.name} {digest}"}}}
        action = merge_patch(workload, note, f"note that {revision.name} stands for the present template")
        draft.add(Step(NOTE_REVISION, (action,)), first=True)
    return revision


def equal_revision(draft: Draft, workload: Workload, revisions: list[Revision], data: bytes) -> Revision | None:
    version = draft.manager.version
    wanted = _as_int32(revision_hash(data, workload.collision_count))
    # The manager tells two revisions apart by their hash labels whenever both happen to read as numbers.
    equal = [
        revision
        for revision in revisions
        if revision.holds(data, version)
        and (wanted is None or _as_int32(revision.labels.get(HASH_LABEL, "")) in (None, wanted))
    ]
    in_use = [revision for revision in equal if workload.is_named(revision, workload.stated_update_revision)]
    exact = [revision for revision in equal if revision.holds_exactly(data, version)]
    return (in_use or exact or equal)[-1] if equal else None


def _as_int32(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[0-9]{1,10}", text) and int(text) < 2**31 else None


def free_name(draft: Draft, workload: Workload, data: bytes) -> tuple[str, int]:
    """A name that is unused or already holds this template, and the collision count that gives it."""
    collisions = workload.collision_count
    prefix = workload.name[:_LONGEST_NAME_PREFIX]
    if workload.is_observed and workload.stated_update_revision:
        # The revision was deleted. Its pods are still up to date, as long as it comes back under the same name.
        lost = f"{prefix}-{short_hash(workload.stated_update_revision)}"
        if draft.snapshot.get(Revision, workload.namespace, lost) is None:
            return lost, collisions
    while True:
        name = f"{prefix}-{revision_hash(data, collisions)}"
        holder = draft.snapshot.get(Revision, workload.namespace, name)
        if holder is None or holder.holds(data, draft.manager.version):
            return name, collisions
        collisions += 1


def create_revision(draft: Draft, workload: Workload, name: str, hash_label: str, number: int) -> Revision | None:
    data = workload.revision_data(draft.manager.version)
    decoded = orjson.loads(data)
    labels = decoded["spec"]["template"]["metadata"].get("labels") or {}
    metadata = {
        "name": name,
        "namespace": workload.namespace,
        "labels": {**labels, workload.revision_hash_label: hash_label},
        "annotations": {**workload.annotations, **workload.revision_annotations(draft.manager)},
        "ownerReferences": [workload.owner_reference()],
    }
    body = {"apiVersion": "apps/v1", "kind": "ControllerRevision", "metadata": metadata, "revision": number}
    revision = Revision(body | {"data": decoded})
    # The server stores `data` as it is sent and the manager compares bytes, so no encoder may touch them.
    payload = orjson.dumps(body | {"data": orjson.Fragment(data)})
    step = Step("create revision", (create(revision, f"record the template as revision {number}", payload=payload),))
    return revision if draft.add(step, first=True) else None


def promote(draft: Draft, workload: Workload, revision: Revision, number: int) -> bool:
    patch: Json = {"revision": number, "metadata": {"annotations": workload.revision_annotations(draft.manager)}}
    action = merge_patch(revision, patch, f"the template is back at revision {revision.number}, which becomes {number}")
    return draft.add(Step("renumber revision", (action,)), first=True)


def template_in(revision: Revision) -> Json:
    if revision.template is None:
        raise InvalidField(
            f"{revision} data", "holds no readable pod template", remedy="restore that revision, or delete it"
        )
    return revision.template
