"""Why a pod has no node."""

import re
from functools import lru_cache

from kubectl_kruise.common.text import some_of
from kubectl_kruise.diagnose.causes.cause import PodCause, Reason
from kubectl_kruise.diagnose.phrases import quoted
from kubectl_kruise.model.event import events_about
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.snapshot import Snapshot

# The scheduler gives each node the first filter that it fails. The nodes that got furthest are those that the pod was
# meant for, so the last filter comes first here.
_FILTERS = (
    (Reason.NO_NODES, "", r"no nodes available to schedule"),
    (Reason.PVC_MISSING, "", r'persistentvolumeclaim "[^"]+" (?:not found|is being deleted)'),
    (Reason.PVC_UNBOUND, "", r"unbound immediate|persistent volumes to bind|enough free storage|binding volumes"),
    (Reason.AFFINITY, "", r"pod (?:anti-)?affinity|pods anti-affinity|topology spread"),
    (Reason.VOLUME_ZONE, "", r"volume node affinity|volume zone|PersistentVolume's node affinity"),
    (Reason.NO_ROOM, "resource", r"Insufficient ([\w./-]*\w)|Too many (pods)|max (volume) count"),
    (Reason.HOST_PORT, "", r"free ports"),
    (Reason.AFFINITY, "", r"node affinity|node selector"),
    (Reason.TAINT, "taint", r"taint \{([^:}]+)|taint|were unschedulable"),
)
# The pods of a DaemonSet fit one node, and all the others fail its affinity. That node's own filter is the cause.
_OTHER_NODES = re.compile(r"node affinity/selector")


def scheduling_cause(pod: Pod, snapshot: Snapshot) -> PodCause:
    condition = pod.conditions.get("PodScheduled", {})
    gates = [each.get("name", "") for each in pod.spec.get("schedulingGates") or ()]
    if gates or condition.get("reason") == "SchedulingGated":
        text = f"not scheduled: held by scheduling gate {some_of(gates)}".strip()
        return PodCause(pod, Reason.SCHEDULING_GATE, text, subject=f"gate/{gates[0]}" if gates else "")
    failures = (each.message for each in events_about(pod, snapshot) if each.reason == "FailedScheduling")
    said = (condition.get("message") or next(failures, "")).partition(" preemption:")[0]
    reason, text, subject = _read_message(said, any(owner.get("kind") == "DaemonSet" for owner in pod.owners))
    if reason:
        return PodCause(pod, reason, text, subject=subject)
    # A WaitForFirstConsumer PVC is unbound until the pod has a node, so it is a cause only once a node is chosen.
    for name in pod.pvc_names:
        pvc = snapshot.get(PVC, pod.namespace, name)
        if pvc and pvc.phase != "Bound" and "volume.kubernetes.io/selected-node" in pvc.annotations:
            return PodCause(pod, Reason.PVC_UNBOUND, f"{text} (a PVC of the pod is not bound)")
    return PodCause(pod, Reason.UNSCHEDULED, text)


# Thousands of pods may have the same message.
@lru_cache(maxsize=256)
def _read_message(said: str, is_pinned: bool) -> tuple[Reason | None, str, str]:
    """The reason if it names one, our words for it, and its subject."""
    text = f"not scheduled: {quoted(said)}" if said else "not scheduled"
    for reason, noun, pattern in _FILTERS:
        if found := re.search(pattern, _OTHER_NODES.sub("", said) if is_pinned else said):
            name = next(filter(None, found.groups()), "")
            return reason, text, f"{noun}/{name}" if name else ""
    return None, text, ""
