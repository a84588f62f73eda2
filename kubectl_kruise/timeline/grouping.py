"""Puts entries in order, and makes one of those that tell the same of many objects."""

from collections.abc import Iterable, Sequence

from kubectl_kruise.kind_api.traces import Entry, EntryStage

# After a longer pause, the same thing is a new happening.
_LONGEST_PAUSE = 600


def grouped(entries: Iterable[Entry], *, is_of_one_pod: bool = False) -> list[Entry]:
    """Oldest first, and those that have no time last. No group reaches across an edit or a revision, nor
    across the lives of pods that have had one name.
    """
    groups: list[list[Entry]] = []
    open_groups: dict[object, list[Entry]] = {}
    for entry in sorted(entries, key=_order):
        if entry.stage <= EntryStage.REVISION or (
            is_of_one_pod and entry.stage in (EntryStage.CREATION, EntryStage.REMOVAL)
        ):
            open_groups.clear()
        key = entry.objects[0].partition("/")[0], entry.what, entry.is_inferred, entry.time is None
        group = open_groups.get(key)
        if group and (entry.time or 0) - (group[-1].until or group[-1].time or 0) <= _LONGEST_PAUSE:
            group.append(entry)
        else:
            open_groups[key] = [entry]
            groups.append(open_groups[key])
    return [_as_one(group) for group in groups]


def _order(entry: Entry) -> tuple[float, EntryStage, tuple[str, ...], str]:
    return float("inf") if entry.time is None else entry.time, entry.stage, entry.objects, entry.what


def _as_one(group: Sequence[Entry]) -> Entry:
    first = group[0]
    writers = {each.by for each in group}
    last = max(each.until or each.time or 0 for each in group)
    is_uniform = all(each.detail == first.detail for each in group)
    example = next((each.detail for each in group if each.detail), "")
    return first._replace(
        objects=tuple(sorted({name for each in group for name in each.objects})),
        evidence=", ".join(sorted({each.evidence for each in group})),
        # What is known of some is not claimed of all.
        by="" if "" in writers else ", ".join(sorted(writers)),
        detail=first.detail if is_uniform else f"for example, {example}",
        until=last if last > (first.time or last) else None,
        unnamed=sum(each.unnamed for each in group),
    )
