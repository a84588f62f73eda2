"""Node objects: making one, losing one and bringing it back."""

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.times import format_time
from kubectl_kruise.kube.client import Client
from kubectl_kruise.model.resources import NODES, Json


def new_node(name: str, zone: str, now: float) -> Json:
    labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "topology.kubernetes.io/zone": zone}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "status": {"conditions": [ready_condition(True, now)], "nodeInfo": {"kubeletVersion": "v1.34.0-simulated"}},
    }


def ready_condition(ready: bool, now: float) -> Json:
    return {
        "type": "Ready",
        "status": "True" if ready else "Unknown",
        "reason": "KubeletReady" if ready else "NodeStatusUnknown",
        "message": "the simulated node is running" if ready else "the simulated node has stopped answering",
        "lastHeartbeatTime": format_time(now),
        "lastTransitionTime": format_time(now),
    }


def readiness(node: Json) -> str | None:
    """The status of the Ready condition; None for a node that has never reported."""
    conditions = node.get("status", {}).get("conditions") or []
    return next((condition["status"] for condition in conditions if condition["type"] == "Ready"), None)


def is_lost(node: Json) -> bool:
    return readiness(node) not in ("True", None)


def set_lost(client: Client, name: str, lost: bool) -> None:
    node = client.get(NODES, None, name)
    if node is None:
        raise UserError(f"the sandbox has no node {name}", remedy="list them with 'kubectl get nodes'")
    if is_lost(node) != lost:
        change = {"status": {"conditions": [ready_condition(not lost, client.now())]}}
        client.patch(NODES, None, name, change, patch_type="strategic", subresource="status")
