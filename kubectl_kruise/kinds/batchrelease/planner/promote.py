"""What `release promote` writes: the next batch opened, or the end of the release."""

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.text import counted
from kubectl_kruise.kinds.batchrelease.planner.admission import admit
from kubectl_kruise.kinds.batchrelease.planner.driver import Driver, batch_name
from kubectl_kruise.kinds.batchrelease.planner.orders import (
    Order,
    already_ending,
    plan_patch,
    refuse_owned,
    required_driver,
)
from kubectl_kruise.kinds.batchrelease.planner.passes import describe_other_revision
from kubectl_kruise.kinds.batchrelease.view import PROGRESSING, UNREPORTED_ANNOTATION, BatchRelease
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.actions import merge_patch


def next_batch(release: BatchRelease) -> int:
    """The index of the batch that a promotion opens. One past the last stands for the end of the release."""
    last_open = release.plan.last_open
    return len(release.plan.batches) if last_open is None else last_open + 1


def intended_batch(release: BatchRelease) -> int:
    """What a promotion that names no batch means: the next, unless the last was killed before it could report."""
    following = next_batch(release)
    return following - 1 if release.annotations.get(UNREPORTED_ANNOTATION) == str(following) else following


def order_promotion(release: BatchRelease, snapshot: Snapshot, index: int, *, is_forced: bool) -> Order:
    refuse_owned(release)
    if release.is_aborted:
        raise UserError(f"{release} was aborted", remedy="begin another with 'kubectl kruise release start'")
    count = len(release.plan.batches)
    if not 0 <= index <= count:
        raise UserError(f"{release} has no batch {index + 1}", remedy=f"give --to a number up to {count}, or 'end'")
    if release.is_ending:
        return already_ending(release, "finished")
    driver = required_driver(release, snapshot)
    admit(driver)
    receipt = merge_patch(release, _unreported(None), "the promotion was reported", guarded=False)
    if index < next_batch(release):
        outlook = f"{batch_name(release, index)} of {release} is already open"
        if index != intended_batch(release):
            return Order((), outlook, release)
        return Order((), f"{outlook}: an interrupted promote opened it; promote again to go on", release, (), receipt)
    # Forcing must not let a template through that no batch has tried.
    if driver.has_other_revision:
        raise UserError(describe_other_revision(driver))
    if not is_forced and (blocker := _blocker(driver, index)):
        raise UserError(blocker, remedy=f"see 'kubectl kruise status {release}', or go on regardless with --force")
    if index == count:
        finish = merge_patch(release, plan_patch(batchPartition=None), "finish the release")
        return Order((finish,), f"{driver.workload} will be let go, with every pod on the new template", release)
    patch = plan_patch(batchPartition=index) | _unreported(str(index + 1))
    outlook = f"{driver.workload} will go on to {counted(driver.wanted(index), 'updated pod')}, and wait there"
    return Order((merge_patch(release, patch, f"open {batch_name(release, index)}"),), outlook, release, (), receipt)


def _unreported(number: str | None) -> Json:
    return {"metadata": {"annotations": {UNREPORTED_ANNOTATION: number}}}


def _blocker(driver: Driver, index: int) -> str:
    release, last_open = driver.release, next_batch(driver.release) - 1
    if index > last_open + 1:
        return f"that would skip {batch_name(release, last_open + 1)}"
    if release.phase != PROGRESSING or release.status.get("observedRolloutID", "") != release.plan.rollout_id:
        shortfall = "no controller has begun it"
    elif driver.unsettled:
        shortfall = f"the controller of {driver.unsettled} has yet to act"
    else:
        shortfall = driver.shortfall(last_open)
    return shortfall and f"{batch_name(release, last_open)} is open, and is not ready: {shortfall}"
