"""A forecast as text and as JSON."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum

from kubectl_kruise.applying.applier import Applier
from kubectl_kruise.common.text import counted, printable, some_of
from kubectl_kruise.diagnose.losses import describe_pvc, retain_volumes, volume_of
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.render.style import Style, Tone
from kubectl_kruise.simulate.forecast import Forecast, Harm, Unknown, Wave

_NAMES_SHOWN = 6
_WAVES_SHOWN = 8
_PVCS_SHOWN = 20


class ForecastVerdict(Enum):
    """Worst first."""

    LOSES_DATA = "✖", "Loses data", Tone.BAD
    MAY_LOSE_DATA = "?", "May lose data", Tone.BAD
    INVALID = "✖", "Invalid", Tone.BAD
    DELETED = "▲", "Deleted", Tone.WARN
    STALLS = "▲", "Stalls", Tone.WARN
    RECREATES = "▲", "Recreates pods", Tone.WARN
    MAY_RECREATE = "?", "May recreate pods", Tone.WARN
    HOLDS = "‖", "Holds", Tone.CALM
    NOT_FORECAST = "◌", "Not forecast", Tone.CALM
    IN_PLACE = "✔", "In place", Tone.GOOD
    SCALES = "✔", "Scales", Tone.GOOD
    NO_CHANGE = "✔", "No change", Tone.GOOD

    def badge(self, style: Style) -> str:
        return style.badge(*self.value)


def forecast_json(forecast: Forecast, snapshot: Snapshot) -> Json:
    workload = forecast.workload
    return {
        "kind": workload.resource.kind,
        "namespace": workload.namespace,
        "name": workload.name,
        "new": forecast.is_new,
        "pruned": False,
        "inPlace": list(forecast.in_place),
        "recreated": forecast.recreated,
        "recreateCauses": forecast.recreate_causes,
        "removed": list(forecast.removed),
        "added": forecast.added,
        "claimsDeleted": [pvc.name for pvc in forecast.pvcs_deleted],
        "claimDetails": [pvc_json(pvc, snapshot) for pvc in forecast.pvcs_deleted],
        "minAvailable": forecast.min_available,
        "waves": [
            {"inPlace": [*each.in_place], "deleted": [*each.deleted], "created": each.created}
            for each in forecast.waves
        ],
        "podsInLaterWaves": forecast.pods_in_later_waves,
        "waits": [
            {"reason": wait.reason, "hold": wait.cause.is_hold} for wait in (*forecast.stalls_passed, *forecast.waits)
        ],
        "recreatedAfterStall": forecast.recreated_after_stall,
        "claimsDeletedAfterStall": [pvc.name for pvc in forecast.pvcs_deleted_after_stall],
        "losesData": forecast.loses_data,
        "cannotRuleOut": open_harms(forecast.unknowns),
        "appliedBy": _applier_json(forecast.applier) if forecast.applier else None,
        "assumptions": list(forecast.assumptions),
    }


def _applier_json(applier: Applier) -> Json:
    return {"method": applier.method.value, "fieldManager": applier.field_manager, "serverSide": applier.is_server_side}


def pvc_json(pvc: PVC, snapshot: Snapshot) -> Json:
    volume = volume_of(pvc, snapshot)
    details = {
        "size": pvc.requested_size,
        "volume": pvc.volume_name,
        "reclaimPolicy": volume and volume.reclaim_policy,
    }
    return {"name": pvc.name, **{key: value or None for key, value in details.items()}}


def open_harms(unknowns: Iterable[Unknown]) -> list[str]:
    return sorted({harm.value for unknown in unknowns for harm in unknown.harms})


def block(verdict: ForecastVerdict, subject: str, summary: str, sections: Iterable[list[str]], style: Style) -> str:
    headline = f"{verdict.badge(style)}  {printable(subject)}: {summary}"
    return "\n\n".join([headline, *map("\n".join, sections)])


def forecast_sections(forecast: Forecast, snapshot: Snapshot, style: Style) -> list[list[str]]:
    sections = (
        pvc_lines(forecast.pvcs_lost, snapshot, style),
        unknown_lines(forecast.unknowns, style),
        _pods(forecast, style),
        _course(forecast, style),
        _caveats(forecast, style),
    )
    return list(filter(None, map(list, sections)))


def verdict_of(forecast: Forecast) -> ForecastVerdict:
    doubt = verdict_on(forecast.unknowns)
    if forecast.loses_data:
        return ForecastVerdict.LOSES_DATA
    if doubt is ForecastVerdict.MAY_LOSE_DATA:
        return doubt
    if forecast.stalls:
        return ForecastVerdict.STALLS
    if forecast.recreations:
        return ForecastVerdict.RECREATES
    if doubt:
        return doubt
    if forecast.waits:
        return ForecastVerdict.HOLDS
    return (
        ForecastVerdict.IN_PLACE
        if forecast.in_place
        else ForecastVerdict.SCALES
        if forecast.waves
        else ForecastVerdict.NO_CHANGE
    )


def verdict_on(unknowns: Iterable[Unknown]) -> ForecastVerdict | None:
    harms = {harm for unknown in unknowns for harm in unknown.harms}
    return ForecastVerdict.MAY_LOSE_DATA if Harm.DATA_LOSS in harms else ForecastVerdict.MAY_RECREATE if harms else None


def unknown_lines(unknowns: Iterable[Unknown], style: Style) -> Iterator[str]:
    for unknown in unknowns:
        yield from style.prose(f"{'Cannot tell' if unknown.harms else 'Not forecast'}: {unknown.reason}", "", "  ")
        if unknown.harms:
            yield from style.prose(f"To settle it, {unknown.remedy}", "  ")


def summary_of(forecast: Forecast) -> str:
    counts = (
        (len(forecast.in_place), "pod", "updated in place"),
        (len(forecast.recreated), "pod", "recreated"),
        (forecast.added, "pod", "added"),
        (len(forecast.removed), "pod", "removed"),
        (len(forecast.pvcs_deleted), "PVC", "deleted"),
    )
    now = ", ".join(f"{counted(number, noun)} {fate}" for number, noun, fate in counts if number)
    told = "; ".join(filter(None, (now, _after_stall(forecast)))) or "no pod is touched"
    return f"{told}, unless an assumption is wrong" if verdict_on(forecast.unknowns) else told


def _after_stall(forecast: Forecast) -> str:
    pods, pvcs = forecast.recreated_after_stall, len(forecast.pvcs_deleted_after_stall)
    fates = [f"{counted(pods, 'pod')} recreated"] if pods else []
    if pvcs:
        go_with_pods = pods and forecast.workload.loses_pvcs_by_recreation
        fates.append("with the PVCs deleted" if go_with_pods else f"{counted(pvcs, 'PVC')} deleted")
    return f"after a stall, {', '.join(fates)}" if fates else ""


def pvc_lines(pvcs: Sequence[PVC], snapshot: Snapshot, style: Style) -> Iterator[str]:
    if not pvcs:
        return
    yield style.paint("PVCs deleted", Tone.BAD)
    for pvc in pvcs[:_PVCS_SHOWN]:
        yield from style.prose(f"{pvc.name}: {describe_pvc(pvc, snapshot)}", "  ")
    if len(pvcs) > _PVCS_SHOWN:
        yield f"  and {len(pvcs) - _PVCS_SHOWN} more; -o json lists them all"
    for command in retain_volumes(pvcs, snapshot):
        yield from style.prose(f"# {command.purpose}:", "  ")
        yield f"  {printable(command.line)}"


def _pods(forecast: Forecast, style: Style) -> Iterator[str]:
    for recreation in forecast.recreations:
        yield from style.prose(f"Recreated, because {recreation.reason}: {_names(recreation.pods)}", "", "  ")
        yield from (printable(f"  {path}") for path in recreation.paths[:_PVCS_SHOWN])
    for title, names in (("Updated in place", forecast.in_place), ("Removed", forecast.removed)):
        if names:
            yield from style.prose(f"{title}: {_names(names)}", "", "  ")


def _course(forecast: Forecast, style: Style) -> Iterator[str]:
    waves = forecast.waves
    if waves:
        floor = "" if forecast.is_new else f", never fewer than {forecast.min_available} available"
        more = "more than " if forecast.pods_in_later_waves else ""
        yield f"In {more}{counted(len(waves), 'wave')} to {counted(forecast.desired, 'pod')}{floor}"
    for number, wave in enumerate(waves[:_WAVES_SHOWN], start=1):
        yield from style.prose(_wave(wave), f"  {number}. ")
    unshown = sum(len(wave.in_place) + max(len(wave.deleted), wave.created) for wave in waves[_WAVES_SHOWN:])
    if later := unshown + forecast.pods_in_later_waves:
        yield f"  and so on, for {counted(later, 'more pod')}"
    for wait in forecast.stalls_passed:
        yield from style.prose(f"On the way it stalls: {wait.reason}", "", "  ")
    for wait in forecast.waits:
        subject, verb = "Then it" if waves else "It", "holds" if wait.cause.is_hold else "stalls"
        yield from style.prose(f"{subject} {verb}: {wait.reason}", "", "  ")


def _wave(wave: Wave) -> str:
    parts = [
        f"{verb} {some_of(names)}" for verb, names in (("update", wave.in_place), ("delete", wave.deleted)) if names
    ]
    return "; ".join([*parts, *([f"create {counted(wave.created, 'pod')}"] if wave.created else [])])


def _caveats(forecast: Forecast, style: Style) -> Iterator[str]:
    for assumption in forecast.assumptions:
        yield from (style.paint(line, Tone.FAINT) for line in style.prose(f"Assumes: {assumption}", "", "  "))


def _names(names: Sequence[str]) -> str:
    return some_of(names, _NAMES_SHOWN)
