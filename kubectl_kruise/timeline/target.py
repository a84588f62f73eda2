"""What a command line's target means, when it may be gone."""

from collections.abc import Sequence
from typing import NamedTuple

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.common.text import some_of
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.kind_api.selection import Selection, select
from kubectl_kruise.model.event import Event
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.volume import Volume
from kubectl_kruise.timeline.records import Records
from kubectl_kruise.timeline.trail import Trail

POD_SPELLINGS = ("pod", "pods", "po")


class TimelineTarget(NamedTuple):
    name: str
    # Empty in a dump, where any may be meant.
    namespace: str
    # What it may be, the likeliest first. Empty for a pod.
    views: tuple[type[Managed], ...]
    # It was written with no kind, so that it may be a pod too.
    is_bare: bool = False

    @property
    def may_be_pod(self) -> bool:
        return self.is_bare or not self.views

    def __str__(self) -> str:
        kind = "" if self.is_bare else f"{self.views[0].kind_name()} " if self.views else "pod "
        return f'{kind}"{self.name}"'


def parse_target(words: Sequence[str], kinds: Registry, namespace: str) -> TimelineTarget:
    spelling, _, name = "/".join(words).partition("/")
    if spelling.lower() in POD_SPELLINGS and name and "/" not in name:
        return TimelineTarget(name, namespace, ())
    selection = select(words, kinds.explained, kinds, namespace)
    views = (*selection.kinds, *selection.other_kinds)
    return TimelineTarget(selection.name, namespace, views, bool(selection.other_kinds))


def find_trail(records: Records, target: TimelineTarget) -> Trail:
    """Raises UserError if there is no trace of it."""
    namespaces = [target.namespace] if target.namespace else _namespaces(records, target)
    trails = {trail.namespace: trail for each in namespaces if (trail := likeliest_trail(records, target, each))}
    if len(trails) > 1:
        raise UserError(f"{target} is in several namespaces", remedy=f"add -n with one of {some_of(sorted(trails))}")
    if trails:
        return next(iter(trails.values()))
    view = target.views[0] if target.views else Pod
    if why := records.snapshot.unknown.get(view):
        raise UserError(f"found no trace of {target}, and {view.resource.full_name} are unknown: {why}")
    where = f" in namespace {target.namespace}" if target.namespace and view.resource.namespaced else ""
    unread = [each.resource.plural for each in (Event, Volume) if not records.knows(each)]
    trace = f"{' and '.join(unread)} could not be read" if unread else "no Event or volume tells of it"
    raise UserError(f"{target} not found{where}, and {trace}", remedy="check the name, the kind and -n")


def _namespaces(records: Records, target: TimelineTarget) -> list[str]:
    claimed = (each.pvc_reference.get("namespace") or "" for each in records.snapshot.all(Volume))
    return sorted({*(each.namespace for each in records.snapshot), *claimed} - {""}) or ["default"]


def likeliest_trail(records: Records, target: TimelineTarget, namespace: str) -> Trail | None:
    """One that exists, else one that an Event names, else one that names of pods and PVCs point to."""
    subjects = [records.subject(view, namespace, target.name) for view in target.views]
    if target.is_bare:
        settled = Selection(target.views[:1], namespace, target.name, other_kinds=target.views[1:]).settled(
            lambda view: bool(records.snapshot.get(view, namespace, target.name))
        )
        subjects.sort(key=lambda each: each.kind.view is not settled.kinds[0])
    trails = [Trail.of(records, each) for each in subjects]
    trails += [Trail.of_pod(records, namespace, target.name)] if target.may_be_pod else []
    found = next((each for each in trails if each.live), None)
    found = found or next((each for each in trails if each.writes or each.events or each.pods), None)
    return found or next((each for each in trails if not each.is_empty), None)
