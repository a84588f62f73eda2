"""The page of `describe rollout`."""

import json
from collections.abc import Iterator, Sequence

from kubectl_kruise.common.text import printable
from kubectl_kruise.common.times import format_duration
from kubectl_kruise.kinds.batchrelease.view import BATCH_LABEL
from kubectl_kruise.kinds.rollout.view import KruiseRollout, traffic_of
from kubectl_kruise.model.places import value_at
from kubectl_kruise.model.pod import TEMPLATE_HASH_LABEL, Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.render.style import columns

# Each figure has one name in a DaemonSet, and another in the other kinds.
_REPLICAS = {
    "Desired": ("spec.replicas", "status.desiredNumberScheduled"),
    "Updated": ("status.updatedReplicas", "status.updatedNumberScheduled"),
    "Current": ("status.replicas", "status.currentNumberScheduled"),
    "Ready": ("status.readyReplicas", "status.numberReady"),
    "Available": ("status.availableReplicas", "status.numberAvailable"),
}


def described_rollout(
    rollout: KruiseRollout, workload: Json, pods: Sequence[Json], now: float, *, all_batches: bool
) -> str:
    """`workload` is empty if it could not be read."""
    status = rollout.step
    lines = [*_summary(rollout)]
    if workload:
        lines += _workload(workload, status)
    batch = "" if all_batches else str(status.get("currentStepIndex"))
    updated = [pod for pod in map(Pod, pods) if _is_updated(pod, status) and batch in ("", pod.labels.get(BATCH_LABEL))]
    if updated:
        lines.append(_pod_table(updated, now))
    return "\n".join(lines)


def _line(label: str, value: object) -> str:
    return printable(f"{label:<19}{value}")


def _summary(rollout: KruiseRollout) -> Iterator[str]:
    yield _line("Name:", rollout.name)
    yield _line("Namespace:", rollout.namespace)
    if rollout.is_observed:
        yield _line("Status:", rollout.status.get("phase") or "")
        if message := rollout.status.get("message"):
            yield _line("Message:", message)
    style, steps, current = rollout.style, rollout.steps, rollout.step_number
    yield _line("Strategy:", style[0].upper() + style[1:])
    yield _line(" Step:", f"{current}/{len(steps)}")
    yield " Steps:"
    for number, step in enumerate(steps, 1):
        yield _line("  -  Replicas: ", step.get("replicas", traffic_of(step)))
        if traffic := traffic_of(step):
            yield _line("     Traffic: ", traffic)
        if matches := step.get("matches"):
            yield _line("     Matches: ", json.dumps(matches))
        if number == current:
            yield _line("     State:", rollout.step_state)
    if routings := value_at(rollout.spec, f"strategy.{style}.trafficRoutings"):
        yield "Traffic Routings:"
        yield from (_line("  -  Service: ", each.get("service", "")) for each in routings)


def _workload(workload: Json, status: Json) -> Iterator[str]:
    for index, container in enumerate(value_at(workload, "spec.template.spec.containers") or ()):
        yield _line("" if index else "Images:", container.get("image", ""))
    yield _line("Current Revision:", value_at(workload, "status.currentRevision") or status.get("stableRevision", ""))
    yield _line("Update Revision:", value_at(workload, "status.updateRevision") or _new_revision(status))
    yield "Replicas:"
    for title, (path, daemon_path) in _REPLICAS.items():
        yield _line(f" {title}:", value_at(workload, path) or value_at(workload, daemon_path) or 0)


def _new_revision(status: Json) -> str:
    return status.get("podTemplateHash") or status.get("canaryRevision") or status.get("updatedRevision") or ""


def _revision_of(pod: Pod) -> str:
    return pod.labels.get(TEMPLATE_HASH_LABEL) or pod.revision_label


def _is_updated(pod: Pod, status: Json) -> bool:
    revision = _new_revision(status)
    return bool(revision) and _revision_of(pod).endswith(revision)


def _pod_table(pods: Sequence[Pod], now: float) -> str:
    def cells(pod: Pod) -> list[str]:
        statuses = pod.container_statuses.values()
        ready = f"{sum(bool(each.get('ready')) for each in statuses)}/{len(pod.containers)}"
        age = format_duration(now - (pod.created_at or now))
        restarts = sum(each.get("restartCount", 0) for each in statuses)
        return [pod.name, ready, pod.labels.get(BATCH_LABEL, ""), _revision_of(pod), age, str(restarts), pod.phase]

    headers = ["NAME", "READY", "BATCH ID", "REVISION", "AGE", "RESTARTS", "STATUS"]
    return "\n".join(columns([[f"{each}  " for each in headers], *map(cells, pods)]))
