"""The objects that `create` and `expose` make from others."""

from collections.abc import Sequence

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.edits.containers import unknown_container
from kubectl_kruise.edits.dotted import value_at
from kubectl_kruise.edits.kinds import qualified_name
from kubectl_kruise.model.resources import REPLICASETS, Json, Resource

JOBS = Resource("batch", "v1", "jobs", "Job")


def _manifest(resource: Resource, metadata: Json, spec: Json) -> Json:
    metadata = {key: value for key, value in metadata.items() if value}
    return {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": metadata, "spec": spec}


def recreate_request(
    resource: Resource, name: str, pod: Json, names: Sequence[str], *, unready_grace: int, min_started: int
) -> Json:
    """For these containers, or for all if none is named."""
    containers = {each["name"]: each for each in pod["spec"]["containers"]}
    entries = []
    for wanted in dict.fromkeys(names or containers):
        if wanted not in containers:
            raise unknown_container(wanted, list(containers.values()))
        found = containers[wanted]
        entry = {"name": wanted, "ports": found.get("ports"), "preStop": value_at(found, "lifecycle.preStop")}
        entries.append({key: value for key, value in entry.items() if value})
    strategy = {"failurePolicy": "Fail", "unreadyGracePeriodSeconds": unready_grace, "minStartedSeconds": min_started}
    spec = {"podName": pod["metadata"]["name"], "containers": entries, "strategy": strategy}
    limits = {"activeDeadlineSeconds": 300, "ttlSecondsAfterFinished": 1800}
    return _manifest(resource, {"name": name, "namespace": pod["metadata"]["namespace"]}, spec | limits)


def job_of_image(resource: Resource, name: str, image: str, command: Sequence[str]) -> Json:
    container = {"name": name, "image": image, **({"command": list(command)} if command else {})}
    pod_spec = {"containers": [container], "restartPolicy": "Never"}
    return _manifest(resource, {"name": name}, {"template": {"spec": pod_spec}})


def job_of_cron(resource: Resource, name: str, cron: Json) -> Json:
    key = "jobTemplate" if resource == JOBS else "broadcastJobTemplate"
    template = value_at(cron, f"spec.template.{key}")
    if not value_at(template, "spec"):
        other = "broadcastJob" if resource == JOBS else "job"
        raise UserError(f"{qualified_name(cron)} has no {key}", remedy=f"try 'create {other}'")
    owner = {key: cron[key] for key in ("apiVersion", "kind")} | {key: cron["metadata"][key] for key in ("name", "uid")}
    annotations = {"cronjob.kubernetes.io/instantiate": "manual"} | (value_at(template, "metadata.annotations") or {})
    metadata = {"name": name, "labels": value_at(template, "metadata.labels"), "annotations": annotations}
    return _manifest(resource, metadata | {"ownerReferences": [owner]}, template["spec"])


def as_replica_set(workload: Json) -> Json:
    """All that `kubectl expose` reads of a workload, as a kind that it knows. It is never sent to the cluster."""
    metadata = {key: workload["metadata"].get(key) for key in ("name", "namespace", "labels")}
    return _manifest(
        REPLICASETS, metadata, {key: value_at(workload, f"spec.{key}") for key in ("selector", "template")}
    )
