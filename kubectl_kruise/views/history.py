"""A workload's revisions: who uses each, and what it changed."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from kubectl_kruise.model.errors import InvalidField, UserError
from kubectl_kruise.model.manager import Release
from kubectl_kruise.model.objects import CHANGE_CAUSE_ANNOTATION
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import Revision, short_hash
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.text import printable, some_of
from kubectl_kruise.model.times import format_duration, format_time
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.views.history_changes import changes, images_of, summary


@dataclass(frozen=True, slots=True)
class Entry:
    revision: Revision
    previous: Revision | None
    roles: tuple[str, ...]
    # None when pods could not be read.
    pods: int | None

    @property
    def change_cause(self) -> str:
        return self.revision.annotations.get(CHANGE_CAUSE_ANNOTATION, "")

    @property
    def changed(self) -> list[Json]:
        return changes(self.previous, self.revision) if self.previous else []

    def as_json(self) -> Json:
        return {
            "revision": self.revision.number,
            "name": self.revision.name,
            "roles": list(self.roles),
            "pods": self.pods,
            "created": None if self.revision.created_at is None else format_time(self.revision.created_at),
            "images": images_of(self.revision),
            "changed": [change["path"] for change in self.changed],
            "changeCause": self.change_cause,
        }


class Timeline:
    """The revisions that a workload controls, oldest first."""

    def __init__(self, workload: Workload, snapshot: Snapshot, release: Release) -> None:
        self.workload = workload
        revisions = workload.revisions(snapshot)
        running = Counter(workload.pod_revision_key(pod) for pod in snapshot.owned_by(Pod, workload))
        update = _update_revision(workload, revisions, release)
        self.entries = []
        for previous, revision in zip([None, *revisions], revisions, strict=False):
            roles = {
                "current": workload.is_named(revision, workload.stated_current_revision),
                "update": revision is update,
            }
            pods = None if Pod in snapshot.unknown else running[workload.revision_key(revision)]
            self.entries.append(Entry(revision, previous, tuple(role for role in roles if roles[role]), pods))

    def newest(self) -> Entry:
        if not self.entries:
            remedy = f"no controller has run it yet; see 'kubectl kruise status {self.workload}'"
            raise UserError(f"{self.workload} has no revisions", remedy=remedy)
        return self.entries[-1]

    def find(self, word: str) -> Entry:
        """By name, else by number, else by hash."""
        self.newest()
        label = self.workload.revision_hash_label
        number = int(word) if re.fullmatch(r"[0-9]{1,19}", word) else None
        found = (
            [each for each in self.entries if each.revision.name == word.removeprefix("controllerrevision/")]
            or [each for each in self.entries if each.revision.number == number]
            or [each for each in self.entries if short_hash(each.revision.name) == word]
            or [each for each in self.entries if each.revision.labels.get(label) == word]
        )
        if len(found) > 1:
            names = some_of([each.revision.name for each in found])
            raise UserError(f'"{word}" fits several revisions of {self.workload}', remedy=f"name one of {names}")
        if not found:
            numbers = some_of([str(each.revision.number) for each in reversed(self.entries)], limit=12)
            raise UserError(f'{self.workload} has no revision "{word}"', remedy=f"it has {numbers}")
        return found[0]

    def pair(self, words: Sequence[str]) -> tuple[Revision, Revision]:
        """The two to compare. The second is the newest unless given, and the first the one before it."""
        entries = [self.find(word) for word in words]
        if len(entries) == 2:
            return entries[0].revision, entries[1].revision
        newest = self.newest()
        older = entries[0].revision if entries and entries[0] is not newest else newest.previous
        if older is None:
            remedy = f"see it with 'kubectl kruise history show {self.workload}'"
            raise UserError(f"{self.workload} has only one revision", remedy=remedy)
        return older, newest.revision


def _update_revision(workload: Workload, revisions: list[Revision], release: Release) -> Revision | None:
    if workload.stated_update_revision:
        return next((each for each in revisions if workload.is_named(each, workload.stated_update_revision)), None)
    with suppress(InvalidField):
        data = workload.revision_data(release)
        return next((each for each in reversed(revisions) if each.holds(data, release)), None)
    return None


def identity(workload: Workload) -> Json:
    return {"kind": workload.resource.kind, "namespace": workload.namespace, "name": workload.name}


def table(timeline: Timeline, now: float) -> str:
    from tabulate import tabulate

    headers = ["REVISION", "NAME", "ROLE", "PODS", "AGE", "IMAGES", "CHANGED", "CHANGE-CAUSE"]
    width = len(headers) - (not any(entry.change_cause for entry in timeline.entries))
    rows = [[printable(cell) or "-" for cell in _cells(entry, now)[:width]] for entry in timeline.entries]
    return tabulate(rows, headers[:width], tablefmt="plain", disable_numparse=True)


def _cells(entry: Entry, now: float) -> list[str]:
    revision = entry.revision
    return [
        str(revision.number),
        revision.name,
        ",".join(entry.roles),
        "unknown" if entry.pods is None else str(entry.pods),
        "" if revision.created_at is None else format_duration(now - revision.created_at),
        ",".join(images_of(revision)),
        summary([change["path"] for change in entry.changed]),
        entry.change_cause,
    ]


def heading(entry: Entry, now: float) -> str:
    """As YAML comments, so that the template below them can be saved as it is."""
    number, name, roles, pods, age, *_ = _cells(entry, now)
    facts = {"Revision": f"{number} ({name})", "Role": roles, "Pods": pods, "Age": age, "Cause": entry.change_cause}
    return "".join(f"# {label + ':':<10}{printable(fact)}\n" for label, fact in facts.items() if fact)
