"""What a merge gives, with whatever the live object does not tell about it."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any, NamedTuple

from kubectl_kruise.model.places import Place, with_value
from kubectl_kruise.model.resources import Json

SAVE_MANAGED_FIELDS = "save the state with 'kubectl kruise dump', which keeps managedFields"
# Up to this many doubts, every combination of them is tried.
_FEW_DOUBTS = 4


class Doubt(NamedTuple):
    """If `condition` holds, these places have these values instead. None stands for no value."""

    condition: str
    remedy: str
    values: Mapping[Place, Any]


class Merged(NamedTuple):
    raw: Json
    doubts: tuple[Doubt, ...] = ()
    # The fields that a server-side apply takes from other managers, with their names.
    conflicts: tuple[tuple[Place, list[str]], ...] = ()

    def other_results(self) -> Iterator[tuple[tuple[Doubt, ...], Json]]:
        """Those that need the fewest doubts to come true are first."""
        count = len(self.doubts)
        for size in range(1, count + 1) if count <= _FEW_DOUBTS else (1, count - 1, count):
            for doubts in combinations(self.doubts, size):
                raw = self.raw
                for doubt in doubts:
                    for place, value in doubt.values.items():
                        raw = with_value(raw, place, value)
                yield doubts, raw


def left_out(live: Json, manifest: Json, place: Place = ()) -> Iterator[Place]:
    """The outermost fields that the live object has, and the manifest has not."""
    for key, value in live.items():
        if manifest.get(key) is None:
            yield (*place, key)
        elif isinstance(value, dict) and isinstance(manifest[key], dict):
            yield from left_out(value, manifest[key], (*place, key))
