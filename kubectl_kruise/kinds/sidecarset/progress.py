"""A SidecarSet's update as a report sees it: with the time, and the cause for each pod that is down."""

from collections.abc import Sequence
from functools import cached_property

from kubectl_kruise.common.text import counted, some_of
from kubectl_kruise.diagnose.causes.cause import PodCause, Reason
from kubectl_kruise.diagnose.causes.classify import cause_of, crash_loop_since
from kubectl_kruise.diagnose.cluster_facts import ClusterFacts
from kubectl_kruise.diagnose.facts import Facts, update_started_at
from kubectl_kruise.diagnose.pod_state import all_container_statuses, waiting_state
from kubectl_kruise.kinds.sidecarset.revisions import SidecarRevision, revisions_of
from kubectl_kruise.kinds.sidecarset.update import SidecarUpdate
from kubectl_kruise.kinds.sidecarset.view import SidecarSet
from kubectl_kruise.model.injection import injection_of, sidecars_not_restarted
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.revision import Revision

# Nothing that a SidecarSet adds to a pod can be behind these.
_NEVER_A_SIDECAR = (Reason.SCHEDULING_GATE, Reason.TAINT, Reason.AFFINITY, Reason.NO_NODES)


class Progress(SidecarUpdate):
    def __init__(self, item: SidecarSet, cluster: ClusterFacts) -> None:
        super().__init__(item, cluster.snapshot.all(Pod), cluster.snapshot)
        self.cluster, self.snapshot, self.now = cluster, cluster.snapshot, cluster.context.now

    @cached_property
    def revisions(self) -> list[SidecarRevision]:
        return revisions_of(self.item, self.snapshot.all(Revision))

    def revision_in(self, pod: Pod) -> SidecarRevision | None:
        name = injection_of(pod, self.item.name).revision
        return next((each for each in self.revisions if each.name == name), None)

    def changed_at(self, pod: Pod) -> float:
        return min(max(pod.created_at or 0, injection_of(pod, self.item.name).changed_at), self.now)

    def down_since(self, pod: Pod) -> float:
        turned_at = crash_loop_since(pod, self.snapshot, self.now) or pod.condition_since("Ready")
        return min(max(self.changed_at(pod), turned_at or 0, update_started_at(pod) or 0), self.now)

    def is_late(self, pod: Pod) -> bool:
        return self.cluster.is_overdue(self.down_since(pod))

    @cached_property
    def causes(self) -> dict[Pod, PodCause]:
        down = (pod for pod in self.injected if not pod.is_ready or crash_loop_since(pod, self.snapshot, self.now))
        return {pod: cause_of(pod, self.snapshot, self.now) for pod in down}

    @cached_property
    def failing(self) -> dict[Pod, PodCause]:
        """The pods that one of its own containers has kept down for too long."""
        own = ((pod, cause) for pod, cause in self.causes.items() if self.item.sidecar_named(cause.container))
        return {pod: cause for pod, cause in own if self.is_late(pod)}

    def is_down_for_another_cause(self, pod: Pod) -> bool:
        """Whether the evidence clears its own containers. They may be waiting for the app's init container."""
        cause = self.causes.get(pod)
        if not cause or self.item.sidecar_named(cause.container) or sidecars_not_restarted(pod, self.item.name):
            return False
        if cause.reason in _NEVER_A_SIDECAR or cause.subject.startswith("node/"):
            return True
        own = [each for each in all_container_statuses(pod) if self.item.sidecar_named(each.get("name") or "")]
        may_wait = bool(cause.container)
        return bool(own) and all(
            each.get("ready") or (may_wait and waiting_state(each).get("reason") == "PodInitializing") for each in own
        )

    def why_down(self, pod: Pod) -> str:
        if pod in self.causes:
            return self.causes[pod].text
        names = sidecars_not_restarted(pod, self.item.name)
        return f"container {some_of(names)} has not started its new image" if names else ""

    @property
    def budget(self) -> str:
        limit = self.item.amount("maxUnavailable", 1).describe(self.total)
        if not self.spenders:
            return f"maxUnavailable is {limit}"
        return f"maxUnavailable is {limit}, and is used up by {named(self.spenders)}"


def progress_of(facts: Facts, item: SidecarSet | None = None) -> Progress:
    """Of the object itself, or of one that acts on it. Every workload that it is in asks for the same."""
    subject = item or facts.workload
    assert isinstance(subject, SidecarSet)
    return facts.cluster.once(Progress, subject)


def placed(pod: Pod) -> str:
    return f"{pod.namespace}/{pod.name}"


def named(pods: Sequence[Pod]) -> str:
    """With their namespaces, since a SidecarSet has none."""
    names = some_of([placed(pod) for pod in pods])
    return f"pod {names}" if len(pods) == 1 else f"{counted(len(pods), 'pod')} ({names})"
