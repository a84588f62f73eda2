"""Where a release stands: its batches, their pods and the gate. It is the same whoever runs the release."""

from dataclasses import dataclass
from typing import NamedTuple

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kinds.batchrelease.plan import RollingStyle
from kubectl_kruise.kinds.batchrelease.planner.admission import driver_of, is_begun_elsewhere, release_of, rival_of
from kubectl_kruise.kinds.batchrelease.planner.blue_green import BlueGreenDeployment
from kubectl_kruise.kinds.batchrelease.planner.driver import Driver, batch_name
from kubectl_kruise.kinds.batchrelease.planner.labels import batch_of
from kubectl_kruise.kinds.batchrelease.planner.passes import ABORT_BEGUN, describe_other_revision
from kubectl_kruise.kinds.batchrelease.view import COMPLETED, PROGRESSING, READY, BatchRelease
from kubectl_kruise.kinds.deployment.view import Deployment
from kubectl_kruise.kinds.rollout.view import KruiseRollout
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot


class Batch(NamedTuple):
    number: int
    # As the plan has it, and how many updated pods that comes to.
    size: int | str
    wanted: int
    state: str
    pods: list[Pod]


@dataclass(frozen=True, slots=True)
class ReleaseProgress:
    driver: Driver
    rollout: KruiseRollout | None
    index: int
    batches: list[Batch]
    # What keeps the open batch from being ready. Empty if nothing does, or the release is ending.
    obstacle: str

    @property
    def release(self) -> BatchRelease:
        return self.driver.release

    @property
    def is_at_gate(self) -> bool:
        """Whether it has done all that it may, and waits for somebody's word."""
        return not (self.obstacle or self.release.is_ending) and self.index == self.release.plan.last_open

    @property
    def is_under_way(self) -> bool:
        return not (self.is_at_gate or self.release.phase == COMPLETED)

    @property
    def gate(self) -> str:
        release, name = self.release, batch_name(self.release, self.index)
        if release.is_ending:
            how = "aborted" if release.is_aborted else "deleted" if release.is_deleting else "finished"
            return f"none: it was {how}" if release.phase == COMPLETED else f"none: it is being {how}"
        if self.obstacle:
            return f"{name} is not ready: {self.obstacle}"
        if not self.is_at_gate:
            return f"{name} is ready, and the next is open"
        if release.rollout_name:
            return f"{name} is ready, and {self._step}"
        return f"{name} is ready, and waits to be promoted"

    @property
    def awaits_approval(self) -> bool:
        rollout = self.rollout
        return rollout is not None and rollout.awaits_approval and not rollout.is_behind(self.driver.workload)

    @property
    def _step(self) -> str:
        owner = f"rollout/{self.release.rollout_name}"
        state = self.rollout and self.rollout.step.get("currentStepState")
        if self.awaits_approval:
            return f"{owner} waits for approval"
        if self.rollout and self.rollout.is_paused_by_hand:
            return f"{owner} is paused by hand"
        if self.rollout and state == "StepPaused" and self.rollout.pause_seconds:
            return f"{owner} pauses for {self.rollout.pause_seconds}s"
        return f"{owner} is in state {state}" if state else f"{owner} decides what follows"


class _AdvancedDeployment(BlueGreenDeployment):
    """Only Kruise Rollouts can run this. Its pods are counted as under blue-green, so it can still be explained."""

    style = RollingStyle.PARTITION
    tolerates_failures = True

    def is_holding(self, index: int) -> bool:
        return self.workload.is_paused


def progress_of(subject: Managed, snapshot: Snapshot) -> ReleaseProgress | None:
    """Of a release, or of the one that is under way on a workload. None if there is none, or it is refused."""
    release = subject if isinstance(subject, BatchRelease) else release_of(subject, snapshot)
    if release is None or (release is not subject and release.phase == COMPLETED):
        return None
    try:
        driver = _driver(release, snapshot)
        if driver is None or (release.phase != COMPLETED and rival_of(release, driver.workload, snapshot)):
            return None
        return _progress(driver)
    except InvalidField:
        return None


def _driver(release: BatchRelease, snapshot: Snapshot) -> Driver | None:
    workload = release.workload(snapshot)
    # A Rollout's may lack control, where the annotation of its previous release was left behind.
    is_advanced = release.rollout_name and isinstance(workload, Deployment) and release.style is RollingStyle.PARTITION
    if workload and (is_advanced or is_begun_elsewhere(release, snapshot)):
        return _AdvancedDeployment(release, workload, snapshot)
    return driver_of(release, snapshot)


def _progress(driver: Driver) -> ReleaseProgress:
    release, plan = driver.release, driver.release.plan
    index = max(0, min(release.progress.get("currentBatch") or 0, len(plan.batches) - 1))
    if release.status.get("observedGeneration") != release.generation and plan.last_open is not None:
        index = plan.last_open
    obstacle = "" if release.is_ending else _obstacle(driver, index)
    members: dict[int, list[Pod]] = {}
    # A pod that has yet to get its label is the open batch's, provided that "updated" means the released template.
    is_running = release.phase == PROGRESSING and not (release.is_aborted or driver.has_other_revision)
    for pod in driver.updated_pods:
        labelled = batch_of(pod, release)
        if labelled is not None or is_running:
            members.setdefault(index if labelled is None else labelled, []).append(pod)

    def state(number: int) -> str:
        if number == index and not release.is_ending:
            return "NotReady" if obstacle else READY
        return "Done" if number <= index else "Open" if number <= (plan.last_open or 0) else "Closed"

    batches = [
        Batch(number + 1, size.written, driver.wanted(number), state(number), members.get(number, []))
        for number, size in enumerate(plan.batches)
    ]
    rollout = driver.snapshot.get(KruiseRollout, release.namespace, release.rollout_name)
    return ReleaseProgress(driver, rollout, index, batches, obstacle)


def _obstacle(driver: Driver, index: int) -> str:
    release = driver.release
    if release.is_aborted:
        return ABORT_BEGUN
    if not release.is_observed:
        return "no controller has acted on the release's latest spec"
    if driver.unsettled:
        return f"the controller of {driver.unsettled} has yet to act"
    if release.phase != PROGRESSING:
        return "the release is still preparing"
    if driver.has_other_revision and not release.rollout_name:
        return describe_other_revision(driver)
    return driver.shortfall(index)
