"""When each rollout began, what it changed, and whether it was undone or has ended."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from kubectl_kruise.common.text import counted, some_of
from kubectl_kruise.common.times import parse_time
from kubectl_kruise.diagnose.facts import update_started_at
from kubectl_kruise.diagnose.history import changes, stored_template
from kubectl_kruise.kind_api.kind import Kind
from kubectl_kruise.kind_api.traces import Entry, EntryStage
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.places import Place
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.revision import PVCS_HASH_ANNOTATION, Revision
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.template import differences
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.timeline.edits import sole_manager

# A workload that takes over revisions writes to them within this long.
_ADOPTION_SECONDS = 60


class Switch(NamedTuple):
    """A moment at which the template became that of a revision."""

    revision: Revision
    time: float | None
    is_return: bool = False
    # False for the first time of a revision that has been returned to, which then lost its number.
    has_number: bool = True
    previous: Revision | None = None
    by: str = ""

    @property
    def title(self) -> str:
        name = self.revision.name
        return f"revision {self.revision.number} ({name})" if self.has_number else f"revision {name}"

    @property
    def changed(self) -> str:
        """Of all values only images are shown. Others may be secrets."""
        if self.previous is None:
            return ""
        words = [
            f"image {each['from']} -> {each['to']}"
            if each["path"].endswith("].image") and each["from"] and each["to"]
            else each["path"].removeprefix("spec.template.").removeprefix("spec.")
            for each in changes(self.previous, self.revision)
        ]
        hashes = {each.annotations.get(PVCS_HASH_ANNOTATION) for each in (self.previous, self.revision)}
        return some_of(words + ["volumeClaimTemplates"] * (len(hashes) > 1 and None not in hashes))


def revisions_of(kind: Kind, item: Managed, snapshot: Snapshot) -> list[Revision]:
    if kind.history:
        return [each.revision for each in kind.history(item, snapshot)]
    return item.revisions(snapshot) if isinstance(item, Workload) else []


def switches_of(item: Managed, revisions: Sequence[Revision]) -> list[Switch]:
    """Oldest first."""
    found = []
    for position, revision in enumerate(revisions):
        returned_at = _renumbered_at(item, revision) if revision.number > position + 1 else None
        is_out_of_order = any((each.created_at or 0) > (revision.created_at or 0) for each in revisions[:position])
        if returned_at or (is_out_of_order and revision.created_at):
            found += [Switch(revision, revision.created_at, has_number=False), Switch(revision, returned_at, True)]
        else:
            found.append(Switch(revision, revision.created_at))
    found.sort(key=lambda each: (each.time or float("inf"), each.has_number, each.revision.number))
    found[1:] = [each._replace(previous=before.revision) for before, each in pairwise(found)]
    return _with_managers(item, found)


def _renumbered_at(item: Managed, revision: Revision) -> float | None:
    """A revision is written again only to give it the next number, or a new owner."""
    entries = revision.metadata.get("managedFields") or ()
    times = (parse_time(each.get("time")) for each in entries if "f:revision" in (each.get("fieldsV1") or ()))
    written_at, created_at, born_at = (
        max(filter(None, times), default=0),
        revision.created_at or 0,
        item.created_at or 0,
    )
    was_adopted = created_at < born_at and written_at < born_at + _ADOPTION_SECONDS
    return written_at if created_at and written_at > created_at and not was_adopted else None


def _with_managers(item: Managed, switches: list[Switch]) -> list[Switch]:
    """Whoever changes a field becomes its manager, so each change that still stands has a known author."""
    if not item.is_observed:
        return switches
    found, overwritten = [], set[Place]()
    for switch in reversed(switches):
        places = _changed_places(switch)
        by = sole_manager(item, places) if places and overwritten.isdisjoint(places) else ""
        found.append(switch._replace(by=by))
        overwritten.update(places)
    return found[::-1]


def _changed_places(switch: Switch) -> list[Place]:
    """A list is owned as a whole."""
    if switch.previous is None:
        return []
    paths = differences(stored_template(switch.previous), stored_template(switch.revision))
    keys = (map(str, takewhile(lambda step: isinstance(step, str), path)) for path in paths)
    return [(*switch.revision.template_path, *each) for each in keys]


def switch_entry(item: Managed, switch: Switch) -> Entry:
    if switch.is_return:
        what = f"went back to an earlier template, as {switch.title}"
    elif switch.previous:
        what = f"rollout began, to {switch.title}"
    else:
        what = f"{switch.title} recorded"
    # The revision records the change, but not who made it.
    is_inferred = switch.is_return or bool(switch.by)
    return Entry(
        switch.time, (repr(item),), what, "revision", EntryStage.REVISION, switch.by, is_inferred, switch.changed
    )


def rollout_end(workload: Workload, last: Switch, snapshot: Snapshot) -> Iterator[Entry]:
    """Nothing records it, but it is no later than the last step that any pod has made."""
    pods = [pod for pod in snapshot.controlled_by(Pod, workload) if pod.is_active]
    is_done = all(pod.is_ready and workload.is_at(pod, last.revision) for pod in pods)
    is_scaled = len(pods) == workload.spec.get("replicas", len(pods))
    if pods and last.previous and is_done and is_scaled and workload.is_observed:
        steps = (at for pod in pods for at in (pod.created_at, update_started_at(pod), pod.condition_since("Ready")))
        if ended_at := max(filter(None, (last.time, *steps)), default=None):
            what = f"rollout had ended by now: {counted(len(pods), 'pod')} ready at revision {last.revision.number}"
            yield Entry(ended_at, (repr(workload),), what, "pods", EntryStage.END, is_inferred=True)
