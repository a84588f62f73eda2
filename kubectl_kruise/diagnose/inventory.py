"""A workload's revisions, the pods at each, and the PVCs of each pod."""

from dataclasses import dataclass, field
from typing import NamedTuple

from kubectl_kruise.diagnose.diagnosis import is_late, is_on_lost_node, is_stranded, ownerless_pods
from kubectl_kruise.diagnose.facts import Facts, WorkloadFacts
from kubectl_kruise.diagnose.pod_state import waiting_reason
from kubectl_kruise.kind_api.summary import Mood
from kubectl_kruise.model.lifecycle import LifecycleState
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.workload import Workload


class PodEntry(NamedTuple):
    pod: Pod
    # One word, such as `Ready`, `Terminating` or `ImagePullBackOff`.
    state: str
    mood: Mood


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


def take_inventory(facts: Facts) -> Inventory:
    workload = facts.workload
    if not isinstance(workload, Workload):
        return Inventory([], [], [], [])
    entries = _revisions(facts, workload)
    for pod in facts.owned:
        key = workload.pod_revision_key(pod)
        if key not in entries:
            entries[key] = RevisionEntry(pod.revision_label or "(none)", roles=[_absence(facts)])
        entries[key].pods.append(_entry(facts, pod))
    ownerless = ownerless_pods(facts) if isinstance(facts, WorkloadFacts) else []
    mounted = {name for pod in (*facts.owned, *ownerless) for name in pod.pvc_names} if facts.pvcs else set()
    spare = [pvc for pvc in facts.pvcs if pvc.name not in mounted]
    return Inventory([*entries.values()], [_entry(facts, pod) for pod in ownerless], facts.pvcs, spare)


def _revisions(facts: Facts, workload: Workload) -> dict[str, RevisionEntry]:
    if not isinstance(facts, WorkloadFacts):
        stored = workload.revisions(facts.snapshot)
        return {workload.revision_key(each): RevisionEntry(each.name, each) for each in reversed(stored)}
    history = facts.history
    entries = {workload.revision_key(history.update): RevisionEntry(history.update.name, roles=["update"])}
    for revision in reversed(history.revisions):
        entries.setdefault(workload.revision_key(revision), RevisionEntry(revision.name)).revision = revision
    if workload.is_named(history.current, workload.stated_current_revision):
        entries[workload.revision_key(history.current)].roles.append("current")
    if history.update not in history.revisions:
        is_due = facts.cluster.knows(Revision) and not workload.is_observed
        entries[workload.revision_key(history.update)].roles.append("not created yet" if is_due else _absence(facts))
    return entries


def _absence(facts: Facts) -> str:
    return "missing" if facts.cluster.knows(Revision) else "unknown"


def _entry(facts: Facts, pod: Pod) -> PodEntry:
    if pod.is_deleting:
        return PodEntry(pod, "Terminating", Mood.BAD if facts.cluster.is_overdue(pod.deleted_at) else Mood.BUSY)
    if pod.is_finished:
        return PodEntry(pod, pod.status.get("reason") or pod.phase, Mood.BAD)
    if is_stranded(pod, facts.cluster):
        return PodEntry(pod, "NodeLost", Mood.BAD)
    if not isinstance(facts, WorkloadFacts) or pod.controller_uid != facts.workload.uid or pod not in facts.members:
        return PodEntry(pod, "Ready", Mood.GOOD) if pod.is_ready else PodEntry(pod, _word(pod), Mood.BUSY)
    if pod.name in facts.replica_status.available:
        return PodEntry(pod, "Ready", Mood.GOOD)
    word = "NodeLost" if is_on_lost_node(pod, facts.cluster) else _word(pod)
    return PodEntry(pod, word, Mood.BAD if is_late(facts, pod) else Mood.BUSY)


def _word(pod: Pod) -> str:
    if reason := waiting_reason(pod):
        return reason
    if pod.phase == "Pending":
        return "Pending"
    if pod.state not in ("", LifecycleState.NORMAL):
        return pod.state
    return "NewlyReady" if pod.is_ready else "NotReady"
