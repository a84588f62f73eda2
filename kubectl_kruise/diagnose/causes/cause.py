"""The causes for which a pod does not serve."""

from dataclasses import dataclass
from enum import Enum, auto

from kubectl_kruise.model.pod import Pod


class Reason(Enum):
    NODE_NOT_READY = auto()
    NODE_SHUT_DOWN = auto()
    EVICTED = auto()
    NODE_REFUSED = auto()

    SCHEDULING_GATE = auto()
    NO_ROOM = auto()
    HOST_PORT = auto()
    TAINT = auto()
    AFFINITY = auto()
    VOLUME_ZONE = auto()
    PVC_UNBOUND = auto()
    PVC_MISSING = auto()
    NO_NODES = auto()
    UNSCHEDULED = auto()

    MULTI_ATTACH = auto()
    ATTACH = auto()
    MOUNT = auto()
    SANDBOX = auto()
    CONFIG_MISSING = auto()
    LAUNCH_BARRIER = auto()

    PULLING = auto()
    IMAGE_NOT_FOUND = auto()
    IMAGE_UNAUTHORIZED = auto()
    REGISTRY_UNAVAILABLE = auto()
    PULL_FAILED = auto()

    CANNOT_START = auto()
    INIT_RUNNING = auto()
    OOM_KILLED = auto()
    PROBE_KILLS = auto()
    EXITS_ZERO = auto()
    CRASH = auto()
    NOT_READY = auto()
    STOPPING = auto()

    READINESS_GATE = auto()
    UNKNOWN = auto()


@dataclass(frozen=True, slots=True)
class PodCause:
    pod: Pod
    reason: Reason
    # In words that pods with the same fault share.
    text: str
    container: str = ""
    # What other workloads can suffer from too, such as `node/a`, `image/shop:2` or `resource/cpu`.
    subject: str = ""
    # What Kubernetes or the container said about this pod.
    evidence: tuple[str, ...] = ()

    @property
    def key(self) -> tuple[Reason, str]:
        """Equal for pods that one fix would cure. With no subject, those are only pods of one owner."""
        return self.reason, self.subject or f"{self.pod.controller_uid or self.pod.uid}/{self.container}"
