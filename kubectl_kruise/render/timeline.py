"""`timeline` as text and as JSON. Fields may be added, but none may be renamed or removed."""

from collections.abc import Iterator, Sequence

from kubectl_kruise.common.text import counted, printable, some_of
from kubectl_kruise.common.times import format_time
from kubectl_kruise.kind_api.traces import Entry
from kubectl_kruise.model.resources import Json
from kubectl_kruise.render.findings import command_json, command_lines
from kubectl_kruise.render.style import Style, Tone, columns
from kubectl_kruise.timeline.pvcs import Fate, Loss
from kubectl_kruise.timeline.rebinding import can_be_helped
from kubectl_kruise.timeline.story import Story

_MOST_PVCS = 20
_MOST_REBOUND = 5
_DAY = len("2025-01-31")


def timeline_text(story: Story, style: Style, *, is_wide: bool = False) -> str:
    namespace = story.trail.namespace
    title = style.paint(printable(repr(story.trail)), Tone.STRONG)
    blocks = [
        [title + (f" in namespace {printable(namespace)}" if namespace else ""), *_entries(story, style, is_wide)],
        [*_losses(story, style, is_wide)],
        [*_commands(story, style, is_wide)],
        [style.paint("Gaps in the record", Tone.STRONG), *(x for gap in story.gaps for x in style.prose(gap, "  - "))],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _entries(story: Story, style: Style, is_wide: bool) -> Iterator[str]:
    if not story.entries:
        yield "Nothing is recorded for that time."
        return
    rows = [("TIME", "SOURCE", "BY", "OBJECT", "WHAT")]
    rows += [(_when(x.time), _source(x), x.by or "-", _object(x), _sentence(x)) for x in story.entries]
    starts = columns([[*map(printable, row[:-1]), "|"] for row in rows])
    for start, row, entry in zip(starts, rows, [None, *story.entries], strict=True):
        lead = start.removesuffix("|")
        # Beside a narrow column, every word would get a line of its own.
        fits = not style.width or len(lead) + min(len(row[-1]), 40) <= min(style.width, 120)
        yield from style.prose(row[-1], lead) if fits else [lead.rstrip(), *style.prose(row[-1], "    ")]
        if entry and is_wide and len(entry.objects) > 1:
            yield from style.prose(", ".join(entry.objects), "    ")


def _when(time: float | None) -> str:
    return "unknown" if time is None else format_time(time)


def _source(item: Entry | Loss) -> str:
    return "inferred" if item.is_inferred else "recorded"


def _object(entry: Entry) -> str:
    count, kind = len(entry.objects) + entry.unnamed, entry.objects[0].partition("/")[0]
    return entry.objects[0] if count == 1 else counted(count, "PVC" if kind == "pvc" else kind)


def _what(entry: Entry) -> str:
    return ": ".join(filter(None, (entry.what, entry.detail)))


def _sentence(entry: Entry) -> str:
    if entry.until is None or _when(entry.until) == _when(entry.time):
        return _what(entry)
    began, ended = _when(entry.time), _when(entry.until)
    return f"{_what(entry)} (until {ended[_DAY + 1 :] if began[:_DAY] == ended[:_DAY] else ended})"


def _losses(story: Story, style: Style, is_wide: bool) -> Iterator[str]:
    shown = story.losses if is_wide else story.losses[:_MOST_PVCS]
    by_cause: dict[tuple[str, str, str], list[Loss]] = {}
    for loss in shown:
        by_cause.setdefault((loss.brief_cause, loss.change, _source(loss)), []).append(loss)
    if shown:
        yield style.paint("Deleted PVCs", Tone.STRONG)
    for (cause, change, source), losses in by_cause.items():
        yield from style.prose(f"{cause} ({source})" if cause else "not recorded", "  Cause: ")
        yield from style.prose(change, "  Change: ") if change else ()
        rows = [(printable(each.name), _when(each.time), printable(_fate(each))) for each in losses]
        yield from (f"    {line}" for line in columns(rows))
    if left := story.losses[len(shown) :]:
        retained = sum(each.fate is Fate.RETAINED for each in left)
        yield f"  And {len(left)} more, {retained} of them with a retained volume. -o wide lists all."


def _fate(loss: Loss) -> str:
    volume = f"volume {loss.volume_name}" if loss.volume_name else "its volume"
    if loss.volume is None:
        if loss.fate is Fate.UNKNOWN:
            return f"unknown whether {volume} survives"
        return f"{volume} is gone" if loss.fate is Fate.GONE else "no volume names it: deleted, or bound to another"
    if loss.fate is Fate.BOUND_AGAIN:
        pvc = loss.volume.pvc_reference
        return f"{volume} is bound again, to PVC {pvc.get('name')} in {pvc.get('namespace')}"
    if loss.fate is Fate.RETAINED:
        return f"{volume} {'will be' if loss.is_terminating else 'is'} retained ({loss.volume.capacity})"
    why = "its deletion began" if loss.volume.is_deleting else f"reclaim policy {loss.volume.reclaim_policy}"
    return f"{volume} is about to go ({why})"


def _commands(story: Story, style: Style, is_wide: bool) -> Iterator[str]:
    # Those that are about to go cannot wait.
    helped: Sequence[Loss] = sorted(filter(can_be_helped, story.losses), key=lambda each: each.fate is not Fate.DOOMED)
    shown = helped if is_wide else helped[:_MOST_REBOUND]
    if shown:
        yield style.paint("To get the data back, in this order", Tone.STRONG)
        yield from (line for command in story.commands(shown) for line in command_lines(command, style))
    if left := [each.name for each in helped[len(shown) :]]:
        yield from style.prose(f"That leaves out {some_of(left)}, and any scale-out. -o wide has all the steps.", "  ")


def timeline_json(story: Story, now: float) -> Json:
    return {
        "time": format_time(now),
        "target": repr(story.trail),
        "namespace": story.trail.namespace or None,
        "entries": [*map(_entry_json, story.entries)],
        "deletedPVCs": [*map(_loss_json, story.losses)],
        "commands": [*map(command_json, story.commands(story.losses))],
        "gaps": story.gaps,
    }


def _time_json(time: float | None) -> str | None:
    return None if time is None else format_time(time)


def _entry_json(entry: Entry) -> Json:
    return {
        "time": _time_json(entry.time),
        "object": _object(entry),
        "what": _what(entry),
        "by": entry.by or None,
        "source": _source(entry),
        "evidence": entry.evidence,
        "until": _time_json(entry.until),
        "count": len(entry.objects) + entry.unnamed,
        "objects": list(entry.objects),
    }


def _loss_json(loss: Loss) -> Json:
    return {
        "name": loss.name,
        "time": _time_json(loss.time),
        "by": loss.by or None,
        "source": _source(loss),
        "terminating": loss.is_terminating,
        "cause": loss.cause or None,
        "change": loss.change or None,
        "volume": loss.volume_name or None,
        "volumeState": loss.fate.value,
    }
