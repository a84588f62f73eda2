"""The objects that `create` and `expose` make from others."""

from collections.abc import Sequence

from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.resources import REPLICASETS, Json, Resource

JOBS = Resource("batch", "v1", "jobs", "Job")


def manifest_of(resource: Resource, metadata: Json, spec: Json) -> Json:
    metadata = {key: value for key, value in metadata.items() if value}
    return {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": metadata, "spec": spec}


def job_of_image(resource: Resource, name: str, image: str, command: Sequence[str]) -> Json:
    container = {"name": name, "image": image, **({"command": list(command)} if command else {})}
    pod_spec = {"containers": [container], "restartPolicy": "Never"}
    return manifest_of(resource, {"name": name}, {"template": {"spec": pod_spec}})


def as_replica_set(workload: Json) -> Json:
    """All that `kubectl expose` reads of a workload, as a kind that it knows. It is never sent to the cluster."""
    metadata = {key: workload["metadata"].get(key) for key in ("name", "namespace", "labels")}
    return manifest_of(
        REPLICASETS, metadata, {key: value_at(workload, f"spec.{key}") for key in ("selector", "template")}
    )
