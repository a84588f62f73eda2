"""What the kubelet has recorded of one container: its status and its events."""

from functools import cached_property

from kubectl_kruise.common.times import parse_time
from kubectl_kruise.diagnose.causes.cause import PodCause, Reason
from kubectl_kruise.diagnose.facts import update_started_at
from kubectl_kruise.diagnose.phrases import quoted
from kubectl_kruise.diagnose.pod_state import waiting_state
from kubectl_kruise.model.event import Event, events_about
from kubectl_kruise.model.injection import injection_of, injector_of
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.planner.in_place.restarts import RestartProgress, unfinished
from kubectl_kruise.planner.upkeep import corruption


class ContainerRecord:
    def __init__(self, pod: Pod, status: Json, snapshot: Snapshot) -> None:
        self.pod, self.status, self.snapshot = pod, status, snapshot
        self.name: str = status.get("name") or ""
        inits = pod.spec.get("initContainers") or ()
        self.spec: Json = next((each for each in (*pod.containers, *inits) if each.get("name") == self.name), {})
        self.image: str = self.spec.get("image") or ""
        # A native sidecar is listed among the init containers, but is not meant to finish.
        self.is_init = self.spec in inits and self.spec.get("restartPolicy") != "Always"
        self.title = f"{'init ' if self.is_init else ''}container {self.name}"
        self.restarts: int = status.get("restartCount") or 0
        self.waiting_reason: str = waiting_state(status).get("reason") or ""
        self.waiting_message: str = waiting_state(status).get("message") or ""
        state = status.get("state") or {}
        self.is_running = "running" in state
        self.running_since = parse_time((state.get("running") or {}).get("startedAt"))
        self.has_just_ended = "terminated" in state
        self.ended_before: Json = (status.get("lastState") or {}).get("terminated") or {}
        self.ended: Json = state.get("terminated") or self.ended_before

    @cached_property
    def is_from_before_update(self) -> bool:
        """Whether the status is still that of the container which an in-place update replaces."""
        state = None if corruption(self.pod) else self.pod.in_place.state
        return state is not None and unfinished(self.pod, state).get(self.name) is RestartProgress.PENDING

    @cached_property
    def changed_at(self) -> float:
        sidecar_set = injector_of(self.pod, self.name)
        return injection_of(self.pod, sidecar_set).changed_at if sidecar_set else update_started_at(self.pod) or 0

    @cached_property
    def events(self) -> list[Event]:
        """Newest first, and none about the container that an update has replaced."""
        return [
            event
            for event in events_about(self.pod, self.snapshot)
            if event.container in ("", self.name) and event.last_seen_at >= int(self.changed_at)
        ]

    def latest(self, *reasons: str, saying: str = "") -> Event | None:
        return next((each for each in self.events if each.reason in reasons and saying in each.message.lower()), None)

    def cause(self, reason: Reason, predicate: str, *, subject: str = "", said: str = "") -> PodCause:
        evidence = (quoted(said),) if said else ()
        return PodCause(self.pod, reason, f"{self.title} {predicate}", self.name, subject, evidence)
