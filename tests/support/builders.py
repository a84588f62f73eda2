"""Views of objects, built from manifests and recordings."""

from kubectl_kruise.common import patches
from kubectl_kruise.kinds.deployment.view import Autoscaler, Deployment, ReplicaSet
from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kinds.rollout.view import KruiseRollout
from kubectl_kruise.kinds.statefulset.pvc_shape import StorageClass
from kubectl_kruise.model.budget import UnavailableBudget
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.revision import Revision

NAMESPACE = "default"


def view_of(manifest):
    """The view for a manifest, in the default namespace unless it names one. None for a kind that has no view."""
    group = manifest["apiVersion"].rpartition("/")[0]
    for_releases = Deployment, ReplicaSet, Autoscaler, KruiseRollout
    for view in (
        *(kind.view for kind in KINDS.planned),
        Pod,
        PVC,
        Revision,
        Node,
        StorageClass,
        UnavailableBudget,
        *for_releases,
    ):
        if (view.resource.group, view.resource.kind) == (group, manifest["kind"]):
            scope = {"namespace": NAMESPACE} if view.resource.namespaced else {}
            return view(manifest | {"metadata": scope | manifest["metadata"]})
    return None


def node(name, *, ready=True, labels=None, **spec):
    status = {"conditions": [{"type": "Ready", "status": "True" if ready else "Unknown"}]}
    metadata = {"name": name, "labels": {"kubernetes.io/hostname": name, **(labels or {})}}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": spec, "status": status}


def pod(name, *, mounts=(), **metadata):
    """A pod that no workload made."""
    volumes = [{"name": pvc, "persistentVolumeClaim": {"claimName": pvc}} for pvc in mounts]
    spec = {"containers": [{"name": "app", "image": "tool:1"}], "volumes": volumes}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, **metadata}, "spec": spec}


def pvc(name, **metadata):
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name, **metadata}, "spec": {}}


def budget(name, *, allowed, desired=1, **metadata):
    return {
        "apiVersion": "policy.kruise.io/v1alpha1",
        "kind": "PodUnavailableBudget",
        "metadata": {"name": name, **metadata},
        "status": {"unavailableAllowed": allowed, "desiredAvailable": desired},
    }


def disruption_budget(name, **spec):
    """For the pods labelled `app: NAME`."""
    spec = {"selector": {"matchLabels": {"app": name}}, **spec}
    return {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": name}, "spec": spec}


def service(name):
    spec = {"selector": {"app": name}, "ports": [{"port": 8080}]}
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}


def patched(manifest, **patch):
    return patches.patched(manifest, patch)
