"""What happened to pods, from their own records and from Events."""

from collections.abc import Iterator, Mapping

from kubectl_kruise.common.times import parse_time
from kubectl_kruise.diagnose.causes.record import ContainerRecord
from kubectl_kruise.diagnose.pod_state import all_container_statuses
from kubectl_kruise.kind_api.traces import Entry, EntryStage
from kubectl_kruise.model.controller_events import PodVerb, PodWrite, revision_in
from kubectl_kruise.model.event import Event
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.planner.upkeep import corruption
from kubectl_kruise.timeline.events import event_entry
from kubectl_kruise.timeline.trail import Trail

_VERBS = {
    PodVerb.CREATE: ("created", EntryStage.CREATION),
    PodVerb.DELETE: ("deleted", EntryStage.REMOVAL),
    PodVerb.UPDATE_IN_PLACE: ("updated in place", EntryStage.UPDATE),
    PodVerb.MARK_FOR_RECREATION: ("marked for recreation", EntryStage.MARK),
}
_DISRUPTIONS = ("Evicted", "Preempted", "TaintManagerEviction")
# An Event and a record that are no further apart tell of the same write.
_SAME_WRITE_SECONDS = 10


def pod_entries(trail: Trail, numbers: Mapping[str, int]) -> Iterator[Entry]:
    """`numbers` has the number of each revision, by the names that it goes by."""
    recorded = [entry for pod in trail.pods for entry in _recorded(trail, pod, numbers)]
    yield from _merged(recorded, [entry for write in trail.writes for entry in _written(write, numbers)])
    evicted = {pod.uid for pod in trail.pods if pod.status.get("reason") == "Evicted"}
    for event in trail.pod_events:
        is_told = event.reason == "Evicted" and event.about.get("uid") in evicted
        is_notable = event.is_warning or event.reason in _DISRUPTIONS or " probe, will be restarted" in event.message
        if (is_notable and not is_told) or trail.only_pod:
            entry = event_entry(event, _label(trail, event.namespace, event.about["name"]))
            yield entry._replace(is_inferred=event.about["name"] in trail.presumed_pods)
    if trail.records.knows(Pod):
        vanished = [*_vanished(trail)]
        # They may be the very pods that a merged Event counts and does not name.
        if len(vanished) > sum(each.unnamed for each in trail.writes if each.verb is PodVerb.DELETE):
            yield from vanished


def _label(trail: Trail, namespace: str, name: str) -> str:
    return f"pod/{name}" if namespace == trail.namespace else f"pod/{name} -n {namespace}"


def _going_to(revision: str, numbers: Mapping[str, int]) -> str:
    return f" to revision {numbers.get(revision, revision)}" if revision else ""


def _written(write: PodWrite, numbers: Mapping[str, int]) -> Iterator[Entry]:
    what, stage = _VERBS[write.verb]
    detail, unnamed, goal = "", write.unnamed, _going_to(revision_in(write.event.message), numbers)
    if write.verb is PodVerb.DELETE:
        reason, _, detail = write.reason.partition(": ")
        what += f" ({reason})" if reason else ""
    elif write.verb is PodVerb.MARK_FOR_RECREATION:
        what += goal and f", to get{goal}"
    else:
        # Those that are still there have their own records, and would be counted twice.
        what, unnamed = what + goal, 0
    for time in write.times:
        by = write.event.reporter
        yield Entry(time, (f"pod/{write.pod}",), what, "Event", stage, by, detail=detail, unnamed=unnamed)


def _merged(recorded: list[Entry], written: list[Entry]) -> list[Entry]:
    """Where both tell of one write, the pod has the better time and the Event has the writer."""
    pending: dict[tuple[tuple[str, ...], EntryStage], list[Entry]] = {}
    for entry in written:
        pending.setdefault((entry.objects, entry.stage), []).append(entry)
    found = []
    for entry in recorded:
        alike = pending.get((entry.objects, entry.stage), [])
        if not (alike and abs((alike[-1].time or 0) - (entry.time or 0)) <= _SAME_WRITE_SECONDS):
            found.append(entry)
        elif entry.stage is not EntryStage.REMOVAL:
            found.append(entry._replace(by=alike.pop().by))
    return [*found, *(entry for group in pending.values() for entry in group)]


