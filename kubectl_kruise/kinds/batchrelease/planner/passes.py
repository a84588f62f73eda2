"""One pass over a release. The workload is changed only on the strength of a status that is already stored."""

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.times import format_time
from kubectl_kruise.kinds.batchrelease.plan import RollingStyle, plan_hash
from kubectl_kruise.kinds.batchrelease.planner.admission import (
    admit,
    driver_of,
    driver_type,
    is_begun_elsewhere,
    rival_of,
)
from kubectl_kruise.kinds.batchrelease.planner.canary import free_canaries
from kubectl_kruise.kinds.batchrelease.planner.driver import Driver, await_controller, batch_name, ensure, is_settled
from kubectl_kruise.kinds.batchrelease.planner.labels import label_batches, mark_spared
from kubectl_kruise.kinds.batchrelease.view import (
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
from kubectl_kruise.model.resources import Json
from kubectl_kruise.planner.actions import Step, merge_patch
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.plan import Cause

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
        views = release.target_view, *driver_type(release).reads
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
    driver = driver_of(release, draft.snapshot)
    if driver is None:
        _ = release.plan
    elif not (release.asks_to_finish and driver.is_under_release):
        admit(driver)
    if driver is None and not release.phase:
        # Kruise Rollouts completes it at once, and so loses a release that is applied just ahead of its workload.
        draft.wait(Cause.WORKLOAD, f"there is no {release.target} to release")
    elif not _set_finalizer(draft, release, is_wanted=True):
        return
    elif driver is None or release.asks_to_finish:
        status.fields["phase"] = FINALIZING
    elif release.is_aborted:
        draft.wait(Cause.WORKLOAD, ABORT_BEGUN)
    elif release.phase not in (PREPARING, PROGRESSING):
        status.fields |= {"phase": PREPARING, "observedWorkloadReplicas": -1, **_observed_plan(release)}
    else:
        _run(draft, driver, status)


def _run(draft: Draft, driver: Driver, status: _Status) -> None:
    if not is_settled(driver.workload):
        await_controller(draft, driver.workload)
        return
    status.progress |= {"updatedReplicas": driver.updated, "updatedReadyReplicas": driver.updated_ready}
    if driver.release.phase == PREPARING:
        _prepare(draft, driver, status)
    elif not _follow_changes(draft, driver, status):
        _run_batch(draft, driver, status)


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


def _rolls_back_in_batches(driver: Driver) -> bool:
    return driver.style is RollingStyle.PARTITION and bool(driver.release.annotations.get(ROLLBACK_ANNOTATION))


def _prepare(draft: Draft, driver: Driver, status: _Status) -> None:
    if not driver.prepare(draft):
        return
    if _rolls_back_in_batches(driver):
        status.progress["noNeedUpdateReplicas"] = mark_spared(draft, driver)
        if status.progress["noNeedUpdateReplicas"] is None:
            return
    status.fields |= {
        "phase": PROGRESSING,
        "stableRevision": driver.stable_revision or None,
        "updateRevision": driver.update_revision or None,
        "observedWorkloadReplicas": driver.desired,
    }
    status.restate(UPGRADING)


def _follow_changes(draft: Draft, driver: Driver, status: _Status) -> bool:
    """Take in a change to the plan or the workload. True if there is one, and then no batch runs in this pass."""
    release, stored = driver.release, driver.release.status
    if release.plan.rollout_id != (stored.get("observedRolloutID") or ""):
        _restart(draft, driver, status)
    elif _rolls_back_in_batches(driver) and "noNeedUpdateReplicas" not in release.progress:
        if driver.update_revision == driver.stable_revision:
            status.fields |= {"phase": PREPARING, "updateRevision": driver.update_revision}
            status.restate(UPGRADING)
        else:
            reason = f"it is marked as a rollback, but the template of {driver.workload} is not the stable one"
            draft.wait(Cause.WORKLOAD, reason, [driver.workload])
    elif driver.has_other_revision:
        draft.wait(Cause.WORKLOAD, describe_other_revision(driver), [driver.workload])
    elif plan_hash(release.plan_fields) != stored.get("observedReleasePlanHash"):
        status.fields |= _observed_plan(release)
        status.progress["currentBatch"] = release.plan.last_open
        status.restate(UPGRADING)
    elif driver.desired != stored.get("observedWorkloadReplicas"):
        status.fields["observedWorkloadReplicas"] = driver.desired
        status.restate(UPGRADING)
    elif (spared := _count_spared(driver)) != release.progress.get("noNeedUpdateReplicas"):
        status.progress["noNeedUpdateReplicas"] = spared
    elif driver.update_revision != (stored.get("updateRevision") or ""):
        status.fields["updateRevision"] = driver.update_revision
    else:
        return False
    return True


def describe_other_revision(driver: Driver) -> str:
    if driver.is_rolled_back:
        return f"{driver.workload} was rolled back in mid-release; 'release abort' lets its pods return"
    return f"{driver.workload} got another template in mid-release; 'release start --restart' releases that one"


def _restart(draft: Draft, driver: Driver, status: _Status) -> None:
    if driver.has_other_revision:
        reason = "hold every pod again, since the open batches were meant for another template"
        if not ensure(draft, driver.workload, driver.workload.hold_patch, reason):
            return
        status.fields["phase"] = PREPARING
        status.progress["noNeedUpdateReplicas"] = None
    status.fields |= _observed_plan(driver.release)
    status.progress["currentBatch"] = 0
    status.restate(UPGRADING)


def _count_spared(driver: Driver) -> int | None:
    rollout_id, stored = driver.release.plan.rollout_id, driver.release.progress.get("noNeedUpdateReplicas")
    if stored is None or not rollout_id:
        return stored
    return sum(pod.labels.get(NO_NEED_LABEL) == rollout_id for pod in driver.updated_pods)


def _run_batch(draft: Draft, driver: Driver, status: _Status) -> None:
    release, state = driver.release, status.progress.get("batchState")
    last_open = release.plan.last_open or 0
    index = status.progress["currentBatch"] = max(0, min(status.progress["currentBatch"], last_open))
    if not driver.take_control(draft, {}, "take control of it again: the control annotation was removed"):
        return
    if driver.desired and not driver.open(draft, index):
        status.restate(UPGRADING)
        return
    if unsettled := driver.unsettled:
        await_controller(draft, unsettled)
        return
    label_batches(draft, driver, index)
    if shortfall := driver.shortfall(index):
        status.restate(VERIFYING)
        unready = (pod for pod in driver.updated_pods if not pod.is_ready)
        draft.wait(Cause.BATCH, f"{batch_name(release, index)} is not ready: {shortfall}", [driver.workload, *unready])
    elif state != READY:
        status.restate(READY, format_time(draft.now))
    elif index < last_open:
        status.progress |= {"currentBatch": index + 1, "batchState": UPGRADING}
    else:
        following = "finishes the release" if index + 1 == len(release.plan.batches) else "opens the next"
        draft.wait(Cause.APPROVAL, f"{batch_name(release, index)} is ready; 'release promote' {following}")


def _finalize(draft: Draft, release: BatchRelease, status: _Status) -> None:
    try:
        driver = driver_of(release, draft.snapshot)
        if driver and release.status.get("observedWorkloadReplicas", -1) < 0 and not driver.is_under_release:
            # It never got under way, perhaps because it was refused.
            admit(driver)
        elif driver and rival_of(release, driver.workload, draft.snapshot):
            driver = None
    except InvalidField as refusal:
        _warn_of_pvc(draft, release, refusal)
        driver = None
    if (driver is None or driver.finish(draft)) and free_canaries(draft, release):
        status.fields["phase"] = COMPLETED


def _warn_of_pvc(draft: Draft, release: BatchRelease, refusal: InvalidField) -> None:
    """A refused release completes without a write, so that it can be deleted. Its control annotation stays."""
    workload = release.workload(draft.snapshot)
    if workload and release.controls(workload):
        draft.warn(f"{workload} is left as it is, with its control annotation: {refusal.message}")
