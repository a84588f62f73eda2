"""The pod and the PVCs that a workload asks the API server for."""

from collections.abc import Iterable, Mapping

from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import Revision
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.planner.draft import Draft
from kubectl_kruise.planner.revisions import template_in

# The API server sets these; a PVC template that was copied from a live PVC may still hold them.
_SERVER_METADATA = ("creationTimestamp", "generateName", "managedFields", "resourceVersion", "uid")
# A mistyped replica count must not exhaust this machine's memory, or the supply of names.
MOST_PODS_PER_PASS = 10_000


def pvc_name(template: Json, pod_name: str) -> str:
    return f"{template['metadata']['name']}-{pod_name}"


def new_pod(
    draft: Draft,
    workload: Workload,
    revision: Revision,
    name: str,
    *,
    metadata: Json,
    gates: Iterable[str] = (),
    spec: Json | None = None,
) -> Pod:
    """A pod from the revision's template. The labels and annotations in `metadata`, and `spec`, are laid over it."""
    template = template_in(revision)
    own = template.get("metadata") or {}
    pod_spec = {**(template.get("spec") or {}), **(spec or {})}
    present = pod_spec.get("readinessGates") or []
    added = [{"conditionType": gate} for gate in gates if {"conditionType": gate} not in present]
    pod_spec["readinessGates"] = present + added
    pod_spec["volumes"] = _volumes(workload, name, pod_spec.get("volumes") or [])
    revision_labels = workload.revision_labels(revision, draft.manager)
    pod_metadata = {
        "name": name,
        "generateName": f"{workload.name}-",
        "namespace": workload.namespace,
        "labels": {**(own.get("labels") or {}), **metadata.get("labels", {}), **revision_labels},
        "annotations": {**(own.get("annotations") or {}), **metadata.get("annotations", {})},
        "finalizers": own.get("finalizers") or [],
        "ownerReferences": [workload.owner_reference()],
    }
    return Pod({"apiVersion": "v1", "kind": "Pod", "metadata": pod_metadata, "spec": pod_spec})


def _volumes(workload: Workload, pod_name: str, declared: list[Json]) -> list[Json]:
    claimed = {
        template["metadata"]["name"]: {"claimName": pvc_name(template, pod_name)} for template in workload.pvc_templates
    }
    volumes: list[Json] = [{"name": name, "persistentVolumeClaim": source} for name, source in claimed.items()]
    return volumes + [volume for volume in declared if volume.get("name") not in claimed]


def new_pvc(workload: Workload, template: Json, pod_name: str, labels: Mapping[str, str], owners: list[Json]) -> PVC:
    own = {key: value for key, value in template["metadata"].items() if key not in _SERVER_METADATA}
    metadata = own | {
        "name": pvc_name(template, pod_name),
        "namespace": workload.namespace,
        "labels": {**(own.get("labels") or {}), **workload.selector.match_labels, **labels},
        "ownerReferences": [*(own.get("ownerReferences") or ()), *owners],
    }
    return PVC({"apiVersion": "v1", "kind": PVC.resource.kind, "metadata": metadata, "spec": template.get("spec")})