def _recorded(trail: Trail, pod: Pod, numbers: Mapping[str, int]) -> Iterator[Entry]:
    label = (_label(trail, pod.namespace, pod.name),)
    yield Entry(pod.created_at, label, "created", "metadata", EntryStage.CREATION)
    if state := None if corruption(pod) else pod.in_place.state:
        what = f"updated in place{_going_to(state.revision, numbers)}"
        yield Entry(state.started_at or None, label, what, "in-place record", EntryStage.UPDATE)
    for kind in trail.records.kinds:
        yield from (entry._replace(objects=label) for entry in kind.traces.pod_entries(pod))
    records = [ContainerRecord(pod, status, trail.snapshot) for status in all_container_statuses(pod)]
    for record in records:
        if record.restarts and not _was_ended_by_update(record):
            yield _restart(record, label)
    disruption = pod.conditions.get("DisruptionTarget", {})
    disrupted_at = pod.condition_since("DisruptionTarget") if disruption.get("status") == "True" else None
    if pod.status.get("reason") == "Evicted":
        yield Entry(disrupted_at, label, "evicted by its node", "pod status", detail=pod.status.get("message") or "")
    elif disrupted_at:
        yield Entry(disrupted_at, label, f"disrupted ({disruption.get('reason')})", "condition", EntryStage.MARK)
    elif pod.is_finished:
        ends = (parse_time(each.ended.get("finishedAt")) for each in records)
        yield Entry(max(filter(None, ends), default=None), label, f"ended as {pod.phase}", "pod status")
    elif pod.is_active and pod.condition("Ready") == "False":
        yield Entry(pod.condition_since("Ready"), label, "turned unready, and still is", "condition")
    if pod.deleted_at:
        asked_at = pod.deleted_at - (pod.metadata.get("deletionGracePeriodSeconds") or 0)
        yield Entry(asked_at, label, "deletion began", "metadata", EntryStage.REMOVAL)


def _was_ended_by_update(record: ContainerRecord) -> bool:
    """Whether its one restart is that of an update, which has its own entry."""
    started_at, ended_at = (parse_time(record.ended_before.get(key)) for key in ("startedAt", "finishedAt"))
    is_clean = record.ended_before.get("exitCode") in (0, 137, 143) and record.ended_before.get("reason") != "OOMKilled"
    is_updated = record.changed_at > (record.pod.created_at or 0) or record.name in _updated_containers(record.pod)
    return is_updated and is_clean and (started_at or 0) <= record.changed_at <= (ended_at or float("inf"))


def _updated_containers(pod: Pod) -> Mapping[str, str]:
    state = None if corruption(pod) else pod.in_place.state
    return state.image_ids_before if state else {}


def _restart(record: ContainerRecord, label: tuple[str]) -> Entry:
    ended = record.ended_before
    how = f" after {ended.get('reason') or 'it ended'} (exit code {ended.get('exitCode')})" if ended else ""
    time = parse_time(ended.get("finishedAt")) or record.running_since
    detail = f"{record.restarts} restarts so far" if record.restarts > 1 else ""
    return Entry(time, label, f"{record.title} restarted{how}", "container state", detail=detail)


def _vanished(trail: Trail) -> Iterator[Entry]:
    """The pods that are gone, though no controller says that it deleted them."""
    deleted = {each.pod for each in trail.writes if each.verb is PodVerb.DELETE}
    stops: dict[str, Event] = {
        each.about["name"]: each
        for each in trail.pod_events
        if each.reason == "Killing" and each.message.startswith("Stopping container")
    }
    for name in sorted((trail.known_pods | trail.presumed_pods) - deleted - {pod.name for pod in trail.pods}):
        if trail.snapshot.get(Pod, trail.namespace, name):
            yield Entry(None, (f"pod/{name}",), "no longer belongs to it", "metadata", is_inferred=True)
        elif name not in stops:
            what = "gone; no Event tells when, or who deleted it"
            yield Entry(None, (f"pod/{name}",), what, "absence", EntryStage.REMOVAL, is_inferred=True)
    present = {pod.uid for pod in trail.pods}
    for name, stop in stops.items():
        if name not in deleted and stop.about.get("uid") not in present:
            what = "stopped, and is gone; no Event tells who deleted or evicted it"
            yield Entry(stop.last_seen_at, (f"pod/{name}",), what, "Event", EntryStage.REMOVAL, is_inferred=True)
