"""Where the record is incomplete."""

from collections import Counter
from collections.abc import Iterator, Sequence

from kubectl_kruise.common.text import counted
from kubectl_kruise.common.times import format_time
from kubectl_kruise.diagnose.pod_state import all_container_statuses
from kubectl_kruise.model.controller_events import OWN_REPORTER
from kubectl_kruise.model.event import Event
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.timeline.pvcs import Loss
from kubectl_kruise.timeline.revisions import revisions_of
from kubectl_kruise.timeline.trail import Trail

# Kubernetes' client library sends this many Events about one object, and then one in five minutes.
_EVENT_BURST = 25


def gaps_in(trail: Trail, losses: Sequence[Loss]) -> Iterator[str]:
    yield from _unread(trail)
    if trail.records.knows(Event):
        yield from _in_events(trail)
    if not trail.only_pod and trail.live:
        if trail.live.metadata.get("managedFields"):
            yield "A field manager is a program, not a person. Only its last write has a time, and a scale has none."
        else:
            yield f"{trail} has no managedFields here, so its edits are unknown."
    for subject in trail.subjects:
        if not (subject.live or trail.records.knows(subject.kind.view)):
            yield f"Whether {subject} still exists is unknown."
    for subject in trail.subjects if not trail.only_pod else ():
        revisions = revisions_of(subject.kind, subject.live, trail.snapshot) if subject.live else []
        if revisions and revisions[-1].number > len(revisions):
            numbers = f"{len(revisions)} of the {revisions[-1].number} revision numbers of {subject}"
            yield f"Only {numbers} remain. The others were deleted or renumbered, so a change shown may be several."
    if any((each.get("restartCount") or 0) > 1 for pod in trail.pods for each in all_container_statuses(pod)):
        yield "A pod records only its last in-place update, and each container's last restart."
    if trail.presumed_pods:
        yield f"Only the name ties {counted(len(trail.presumed_pods), 'deleted pod')} to {trail}."
    if any(not each.uid for each in losses):
        yield "Some PVCs are named from the PVC templates. A pod older than a template never had that PVC."


def _unread(trail: Trail) -> Iterator[str]:
    subjects = [each.kind for each in trail.subjects]
    views: list[type[Object]] = [*(kind.view for kind in subjects), Event, Pod]
    views += [each.view for kind in subjects for each in kind.related if each.view is not Node and not each.gate]
    views += [Node] * bool(trail.node_names)
    views += [PVC, Volume] * (not subjects or any(kind.traces.reuse for kind in subjects))
    views += [kind.view for kind in trail.records.kinds if kind.acts_on and not trail.only_pod]
    # The name of a kind says which right is missing, so one line serves for all.
    by_reason: dict[str, list[str]] = {}
    for view in dict.fromkeys(views):
        if why := trail.snapshot.unknown.get(view):
            by_reason.setdefault(_brief(why), []).append(view.resource.full_name)
        elif why := trail.snapshot.unknown_elsewhere.get(view):
            by_reason.setdefault(_brief(why), []).append(f"{view.resource.full_name} outside the namespace")
    for why, names in by_reason.items():
        yield f"Not read: {', '.join(names)} ({why})."


def _brief(why: str) -> str:
    return "forbidden" if "forbidden" in why.lower() else why


def _in_events(trail: Trail) -> Iterator[str]:
    times = [each.first_seen_at for each in trail.evidence if isinstance(each, Event) and each.first_seen_at]
    oldest = f"The oldest here is from {format_time(min(times))}" if times else "There is none here"
    yield f"Events expire, by default after an hour. {oldest}. Pods and PVCs that went earlier may have left no trace."
    if any(each.unnamed for each in trail.writes):
        yield "The controller merged some Events, so not every pod is named."
    sent = Counter[str]()
    for write in (each for each in trail.writes if each.event.reporter != OWN_REPORTER):
        sent[write.event.about.get("uid", "")] += write.event.count
    # The last few may be other Events, or have been merged away.
    if max(sent.values(), default=0) >= _EVENT_BURST - 5:
        yield f"The controller drops most Events after {_EVENT_BURST} about one object, so more pods may have gone."
