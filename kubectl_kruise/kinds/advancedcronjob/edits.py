"""The job that `create` makes from an AdvancedCronJob."""

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.edits.manifests import JOBS, manifest_of
from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.resources import Json, Resource, qualified_name


def job_of_cron(resource: Resource, name: str, cron: Json) -> Json:
    key = "jobTemplate" if resource == JOBS else "broadcastJobTemplate"
    template = value_at(cron, f"spec.template.{key}")
    if not value_at(template, "spec"):
        other = "broadcastJob" if resource == JOBS else "job"
        raise UserError(f"{qualified_name(cron)} has no {key}", remedy=f"try 'create {other}'")
    owner = {key: cron[key] for key in ("apiVersion", "kind")} | {key: cron["metadata"][key] for key in ("name", "uid")}
    annotations = {"cronjob.kubernetes.io/instantiate": "manual"} | (value_at(template, "metadata.annotations") or {})
    metadata = {"name": name, "labels": value_at(template, "metadata.labels"), "annotations": annotations}
    return manifest_of(resource, metadata | {"ownerReferences": [owner]}, template["spec"])
