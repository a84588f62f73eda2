"""The ordinals at which a StatefulSet wants a pod. Ranges can be huge, so nothing here lists them."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.model.fields import Fields

_HIGHEST_ORDINAL = 2**31 - 1
_ORDINAL = re.compile(r"0|[1-9][0-9]{0,9}")
_RANGE = re.compile(r"\s*([0-9]{1,18})\s*-\s*([0-9]{1,18})\s*")


class Slots:
    """The first `count` ordinals from `start` upwards that are not reserved."""

    def __init__(self, start: int, count: int, reserved: Iterable[range] = ()) -> None:
        self.start = start
        self.count = count
        self._runs: list[range] = []
        for gap in sorted(reserved, key=lambda gap: gap.start):
            if run := range(start, min(gap.start, start + count)):
                self._runs.append(run)
                count -= len(run)
            start = max(start, gap.stop)
        if count:
            self._runs.append(range(start, start + count))
        self._starts = [run.start for run in self._runs]
        self._ranks = [0, *accumulate(map(len, self._runs))]

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(self._runs)

    def __contains__(self, ordinal: int) -> bool:
        return self.below(ordinal + 1) > self.below(ordinal)

    @property
    def end(self) -> int:
        """One past the highest slot."""
        return self._runs[-1].stop if self._runs else self.start

    @property
    def is_addressable(self) -> bool:
        return not self._runs or self._runs[-1][-1] <= _HIGHEST_ORDINAL

    def below(self, ordinal: int) -> int:
        """How many slots have a lower ordinal. For a slot, this is its rank."""
        position = bisect_right(self._starts, ordinal) - 1
        if position < 0:
            return 0
        run = self._runs[position]
        return self._ranks[position] + min(ordinal, run.stop) - run.start


def ordinal_in(name: str, stem: str) -> int | None:
    """The number in `<stem>-<number>`. `web-01` has none, or two pods could have the same."""
    head, _, digits = name.rpartition("-")
    is_numbered = head == stem and _ORDINAL.fullmatch(digits)
    return int(digits) if is_numbered and int(digits) <= _HIGHEST_ORDINAL else None


def read_reservations(spec: Fields) -> tuple[range, ...]:
    path = spec.path_of("reserveOrdinals")
    return tuple(_reservation(item, f"{path}[{index}]") for index, item in enumerate(spec.items("reserveOrdinals")))


def _reservation(item: object, path: str) -> range:
    if isinstance(item, int) and not isinstance(item, bool) and item >= 0:
        return range(item, item + 1)
    match = _RANGE.fullmatch(item) if isinstance(item, str) else None
    if not match or int(match[1]) > int(match[2]):
        raise InvalidField(path, f"{item!r} is neither an ordinal such as 3 nor a rising range such as '3-5'")
    return range(int(match[1]), int(match[2]) + 1)
