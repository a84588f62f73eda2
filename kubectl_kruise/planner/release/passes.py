"""One pass over a release. The workload is changed only on the strength of a status that is already stored."""

from kubectl_kruise.model.errors import InvalidField
from kubectl_kruise.model.release.batchrelease import (
    COMPLETED,
    FINALIZER,
    FINALIZING,
    NO_NEED_LABEL,
    PREPARING,
    PROGRESSING,
    READY,
    ROLLBACK_ANNOTATION,
    UPGRADING,
    VERIFYING,
    BatchRelease,
)
from kubectl_kruise.model.release.hold import hold_patch
from kubectl_kruise.model.release.plan import Style, plan_hash
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.times import format_time
from kubectl_kruise.planner.actions import Step, merge_patch
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.plan import Cause
from kubectl_kruise.planner.release.admission import admit, course_of, course_type, is_begun_elsewhere, rival_of
from kubectl_kruise.planner.release.canary import free_canaries
from kubectl_kruise.planner.release.course import Course, await_controller, batch_name, ensure, is_settled
from kubectl_kruise.planner.release.labels import label_batches, mark_spared

ABORT_BEGUN = "an abort has begun; if it was interrupted, run 'release abort' again"


class _Status:
    """The status that this pass will store. A field that is None is removed."""

    def __init__(self, release: BatchRelease) -> None:
        self.fields: Json = {"observedGeneration": release.generation}
        # The schema requires the index even when it is 0.
        self.progress: Json = {"currentBatch": 0, **release.progress}

    def restate(self, state: str, ready_at: str | None = None) -> None:
        self.progress |= {"batchState": state, "batchReadyTime": ready_at}

    def as_json(self) -> Json:
        return self.fields | {"canaryStatus": {key: value for key, value in self.progress.items() if value is not None}}


def plan_release(draft: Draft, release: BatchRelease) -> None:
    if release.rollout_name:
        draft.wait(Cause.APPROVAL, f"it belongs to rollout/{release.rollout_name}, and is left to Kruise Rollouts")
    elif release.phase == COMPLETED:
        if release.is_due_to_go:
            _set_finalizer(draft, release, is_wanted=False)
    elif not release.is_deleting and is_begun_elsewhere(release, draft.snapshot):
        draft.wait(Cause.APPROVAL, "partition style for a Deployment is left to Kruise Rollouts, which began it")
    elif not _is_blind(draft, release):
        status = _Status(release)
        _advance(draft, release, status)
        # A new phase cannot be taken back, so it must not rest on a cache.
        is_new_phase = status.fields.get("phase", release.phase) != release.phase
        draft.set_status(status.as_json(), needs_fresh_read=is_new_phase)


def _is_blind(draft: Draft, release: BatchRelease) -> bool:
    """A workload that could not be read must not be taken for one that is gone."""
    try:
        views = release.target_view, *course_type(release).reads
    except InvalidField:
        return False
    unread = [draft.snapshot.unknown[view] for view in views if view and view in draft.snapshot.unknown]
    if unread:
        draft.wait(Cause.REFUSED, unread[0])
    return bool(unread)


def _advance(draft: Draft, release: BatchRelease, status: _Status) -> None:
    if release.phase == FINALIZING:
        _finalize(draft, release, status)
        return
    if release.is_deleting:
        status.fields["phase"] = FINALIZING
        return
    course = course_of(release, draft.snapshot)
    if course is None:
        _ = release.plan
    elif not (release.asks_to_finish and course.is_claimed):
        admit(course)
    if course is None and not release.phase:
        # Kruise Rollouts completes it at once, and so loses a release that is applied just ahead of its workload.
        draft.wait(Cause.WORKLOAD, f"there is no {release.target} to release")
    elif not _set_finalizer(draft, release, is_wanted=True):
        return
    elif course is None or release.asks_to_finish:
        status.fields["phase"] = FINALIZING
    elif release.is_aborted:
        draft.wait(Cause.WORKLOAD, ABORT_BEGUN)
    elif release.phase not in (PREPARING, PROGRESSING):
        status.fields |= {"phase": PREPARING, "observedWorkloadReplicas": -1, **_observed_plan(release)}
    else:
        _run(draft, course, status)


def _run(draft: Draft, course: Course, status: _Status) -> None:
    if not is_settled(course.workload):
        await_controller(draft, course.workload)
        return
    status.progress |= {"updatedReplicas": course.updated, "updatedReadyReplicas": course.updated_ready}
    if course.release.phase == PREPARING:
        _prepare(draft, course, status)
    elif not _follow_changes(draft, course, status):
        _run_batch(draft, course, status)


def _observed_plan(release: BatchRelease) -> Json:
    digest = plan_hash(release.plan_fields)
    return {"observedReleasePlanHash": digest, "observedRolloutID": release.plan.rollout_id or None}


def _set_finalizer(draft: Draft, release: BatchRelease, *, is_wanted: bool) -> bool:
    if (FINALIZER in release.finalizers) == is_wanted:
        return True
    finalizers = [name for name in release.finalizers if name != FINALIZER] + ([FINALIZER] if is_wanted else [])
    reason = "add the finalizer, so that it lets go of its workload before it goes" if is_wanted else "it is complete"
    action = merge_patch(release, {"metadata": {"finalizers": finalizers or None}}, reason)
    draft.add(Step("finalizer", (action,)), first=True)
    return False


