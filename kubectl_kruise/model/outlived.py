"""Pods that a Kruise workload made, and that it no longer controls."""

from kubectl_kruise.model.lifecycle import STATE_LABEL
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import ADVANCED_DAEMONSETS, ADVANCED_STATEFULSETS, CLONESETS, Resource
from kubectl_kruise.model.snapshot import Snapshot

_WORKLOADS = CLONESETS, ADVANCED_STATEFULSETS, ADVANCED_DAEMONSETS


def outlived_pods(snapshot: Snapshot, namespace: str | None, listed: set[Resource]) -> list[Pod]:
    """An owner counts as gone only if its kind is among those that were `listed` in full."""
    kinds = {(each.group, each.kind) for each in _WORKLOADS if each in listed}
    owners = {each.uid for view in snapshot.views if view.resource in _WORKLOADS for each in snapshot.all(view)}

    def has_outlived(pod: Pod) -> bool:
        owner = pod.controller_reference
        if owner is None:
            # Kruise puts this label on its workloads' pods, and it stays when they are orphaned.
            return STATE_LABEL in pod.labels
        return (str(owner.get("apiVersion")).rpartition("/")[0], owner.get("kind")) in kinds

    pods = (pod for pod in snapshot.all(Pod, namespace) if pod.controller_uid not in owners and has_outlived(pod))
    return sorted(pods, key=lambda pod: (pod.namespace, pod.name))
