"""A workload's revisions, the pods at each, and the PVCs of each pod."""

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from kubectl_kruise.insight.case import Case, Rollout
from kubectl_kruise.insight.diagnosis import is_late, is_on_lost_node, is_stranded, ownerless_pods
from kubectl_kruise.insight.pod_state import waiting_reason
from kubectl_kruise.model.lifecycle import State
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.workload import Workload


class Health(Enum):
    BAD = "bad"
    BUSY = "busy"
    GOOD = "good"


class PodEntry(NamedTuple):
    pod: Pod
    # One word, such as `Ready`, `Terminating` or `ImagePullBackOff`.
    state: str
    health: Health


@dataclass
class RevisionEntry:
    name: str
    # None if it is gone, could not be read, or has yet to be created.
    revision: Revision | None = None
    roles: list[str] = field(default_factory=list)
    pods: list[PodEntry] = field(default_factory=list)

    @property
    def images(self) -> list[str]:
        match self.revision.template if self.revision else None:
            case {"spec": {"containers": list(containers)}}:
                pass
            case _:
                containers = self.pods[0].pod.containers if self.pods else []
        return [str(each.get("image", "")) for each in containers if isinstance(each, dict)]


class Inventory(NamedTuple):
    # Newest first.
    revisions: list[RevisionEntry]
    ownerless: list[PodEntry]
    pvcs: list[PVC]
    # Those of the PVCs that none of these pods mounts.
    spare_pvcs: list[PVC]


def take_inventory(case: Case) -> Inventory:
    workload = case.workload
    if not isinstance(workload, Workload):
        return Inventory([], [], [], [])
    entries = _revisions(case, workload)
    for pod in case.owned:
        key = workload.pod_revision_key(pod)
        if key not in entries:
            entries[key] = RevisionEntry(pod.revision_label or "(none)", roles=[_absence(case)])
        entries[key].pods.append(_entry(case, pod))
    ownerless = ownerless_pods(case) if isinstance(case, Rollout) else []
    mounted = {name for pod in (*case.owned, *ownerless) for name in pod.pvc_names} if case.pvcs else set()
    spare = [pvc for pvc in case.pvcs if pvc.name not in mounted]
    return Inventory([*entries.values()], [_entry(case, pod) for pod in ownerless], case.pvcs, spare)


def _revisions(case: Case, workload: Workload) -> dict[str, RevisionEntry]:
    if not isinstance(case, Rollout):
        stored = workload.revisions(case.snapshot)
        return {workload.revision_key(each): RevisionEntry(each.name, each) for each in reversed(stored)}
    history = case.history
    entries = {workload.revision_key(history.update): RevisionEntry(history.update.name, roles=["update"])}
    for revision in reversed(history.revisions):
        entries.setdefault(workload.revision_key(revision), RevisionEntry(revision.name)).revision = revision
    if workload.is_named(history.current, workload.stated_current_revision):
        entries[workload.revision_key(history.current)].roles.append("current")
    if history.update not in history.revisions:
        is_due = case.scene.knows(Revision) and not workload.is_observed
        entries[workload.revision_key(history.update)].roles.append("not created yet" if is_due else _absence(case))
    return entries


def _absence(case: Case) -> str:
    return "missing" if case.scene.knows(Revision) else "unknown"


def _entry(case: Case, pod: Pod) -> PodEntry:
    if pod.is_deleting:
        return PodEntry(pod, "Terminating", Health.BAD if case.scene.is_overdue(pod.deleted_at) else Health.BUSY)
    if pod.is_finished:
        return PodEntry(pod, pod.status.get("reason") or pod.phase, Health.BAD)
    if is_stranded(pod, case.scene):
        return PodEntry(pod, "NodeLost", Health.BAD)
    if not isinstance(case, Rollout) or pod.controller_uid != case.workload.uid or pod not in case.members:
        return PodEntry(pod, "Ready", Health.GOOD) if pod.is_ready else PodEntry(pod, _word(pod), Health.BUSY)
    if pod.name in case.standing.available:
        return PodEntry(pod, "Ready", Health.GOOD)
    word = "NodeLost" if is_on_lost_node(pod, case.scene) else _word(pod)
    return PodEntry(pod, word, Health.BAD if is_late(case, pod) else Health.BUSY)


def _word(pod: Pod) -> str:
    if reason := waiting_reason(pod):
        return reason
    if pod.phase == "Pending":
        return "Pending"
    if pod.state not in ("", State.NORMAL):
        return pod.state
    return "NewlyReady" if pod.is_ready else "NotReady"