def _rolls_back_in_batches(course: Course) -> bool:
    return course.style is Style.PARTITION and bool(course.release.annotations.get(ROLLBACK_ANNOTATION))


def _prepare(draft: Draft, course: Course, status: _Status) -> None:
    if not course.prepare(draft):
        return
    if _rolls_back_in_batches(course):
        status.progress["noNeedUpdateReplicas"] = mark_spared(draft, course)
        if status.progress["noNeedUpdateReplicas"] is None:
            return
    status.fields |= {
        "phase": PROGRESSING,
        "stableRevision": course.stable_revision or None,
        "updateRevision": course.update_revision or None,
        "observedWorkloadReplicas": course.desired,
    }
    status.restate(UPGRADING)


def _follow_changes(draft: Draft, course: Course, status: _Status) -> bool:
    """Take in a change to the plan or the workload. True if there is one, and then no batch runs in this pass."""
    release, stored = course.release, course.release.status
    if release.plan.rollout_id != (stored.get("observedRolloutID") or ""):
        _restart(draft, course, status)
    elif _rolls_back_in_batches(course) and "noNeedUpdateReplicas" not in release.progress:
        if course.update_revision == course.stable_revision:
            status.fields |= {"phase": PREPARING, "updateRevision": course.update_revision}
            status.restate(UPGRADING)
        else:
            reason = f"it is marked as a rollback, but the template of {course.workload} is not the stable one"
            draft.wait(Cause.WORKLOAD, reason, [course.workload])
    elif course.has_other_revision:
        draft.wait(Cause.WORKLOAD, describe_other_revision(course), [course.workload])
    elif plan_hash(release.plan_fields) != stored.get("observedReleasePlanHash"):
        status.fields |= _observed_plan(release)
        status.progress["currentBatch"] = release.plan.last_open
        status.restate(UPGRADING)
    elif course.desired != stored.get("observedWorkloadReplicas"):
        status.fields["observedWorkloadReplicas"] = course.desired
        status.restate(UPGRADING)
    elif (spared := _count_spared(course)) != release.progress.get("noNeedUpdateReplicas"):
        status.progress["noNeedUpdateReplicas"] = spared
    elif course.update_revision != (stored.get("updateRevision") or ""):
        status.fields["updateRevision"] = course.update_revision
    else:
        return False
    return True


def describe_other_revision(course: Course) -> str:
    if course.is_rolled_back:
        return f"{course.workload} was rolled back in mid-release; 'release abort' lets its pods return"
    return f"{course.workload} got another template in mid-release; 'release start --restart' releases that one"


def _restart(draft: Draft, course: Course, status: _Status) -> None:
    if course.has_other_revision:
        reason = "hold every pod again, since the open batches were meant for another template"
        if not ensure(draft, course.workload, hold_patch(course.workload.raw), reason):
            return
        status.fields["phase"] = PREPARING
        status.progress["noNeedUpdateReplicas"] = None
    status.fields |= _observed_plan(course.release)
    status.progress["currentBatch"] = 0
    status.restate(UPGRADING)


def _count_spared(course: Course) -> int | None:
    rollout_id, stored = course.release.plan.rollout_id, course.release.progress.get("noNeedUpdateReplicas")
    if stored is None or not rollout_id:
        return stored
    return sum(pod.labels.get(NO_NEED_LABEL) == rollout_id for pod in course.updated_pods)


def _run_batch(draft: Draft, course: Course, status: _Status) -> None:
    release, state = course.release, status.progress.get("batchState")
    last_open = release.plan.last_open or 0
    index = status.progress["currentBatch"] = max(0, min(status.progress["currentBatch"], last_open))
    if not course.claim(draft, {}, "claim it again: the control annotation was removed"):
        return
    if course.desired and not course.open(draft, index):
        status.restate(UPGRADING)
        return
    if unsettled := course.unsettled:
        await_controller(draft, unsettled)
        return
    label_batches(draft, course, index)
    if shortfall := course.shortfall(index):
        status.restate(VERIFYING)
        unready = (pod for pod in course.updated_pods if not pod.is_ready)
        draft.wait(Cause.BATCH, f"{batch_name(release, index)} is not ready: {shortfall}", [course.workload, *unready])
    elif state != READY:
        status.restate(READY, format_time(draft.now))
    elif index < last_open:
        status.progress |= {"currentBatch": index + 1, "batchState": UPGRADING}
    else:
        following = "finishes the release" if index + 1 == len(release.plan.batches) else "opens the next"
        draft.wait(Cause.APPROVAL, f"{batch_name(release, index)} is ready; 'release promote' {following}")


def _finalize(draft: Draft, release: BatchRelease, status: _Status) -> None:
    try:
        course = course_of(release, draft.snapshot)
        if course and release.status.get("observedWorkloadReplicas", -1) < 0 and not course.is_claimed:
            # It never got under way, perhaps because it was refused.
            admit(course)
        elif course and rival_of(release, course.workload, draft.snapshot):
            course = None
    except InvalidField as refusal:
        _warn_of_claim(draft, release, refusal)
        course = None
    if (course is None or course.finish(draft)) and free_canaries(draft, release):
        status.fields["phase"] = COMPLETED


def _warn_of_claim(draft: Draft, release: BatchRelease, refusal: InvalidField) -> None:
    """A refused release completes without a write, so that it can be deleted. Its claim is then a leftover."""
    workload = release.workload(draft.snapshot)
    if workload and release.has_claimed(workload):
        draft.warn(f"{workload} is left as it is, still claimed: {refusal.message}")
