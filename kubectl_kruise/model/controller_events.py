"""What a workload's controller says in Events about its pods and PVCs. Ours, Kruise's and Kubernetes' words differ."""

import re
from enum import Enum
from typing import NamedTuple

from kubectl_kruise.model.event import Event

OWN_REPORTER = "kubectl-kruise"
# Ours alone. Its `related` is the PVC, and this annotation names the PVC's volume.
DELETED_PVC = "DeletedPVC"
VOLUME_ANNOTATION = "kubectl-kruise.io/volume"

_NAME = r"([a-z0-9](?:[a-z0-9.-]*[a-z0-9])?)"
_POD = re.compile(rf"\b[Pp]od(?::? |/){_NAME}")
_REVISION = re.compile(rf"(?:\(revision|in place to|recreation at|recreate at) {_NAME}")
_OTHERS = re.compile(r", and (\d{1,9}) more like it$")
# How Kubernetes' client library begins an Event that stands for many, of which it keeps the last message.
_COMBINED = "(combined from similar events)"


class PodVerb(Enum):
    """By the reason of its Event."""

    CREATE = "SuccessfulCreate"
    DELETE = "SuccessfulDelete"
    UPDATE_IN_PLACE = "SuccessfulUpdatePodInPlace"
    MARK_FOR_RECREATION = "SuccessfulUpdatePodReCreate"


_VERBS = {verb.value: verb for verb in PodVerb}


class PodWrite(NamedTuple):
    verb: PodVerb
    pod: str
    event: Event
    # Only our controller gives one.
    reason: str
    # How many further pods the Event stands for.
    unnamed: int

    @property
    def times(self) -> list[float]:
        """A pod that keeps its name gets one Event for all such writes, which keeps the first time and the last."""
        first, last = self.event.first_seen_at, self.event.last_seen_at
        return [first, last] if first < last and not self.event.message.startswith(_COMBINED) else [last]


def pod_write(event: Event) -> PodWrite | None:
    verb, message = _VERBS.get(event.reason), event.message
    told, reason = message.partition(": ")[::2] if event.reporter == OWN_REPORTER else (message, "")
    pod = _POD.search(told) if verb else None
    # A StatefulSet tells of a new PVC under the same reason, and names the pod too.
    if not (verb and pod) or " Claim " in told:
        return None
    others = _OTHERS.search(reason)
    unnamed = int(others[1]) if others else event.count - 1 if message.startswith(_COMBINED) else 0
    return PodWrite(verb, pod[1], event, _OTHERS.sub("", reason), unnamed)


def is_about_pvc(event: Event) -> bool:
    """Whether a workload's Event tells that a PVC was created or deleted."""
    is_creation = event.reason == PodVerb.CREATE.value and re.search(" Claim | persistentvolumeclaim/", event.message)
    return event.reason == DELETED_PVC or bool(is_creation)


def revision_in(message: str) -> str:
    """The name of the revision that it says a pod is going to, or empty."""
    found = _REVISION.search(message)
    return found[1] if found else ""


def names_in(event: Event) -> list[str]:
    """The pod and the revision that it tells of, as far as they are named after the workload."""
    write = pod_write(event)
    names = (write.pod, revision_in(event.message)) if write else ()
    return [name for name in names if name.startswith(f"{event.about.get('name')}-")]
