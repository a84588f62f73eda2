"""What a release needs of a workload, whatever its kind and the style."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar

from kubectl_kruise.kinds.batchrelease.plan import RollingStyle
from kubectl_kruise.kinds.batchrelease.references import control_patch
from kubectl_kruise.kinds.batchrelease.view import NO_NEED_LABEL, ROLLOUT_ID_LABEL, BatchRelease
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import TEMPLATE_HASH_LABEL, Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.actions import Step, merge_patch
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.plan import Cause


class Driver(ABC):
    """Takes one workload through one release.

    `prepare`, `open` and `finish` plan what is left to do, and say if nothing is.
    The defaults read a workload that keeps ControllerRevisions and owns its pods directly.
    """

    style: ClassVar[RollingStyle]
    # Whether a batch waits for its pods to be labelled, and whether failureThreshold counts.
    awaits_labels: ClassVar[bool] = True
    tolerates_failures: ClassVar[bool] = True
    # What else must have been read before anything is concluded.
    reads: ClassVar[tuple[type[Object], ...]] = ()

    def __init__(self, release: BatchRelease, workload: Managed, snapshot: Snapshot) -> None:
        self.release = release
        self.workload = workload
        self.snapshot = snapshot

    @property
    def desired(self) -> int:
        return int(self.workload.spec.get("replicas", 1))

    @property
    def update_revision(self) -> str:
        return self.workload.status.get("updateRevision") or ""

    @property
    def stable_revision(self) -> str:
        return self.workload.status.get("currentRevision") or ""

    @property
    def updated(self) -> int:
        return self.workload.status.get("updatedReplicas") or 0

    @property
    def updated_ready(self) -> int:
        return sum(pod.is_ready for pod in self.updated_pods)

    @cached_property
    def pods(self) -> list[Pod]:
        return active(self.snapshot.controlled_by(Pod, self.workload))

    @cached_property
    def updated_pods(self) -> list[Pod]:
        return [pod for pod in self.pods if is_at(pod, self.update_revision)]

    @property
    def unsettled(self) -> Object | None:
        """The object whose controller has yet to act on its spec, so that its status tells nothing."""
        return None if is_settled(self.workload) else self.workload

    @property
    def is_under_release(self) -> bool:
        return self.release.controls(self.workload)

    @property
    def has_other_revision(self) -> bool:
        recorded = self.release.status.get("updateRevision")
        return bool(recorded) and recorded != self.update_revision

    @property
    def is_rolled_back(self) -> bool:
        stable = self.release.status.get("stableRevision")
        return self.has_other_revision and self.update_revision == self.stable_revision == stable

    @property
    def spared(self) -> int:
        """In a batched rollback, the pods that never left the revision which it returns to."""
        return min(self.release.progress.get("noNeedUpdateReplicas") or 0, self.desired)

    def is_spared(self, pod: Pod, index: int) -> bool:
        return pod.labels.get(NO_NEED_LABEL) == self.release.plan.rollout_id

    def planned(self, index: int) -> int:
        """How many pods carry the release's labels once this batch is done."""
        return self.release.plan.size(index, self.desired)

    def wanted(self, index: int) -> int:
        """How many are updated by then."""
        return self.planned(index)

    def shortfall(self, index: int) -> str:
        """Why this batch is not ready. Empty if it is."""
        plan, wanted, ready = self.release.plan, self.wanted(index), self.updated_ready
        tolerated = plan.failure_threshold.rounded_up(self.updated) if self.tolerates_failures else 0
        if self.updated < wanted:
            return f"{self.updated} of {wanted} pods are updated"
        if ready < min(wanted, max(1, wanted - tolerated)):
            allowance = f", and {min(tolerated, wanted - 1)} may fail" if tolerated else ""
            return f"{ready} of {wanted} updated pods are ready{allowance}"
        labelled = sum(pod.labels.get(ROLLOUT_ID_LABEL) == plan.rollout_id for pod in self.pods)
        if self.awaits_labels and plan.rollout_id and self.pods and labelled < self.planned(index):
            return f"{labelled} of {self.planned(index)} pods are labelled with the rollout ID"
        return ""

    @property
    def obstacle(self) -> str:
        """What in the workload's spec rules this style out. Empty if nothing does."""
        is_manual = (self.workload.spec.get("updateStrategy") or {}).get("type") == "OnDelete"
        return "its update strategy is OnDelete, so no batch would update a pod" if is_manual else ""

    @abstractmethod
    def is_holding(self, index: int) -> bool:
        """Whether the workload's spec still keeps back the pods beyond this batch."""

    @abstractmethod
    def prepare(self, draft: Draft) -> bool: ...

    @abstractmethod
    def open(self, draft: Draft, index: int) -> bool: ...

    @abstractmethod
    def finish(self, draft: Draft) -> bool: ...

    def take_control(self, draft: Draft, patch: Json, reason: str) -> bool:
        return self.is_under_release or ensure(draft, self.workload, patch | control_patch(self.release), reason)

    def let_go(self, draft: Draft, lift: Json) -> bool:
        """Give up control and, only if the release asks to finish, lift the hold in the same write."""
        give_up_control = control_patch(None) if self.is_under_release else {}
        if self.release.asks_to_finish:
            return ensure(draft, self.workload, lift | give_up_control, "finish the release: every pod may update")
        return ensure(draft, self.workload, give_up_control, "let go of the workload, and leave it held where it is")


def ensure(draft: Draft, item: Object, patch: Json, reason: str) -> bool:
    """True if the object is already as the patch would leave it. Otherwise the patch is planned."""
    if not would_change(item.raw, patch):
        return True
    draft.add(Step(f"patch {item}", (merge_patch(item, patch, reason),)), first=True, needs_fresh_read=True)
    return False


def would_change(stored: object, patch: object) -> bool:
    """Absent, 0 and false count as the same, since servers and webhooks turn one into another."""
    if isinstance(patch, dict):
        known = stored if isinstance(stored, dict) else {}
        return any(would_change(known.get(key), value) for key, value in patch.items())
    return (stored or None) != (patch or None)


def await_controller(draft: Draft, item: Object) -> None:
    draft.wait(Cause.WORKLOAD, f"the controller of {item} has yet to act on its generation {item.generation}", [item])


def is_settled(item: Object) -> bool:
    return (item.status.get("observedGeneration") or 0) >= item.generation


def is_at(pod: Pod, revision: str) -> bool:
    labels = pod.labels.get(TEMPLATE_HASH_LABEL), pod.revision_label
    return any(label and revision.endswith(label) for label in labels)


def active(pods: list[Pod]) -> list[Pod]:
    return sorted((pod for pod in pods if pod.is_active), key=lambda pod: pod.name)


def batch_name(release: BatchRelease, index: int) -> str:
    batches = release.plan.batches
    return f"batch {index + 1} of {len(batches)} ({batches[index]})"
