"""Whether the new revision is what broke a pod, and which revision to go back to."""

import json
from itertools import pairwise
from typing import NamedTuple

from kubectl_kruise.diagnose.causes.cause import PodCause, Reason
from kubectl_kruise.diagnose.diagnosis import cause_for, looping_pods
from kubectl_kruise.diagnose.facts import WorkloadFacts, update_started_at
from kubectl_kruise.diagnose.pod_state import all_container_statuses
from kubectl_kruise.model.images import reports_image
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import Revision

_PLACEMENT = ("nodeSelector", "affinity", "tolerations", "topologySpreadConstraints")
# The fields of a pod or of its containers, one of which must have changed for the template to be the cause.
_FIELDS = {
    Reason.NO_ROOM: ("resources", *_PLACEMENT),
    Reason.HOST_PORT: ("ports", "hostNetwork"),
    Reason.TAINT: _PLACEMENT,
    Reason.AFFINITY: _PLACEMENT,
    Reason.VOLUME_ZONE: _PLACEMENT,
    Reason.MOUNT: ("volumes",),
    Reason.CONFIG_MISSING: ("volumes", "env", "envFrom"),
    Reason.IMAGE_NOT_FOUND: ("image",),
    Reason.IMAGE_UNAUTHORIZED: ("image", "imagePullSecrets", "serviceAccountName"),
    Reason.PULL_FAILED: ("image", "imagePullPolicy", "imagePullSecrets"),
}
# Any change can be behind these.
_BEHAVIOUR = (
    *(Reason.CANNOT_START, Reason.INIT_RUNNING, Reason.OOM_KILLED, Reason.PROBE_KILLS),
    *(Reason.EXITS_ZERO, Reason.CRASH, Reason.NOT_READY),
)
_SOON = 900
_LONG_IN_USE = 3600


class Earlier(NamedTuple):
    revision: Revision
    # Whether a pod shows that it ran well.
    is_proven: bool


def best_revision(facts: WorkloadFacts, failing: Pod) -> Earlier | None:
    history, looping = facts.history, looping_pods(facts)
    earlier = [each for each in reversed(history.revisions) if each.name != history.update.name and each.template]
    well = [pod for pod in facts.old if pod.has_ready_condition and pod not in looping]
    for revision in earlier:
        if any(facts.workload.is_at(pod, revision) for pod in well):
            return Earlier(revision, is_proven=True)
    broken = [pod for pod in facts.old if pod not in well]
    earlier = [each for each in earlier if not any(facts.workload.is_at(pod, each) for pod in broken)]
    in_use = {old: (new.created_at or 0) - (old.created_at or 0) for old, new in pairwise(history.revisions)}

    def promise(revision: Revision) -> tuple[bool, bool, float, int]:
        lasted = min(in_use.get(revision, 0), _LONG_IN_USE)
        return revision.name == history.current.name, _last_ran(failing, revision), lasted, revision.number

    return Earlier(max(earlier, key=promise), is_proven=False) if earlier else None


def is_templates_fault(facts: WorkloadFacts, cause: PodCause, since: float, before: Revision) -> bool:
    """Whether the evidence sets the new revision apart from the one `before` it."""
    update, status, looping = facts.history.update, facts.replica_status, looping_pods(facts)
    if not can_follow_from_change(cause, before.template, update.template):
        return False
    well = {pod.name for pod in status.pods if pod.has_ready_condition and pod not in looping}
    # Larger requests or stricter rules leave room for the first few pods.
    if cause.pod.node_name and well & status.updated:
        return False
    if any(cause_for(facts, pod).reason is cause.reason for pod in facts.old if pod.name not in well):
        return False
    arrived_at = max(update.created_at or 0, update_started_at(cause.pod) or 0, facts.spec_changed_at)
    return bool(well - status.updated) or since - arrived_at < _SOON


def can_follow_from_change(cause: PodCause, before: Json | None, after: Json | None) -> bool:
    """Whether the step from one pod template to the other can have this effect."""
    if cause.container and cause.container not in _containers(after):
        return False
    if cause.reason in _FIELDS:
        return any(_values(before, name, cause) != _values(after, name, cause) for name in _FIELDS[cause.reason])
    return cause.reason in _BEHAVIOUR


def _last_ran(pod: Pod, revision: Revision) -> bool:
    """While a new image cannot be pulled, the status names the last one that ran."""
    containers = _containers(revision.template)
    return all(
        reports_image(status, containers[status["name"]].get("image", ""))
        for status in all_container_statuses(pod)
        if status.get("name") in containers
    )


def _spec(template: Json | None) -> Json:
    return (template or {}).get("spec") or {}


def _containers(template: Json | None) -> dict[str, Json]:
    spec = _spec(template)
    return {each.get("name"): each for each in (*(spec.get("initContainers") or ()), *(spec.get("containers") or ()))}


def _values(template: Json | None, field: str, cause: PodCause) -> list[object]:
    containers = (each for name, each in _containers(template).items() if cause.container in ("", name))
    values = [each[field] for each in (_spec(template), *containers) if each.get(field)]
    if name := _failing_name(cause):
        return [entry for entries in values for entry in entries if json.dumps(name) in json.dumps(entry)]
    return values


def _failing_name(cause: PodCause) -> str:
    """The ConfigMap, Secret or volume at fault, if known. It may be one that a webhook added, and no template has."""
    if cause.reason is Reason.CONFIG_MISSING:
        return cause.subject.rpartition("/")[2]
    volumes = (cause.pod.spec.get("volumes") or ()) if cause.reason is Reason.MOUNT else ()
    said = " ".join(cause.evidence)
    return next((each["name"] for each in volumes if f'volume "{each.get("name")}"' in said), "")
