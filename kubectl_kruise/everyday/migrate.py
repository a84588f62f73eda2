"""Moves a Deployment's replicas over to a CloneSet."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from kubectl_kruise.common.errors import UserError
from kubectl_kruise.edits.scaling import replicas_of, with_replicas
from kubectl_kruise.everyday.editor import Edit
from kubectl_kruise.kinds.cloneset.edits import Migration
from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.model.resources import Json, qualified_name
from kubectl_kruise.source.changes import changes_to
from kubectl_kruise.source.reader import Reader

_LONGEST_SILENCE = 30


@dataclass
class Mover:
    change: Callable[[Json, Edit], Json]
    source: Json
    destination: Json
    migration: Migration

    def preview(self) -> Json:
        self._scaled(self.source, -self.migration.total)
        return self._scaled(self.destination, self.migration.total)

    def move(self, reader: Reader, seconds: float, tell: Callable[[str], None]) -> Json:
        deadline, first = time.monotonic() + seconds, CloneSet(self.destination)
        with changes_to(reader, CloneSet, first.namespace, first.name) as wait:
            try:
                while not self.migration.is_done:
                    if time.monotonic() >= deadline:
                        raise UserError(f"timed out waiting for the pods of CloneSet/{first.name} to be available")
                    self.destination = reader.existing(CloneSet, first.namespace, first.name).raw
                    _expect(self.destination, replicas_of(first.raw) + self.migration.added)
                    if self._step():
                        tell(f"Migration progress: {self._progress()}")
                    else:
                        wait(min(deadline - time.monotonic(), _LONGEST_SILENCE))
            except UserError as error:
                raise UserError(f"failed to migrate: {error}", remedy=f"it stopped at: {self._progress()}") from error
        return self.destination

    def _step(self) -> bool:
        """False if it has to wait."""
        if count := self.migration.may_add:
            self.destination = self._scaled(self.destination, count)
            self.migration.added += count
        elif count := self.migration.may_remove(self.destination):
            self.source = self._scaled(self.source, -count)
            self.migration.removed += count
        return bool(count)

    def _scaled(self, item: Json, difference: int) -> Json:
        def edit(live: Json) -> Json:
            _expect(live, replicas_of(item))
            return with_replicas(live, replicas_of(item) + difference)

        return self.change(item, edit)

    def _progress(self) -> str:
        source, destination = self.source["metadata"]["name"], self.destination["metadata"]["name"]
        done = self.migration
        return f"Deployment/{source} scale in {done.removed}, CloneSet/{destination} scale out {done.added}"


def _expect(item: Json, replicas: int) -> None:
    """An autoscaler, or a second migration, would make the count of what has moved wrong."""
    if replicas_of(item) != replicas:
        raise UserError(f"something else scaled {qualified_name(item)} from {replicas} to {replicas_of(item)}")
