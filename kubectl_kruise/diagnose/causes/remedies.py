"""The next step for each cause. Every command here only reads."""

from kubectl_kruise.diagnose import commands
from kubectl_kruise.diagnose.causes.cause import PodCause, Reason
from kubectl_kruise.diagnose.pod_state import all_container_statuses
from kubectl_kruise.kind_api.finding import Command
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.upstream import KRUISE_MANAGER

ADVICE = {
    Reason.NODE_NOT_READY: "Bring the node back, or delete it once you know that it is off.",
    Reason.NODE_SHUT_DOWN: "Start the node again, or delete it so that its pods can move.",
    Reason.EVICTED: "Free the resource that the node is short of, or request what the pod really uses.",
    Reason.NODE_REFUSED: "The kubelet and the scheduler disagree on what fits. Check the node's resources and labels.",
    Reason.SCHEDULING_GATE: "Ask whoever set the gate, such as a queue or a quota controller, why it holds the pod.",
    Reason.NO_ROOM: "Add nodes, free that resource on one, or request less of it.",
    Reason.HOST_PORT: "Each node has room for one pod with that hostPort. Add nodes, or free the port.",
    Reason.TAINT: "Uncordon the nodes or remove the taint, or tolerate it if the pod belongs there.",
    Reason.AFFINITY: "Add or label nodes that meet the pod's selector, affinity and spread rules, or relax the rules.",
    Reason.VOLUME_ZONE: "The pod must run where its volume is. Add a node, or free one, in that zone. Keep the PVC.",
    Reason.PVC_UNBOUND: "Read the PVC's events, then fix its storage class or its provisioner.",
    Reason.PVC_MISSING: "Create that PVC, or correct its name. One that is being deleted must go first.",
    Reason.NO_NODES: "The cluster has no node. Add one, or check the autoscaler that should.",
    Reason.UNSCHEDULED: "No known cause is given. Check that the pod's scheduler is running.",
    Reason.MULTI_ATTACH: "Let the pod that had the volume end. If its node is lost, make sure that it is off before "
    "you detach anything: two writers can corrupt the data.",
    Reason.ATTACH: "Check the storage driver's controller, and the volume at your provider.",
    Reason.MOUNT: "Check the storage driver on the pod's node, and that the node can reach the volume.",
    Reason.SANDBOX: "Check the network plugin and the container runtime on that node, and its free IP addresses.",
    Reason.CONFIG_MISSING: "Create that ConfigMap or Secret, or add the key. The pod then starts by itself.",
    Reason.LAUNCH_BARRIER: "kruise-manager writes this ConfigMap, and adds a key as each earlier container gets "
    "ready. Check that it is running and may write ConfigMaps.",
    Reason.PULLING: "Wait, or check the image's size and the node's link to the registry. A new pod would start again.",
    Reason.IMAGE_NOT_FOUND: "Push the image, or correct its name or tag.",
    Reason.IMAGE_UNAUTHORIZED: "Check the imagePullSecrets of the pod and its service account. Some registries also "
    "answer so for a name that does not exist.",
    Reason.REGISTRY_UNAVAILABLE: "Check the registry, its rate limit, and the node's way to it. The node keeps trying.",
    Reason.PULL_FAILED: "Check the image's name and the pull secrets. The pod's events have the registry's answer.",
    Reason.CANNOT_START: "Correct the command, hook, mount or security setting that the message names.",
    Reason.INIT_RUNNING: "Read the init container's log to see what it waits for.",
    Reason.OOM_KILLED: "Give the container more memory, or make it use less.",
    Reason.PROBE_KILLS: "Correct the probe or what it checks. If the container only starts slowly, give it more time.",
    Reason.EXITS_ZERO: "Its command must keep running. Work that ends belongs in a Job or an init container.",
    Reason.CRASH: "Read the container's last log to see why it ends.",
    Reason.NOT_READY: "Read the container's log, and check the probe and what it depends on.",
    Reason.STOPPING: "Wait: the node starts the new image once the old container has ended.",
    Reason.READINESS_GATE: "Check the controller that sets this gate, such as that of a load balancer.",
    Reason.UNKNOWN: "Neither the pod's status nor the events that could be read tell the cause.",
}
ENDINGS = (Reason.OOM_KILLED, Reason.PROBE_KILLS, Reason.EXITS_ZERO, Reason.CRASH)


def has_restarted_since(pod: Pod, container: str) -> bool:
    """Whether the run that ended is now the previous one. Until then a kubelet may have no previous log to give."""
    statuses = (each for each in all_container_statuses(pod) if each.get("name") == container)
    return any("running" in (each.get("state") or {}) for each in statuses)


def commands_for(cause: PodCause) -> list[Command]:
    pod, reason = cause.pod, cause.reason
    ways = [commands.describe(pod)]

    def add(purpose: str, *words: str, namespace: str = pod.namespace) -> None:
        ways.append(Command(purpose, commands.kubectl(namespace, *words)))

    if reason in ENDINGS:
        has_restarted = has_restarted_since(pod, cause.container)
        add("See why it last exited", "logs", pod.name, "-c", cause.container, *["--previous"] * has_restarted)
    elif reason in (Reason.INIT_RUNNING, Reason.NOT_READY):
        add("See its log", "logs", pod.name, "-c", cause.container, "--tail=50")
    elif cause.subject.startswith("node/"):
        add("See the node", "describe", "node", pod.node_name, namespace="")
    elif reason in (Reason.NO_ROOM, Reason.TAINT):
        add("See each node's taints and what is requested on it", "describe", "node", namespace="")
    elif reason in (Reason.AFFINITY, Reason.VOLUME_ZONE):
        add("See the nodes' labels", "get", "node", "--show-labels", namespace="")
    elif reason in (Reason.MULTI_ATTACH, Reason.ATTACH):
        add("See which node holds each volume", "get", "volumeattachments.storage.k8s.io", namespace="")
    elif reason is Reason.PVC_MISSING:
        add("See which PVCs exist", "get", "pvc")
    elif reason is Reason.LAUNCH_BARRIER:
        add("See kruise-manager's pods", "get", "pods", namespace=KRUISE_MANAGER.namespace)
    if pod.pvc_names and reason in (Reason.PVC_UNBOUND, Reason.VOLUME_ZONE, Reason.MULTI_ATTACH, Reason.MOUNT):
        add("See its PVCs and who uses them", "describe", "pvc", *pod.pvc_names)
    return ways
