"""A workload's revisions: who uses each, and what it changed."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from kubectl_kruise.common.errors import InvalidField, UserError
from kubectl_kruise.common.text import some_of
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.manager import KruiseVersion
from kubectl_kruise.model.objects import CHANGE_CAUSE_ANNOTATION
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.revision import Revision, short_hash
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.template import differences, format_path
from kubectl_kruise.model.template.paths import value_in
from kubectl_kruise.model.workload import Workload


class HistoryEntry(NamedTuple):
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


class Timeline:
    """The revisions that an object controls, oldest first."""

    def __init__(self, workload: Managed, entries: Sequence[HistoryEntry]) -> None:
        self.workload, self.entries = workload, entries

    def newest(self) -> HistoryEntry:
        if not self.entries:
            remedy = f"no controller has run it yet; see 'kubectl kruise status {self.workload}'"
            raise UserError(f"{self.workload} has no revisions", remedy=remedy)
        return self.entries[-1]

    def find(self, word: str) -> HistoryEntry:
        """By name, else by number, else by hash."""
        self.newest()
        label = self.workload.revision_hash_label if isinstance(self.workload, Workload) else ""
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


def workload_history(workload: Workload, snapshot: Snapshot, version: KruiseVersion) -> list[HistoryEntry]:
    revisions = workload.revisions(snapshot)
    running = Counter(workload.pod_revision_key(pod) for pod in snapshot.owned_by(Pod, workload))
    update = _update_revision(workload, revisions, version)
    entries = []
    for previous, revision in zip([None, *revisions], revisions, strict=False):
        roles = {"current": workload.is_named(revision, workload.stated_current_revision), "update": revision is update}
        pods = None if Pod in snapshot.unknown else running[workload.revision_key(revision)]
        entries.append(HistoryEntry(revision, previous, tuple(role for role in roles if roles[role]), pods))
    return entries


def _update_revision(workload: Workload, revisions: list[Revision], version: KruiseVersion) -> Revision | None:
    if workload.stated_update_revision:
        return next((each for each in revisions if workload.is_named(each, workload.stated_update_revision)), None)
    with suppress(InvalidField):
        data = workload.revision_data(version)
        return next((each for each in reversed(revisions) if each.holds(data, version)), None)
    return None


def stored_template(revision: Revision) -> Json:
    """As it is stored, less a null timestamp that only some writers add."""
    template = dict(revision.template or {})
    if isinstance(metadata := template.get("metadata"), dict):
        template["metadata"] = {key: value for key, value in metadata.items() if value is not None}
    return template


def images_of(revision: Revision) -> list[str]:
    containers = value_in(revision.template, ("spec", "containers"))
    images = (value_in(each, ("image",)) for each in (containers if isinstance(containers, list) else ()))
    return [image for image in images if isinstance(image, str)]


def changes(old: Revision, new: Revision) -> list[Json]:
    before, after = stored_template(old), stored_template(new)
    return [
        {"path": format_path((*new.template_path, *path)), "from": value_in(before, path), "to": value_in(after, path)}
        for path in differences(before, after)
    ]
