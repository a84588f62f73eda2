"""What keeps a node from preparing a pod: its volumes, its configuration and its network."""

import re

from kubectl_kruise.diagnose.causes.cause import PodCause, Reason
from kubectl_kruise.diagnose.phrases import quoted
from kubectl_kruise.model.event import events_about
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.snapshot import Snapshot

_MISSING = re.compile(r'(configmap|secret)s? "([^"]+)" not found|in (ConfigMap|Secret) (?:[^/\s]+/)?(\S+)')
_CONTAINER_EVENTS = ("Pulling", "Pulled", "Created", "Started")


def missing_config(pod: Pod, message: str) -> str:
    """The ConfigMap or Secret that this message misses, or misses a key of, as a cause's subject."""
    found = _MISSING.search(message)
    kind, name = filter(None, found.groups()) if found else ("", "")
    return f"{kind.lower()}/{pod.namespace}/{name}" if found else ""


def setup_cause(pod: Pod, snapshot: Snapshot) -> PodCause | None:
    """For a pod none of whose containers has been created. A failure counts until a later step shows it is over."""
    events = events_about(pod, snapshot)

    def unresolved(reason: str, *later_steps: str) -> list[str]:
        over_at = max((each.last_seen_at for each in events if each.reason in later_steps), default=-1)
        return [each.message for each in events if each.reason == reason and each.last_seen_at > over_at]

    after_mount = (*_CONTAINER_EVENTS, "FailedCreatePodSandBox")
    # The kubelet repeats that it timed out, whatever the volume's own trouble is.
    mounts = sorted(unresolved("FailedMount", *after_mount), key=lambda said: said.startswith("Unable to attach"))
    attaches = unresolved("FailedAttachVolume", "SuccessfulAttachVolume", *after_mount)
    for said in mounts:
        if subject := missing_config(pod, said):
            return PodCause(pod, Reason.CONFIG_MISSING, f"a volume cannot be set up: {quoted(said)}", subject=subject)
    if attaches:
        is_held = "Multi-Attach" in attaches[0]
        text = "a volume is still attached to another node" if is_held else "a volume cannot be attached"
        return PodCause(pod, Reason.MULTI_ATTACH if is_held else Reason.ATTACH, text, evidence=(quoted(attaches[0]),))
    if mounts:
        return PodCause(pod, Reason.MOUNT, "a volume cannot be mounted", evidence=(quoted(mounts[0]),))
    for reason in ("FailedCreatePodSandBox", "NetworkNotReady"):
        for said in unresolved(reason, *_CONTAINER_EVENTS):
            text = f"node {pod.node_name} cannot set up the pod's sandbox or network"
            return PodCause(pod, Reason.SANDBOX, text, subject=f"node/{pod.node_name}", evidence=(quoted(said),))
    return None
