"""The request that `create` makes from a pod."""

from collections.abc import Sequence

from kubectl_kruise.edits.containers import unknown_container
from kubectl_kruise.edits.manifests import manifest_of
from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.resources import Json, Resource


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
    return manifest_of(resource, {"name": name, "namespace": pod["metadata"]["namespace"]}, spec | limits)
