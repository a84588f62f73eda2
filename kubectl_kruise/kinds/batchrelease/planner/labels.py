"""The labels that tell which batch updated a pod."""

from collections import Counter
from collections.abc import Iterator

from kubectl_kruise.kinds.batchrelease.planner.driver import Driver
from kubectl_kruise.kinds.batchrelease.view import BATCH_LABEL, NO_NEED_LABEL, ROLLOUT_ID_LABEL, BatchRelease
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.planner.actions import Step, merge_patch
from kubectl_kruise.planner.draft import Draft


def batch_of(pod: Pod, release: BatchRelease) -> int | None:
    """The index of the batch that this release has put the pod in."""
    plan = release.plan
    if not plan.rollout_id or pod.labels.get(ROLLOUT_ID_LABEL) != plan.rollout_id:
        return None
    return next((index for index in range(len(plan.batches)) if pod.labels.get(BATCH_LABEL) == str(index + 1)), None)


def label_batches(draft: Draft, driver: Driver, current: int) -> None:
    """Fill the batches from the open one down. Pods beyond what they hold stay unlabelled."""
    rollout_id = driver.release.plan.rollout_id
    if rollout_id:
        for pod, index in zip(_candidates(driver, current), _vacancies(driver, current), strict=False):
            labels = {ROLLOUT_ID_LABEL: rollout_id, BATCH_LABEL: str(index + 1)}
            _label(draft, pod, labels, f"it belongs to batch {index + 1}")


def mark_spared(draft: Draft, driver: Driver) -> int | None:
    """How many pods a batched rollback need not touch. None until each of them is marked so."""
    rollout_id = driver.release.plan.rollout_id
    if not rollout_id:
        return driver.updated
    unmarked = [pod for pod in driver.updated_pods if pod.labels.get(NO_NEED_LABEL) != rollout_id]
    for pod in unmarked:
        _label(draft, pod, {NO_NEED_LABEL: rollout_id}, "it already runs the revision that the rollback returns to")
    return None if unmarked else len(driver.updated_pods)


def _vacancies(driver: Driver, current: int) -> Iterator[int]:
    taken = Counter(batch_of(pod, driver.release) for pod in driver.updated_pods)
    totals = [0]
    for index in range(current + 1):
        totals.append(max(totals[-1], driver.planned(index)))
    for index in reversed(range(current + 1)):
        yield from [index] * (totals[index + 1] - totals[index] - taken[index])


def _candidates(driver: Driver, current: int) -> list[Pod]:
    # The pod that was updated last has the lowest ordinal, and goes to the highest batch.
    pods = sorted(driver.updated_pods, key=lambda pod: (len(pod.name), pod.name))
    unlabelled = [pod for pod in pods if batch_of(pod, driver.release) is None]
    if not driver.spared:
        return unlabelled
    spared = {pod for pod in pods if driver.is_spared(pod, current)}
    # A batch of a rollback is as large as any other, and pods that needed no rollback make up the number.
    fillers = driver.planned(current) - (driver.wanted(current) - driver.spared) - len(spared.difference(unlabelled))
    rolled_back = [pod for pod in unlabelled if pod not in spared]
    return [*rolled_back, *[pod for pod in reversed(unlabelled) if pod in spared][: max(0, fillers)]]


def _label(draft: Draft, pod: Pod, labels: dict[str, str], reason: str) -> None:
    draft.add(Step("label pods", (merge_patch(pod, {"metadata": {"labels": labels}}, reason, guarded=False),)))
