"""A simulated node over time: what takes a while there, what comes round again, and its kruise-daemon."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.model.in_place_record import RUNTIME_ANNOTATION, annotation_fields
from kubectl_kruise.model.manager import NEWEST_VERSION
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.template import container_hashes
from kubectl_kruise.planner.in_place.metadata_env import env_hash
from kubectl_kruise.simulate import kubelet
from kubectl_kruise.simulate.containers import (
    CRASHING,
    RETRY_SECONDS,
    SLOW_PULL,
    UNPULLABLE,
    Moment,
    is_infeasible,
    is_resizing,
    needs_start,
)

EVICT_ANNOTATION = "sandbox.kubectl-kruise.io/evict"
DAEMON_ANNOTATION = "sandbox.kubectl-kruise.io/kruise-daemon"

_SLOW_PULL_SECONDS = 10
_RESIZE_SECONDS = 1
_DAEMON_SECONDS = 1
# The back-off doubles from 10 seconds up to 5 minutes. The first try takes a moment too.
_RETRIES_AT = (12, 32, 72, 152, 312)
_LONGEST_BACKOFF = 300


class KubeletReport(NamedTuple):
    """At most one write, and when to look at the pod again if nothing else changes it."""

    status: Json | None = None
    annotations: Json | None = None
    wake_at: float | None = None
    # Like `wake_at`, but for a failure that only comes round again.
    retry_at: float | None = None


@dataclass(frozen=True, slots=True)
class _Work:
    pod: Json
    ends_at: float


class SimulatedNodes:
    def __init__(self, version: tuple[int, int] = kubelet.VERSION) -> None:
        self._version = version
        # By the pod's UID. A kubelet carries out the spec that it began with before it looks at a newer one.
        self._work: dict[str, _Work] = {}

    def forget(self, uid: str) -> None:
        self._work.pop(uid, None)

    def report(self, pod: Pod, now: float) -> KubeletReport:
        """For a pod that is scheduled and not being deleted. A write that was not made is offered again."""
        if pod.is_finished:
            return KubeletReport()
        if EVICT_ANNOTATION in pod.annotations:
            return KubeletReport(kubelet.evicted_status(pod.raw, now))
        if work := self._work.get(pod.uid):
            is_busy = now < work.ends_at
            status = self._status(work.pod | {"status": pod.status}, Moment(now, is_busy=is_busy))
            if status or is_busy:
                return KubeletReport(status, wake_at=work.ends_at if is_busy else now)
            self.forget(pod.uid)
        if seconds := _seconds_to_carry_out(pod):
            self._work[pod.uid] = _Work(pod.raw, now + seconds)
            return self.report(pod, now)
        retry_age, retry_at = _retries(pod, now)
        if status := self._status(pod.raw, Moment(now, retry_age=retry_age)):
            return KubeletReport(status)
        if pod.annotations.get(DAEMON_ANNOTATION) != "true":
            return KubeletReport(retry_at=retry_at)
        due_at = (pod.condition_since("ContainersReady") or 0) + _DAEMON_SECONDS
        return KubeletReport(wake_at=due_at) if now < due_at else daemon_report(pod, now)._replace(retry_at=retry_at)

    def _status(self, pod: Json, moment: Moment) -> Json | None:
        return kubelet.status_at(pod, moment, self._version)


def daemon_report(pod: Pod, now: float) -> KubeletReport:
    """kruise-daemon restarts the containers whose env is out of date, and reports on those that it has not seen."""
    try:
        report = annotation_fields(pod.annotations, RUNTIME_ANNOTATION)
        known = {each.text("containerID"): each for each in (report.sections("containers") if report else ())}
        envs = {key: each.section("hashes").raw.get("extractedEnvFromMetadataHash") for key, each in known.items()}
    except InvalidField:
        known, envs = {}, {}
    statuses, entries, outdated = pod.container_statuses, [], set()
    for container in pod.containers:
        name, env = container["name"], env_hash(pod, container)
        if not (container_id := statuses.get(name, {}).get("containerID")):
            continue
        if envs.get(container_id, env) != env and "running" in (statuses[name].get("state") or {}):
            outdated.add(name)
        hashes = {"plainHash": min(container_hashes(container, NEWEST_VERSION)), "extractedEnvFromMetadataHash": env}
        entry = {"name": name, "containerID": container_id, "restartCount": statuses[name].get("restartCount", 0)}
        entries.append(known[container_id].raw if container_id in known else entry | {"hashes": hashes})
    if outdated:
        stopped = [each | {"state": {}} if name in outdated else each for name, each in statuses.items()]
        restarting = pod.raw | {"status": pod.status | {"containerStatuses": stopped}}
        return KubeletReport(kubelet.next_status(restarting, now, faults=False))
    if all(entry["containerID"] in known for entry in entries):
        return KubeletReport()
    return KubeletReport(annotations={RUNTIME_ANNOTATION: orjson.dumps({"containers": entries}).decode()})


def _seconds_to_carry_out(pod: Pod) -> float:
    statuses, seconds = pod.container_statuses, 0.0
    if pod.spec.get("initContainers") and pod.condition("Initialized") == "False":
        return 0
    for container in pod.containers:
        status = statuses.get(container["name"], {})
        if needs_start(pod.raw, container, status):
            if "running" in (status.get("state") or {}):
                seconds += min(_pre_stop_seconds(container), pod.spec.get("terminationGracePeriodSeconds", 30))
            image = container.get("image") or ""
            seconds += _SLOW_PULL_SECONDS * (SLOW_PULL in image and UNPULLABLE not in image)
        elif is_resizing(container, status) and not is_infeasible(container, status):
            seconds += _RESIZE_SECONDS
    return seconds


def _pre_stop_seconds(container: Json) -> int:
    hook = (container.get("lifecycle") or {}).get("preStop") or {}
    sleeps = re.search(r"\bsleep ([0-9]{1,9})", " ".join((hook.get("exec") or {}).get("command") or ()))
    return int(sleeps[1] if sleeps else (hook.get("sleep") or {}).get("seconds") or 0)


def _retries(pod: Pod, now: float) -> tuple[float | None, float | None]:
    """How long the node has been trying its failing containers again, if it is, and when that next changes."""
    images = [each.get("image") or "" for each in (*pod.containers, *(pod.spec.get("initContainers") or ()))]
    if not any(word in image for image in images for word in (UNPULLABLE, CRASHING)):
        return None, None
    since = pod.condition_since("ContainersReady")
    if since is None or pod.condition("ContainersReady") == "True":
        return None, now + 1
    rounds = max(now - since - _RETRIES_AT[-1], 0) // _LONGEST_BACKOFF
    starts = (*_RETRIES_AT, *(_RETRIES_AT[-1] + (rounds + more) * _LONGEST_BACKOFF for more in (0, 1)))
    begins_at = next(since + start for start in starts if now < since + start + RETRY_SECONDS)
    return (None, begins_at) if now < begins_at else (now - begins_at, int(now) + 1)
