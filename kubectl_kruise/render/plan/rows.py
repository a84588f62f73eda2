"""One row for each object of a review, worst first, and their total."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from kubectl_kruise.common.text import counted, some_of
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.render.forecast import (
    ForecastVerdict,
    forecast_sections,
    pvc_lines,
    summary_of,
    unknown_lines,
    verdict_of,
    verdict_on,
)
from kubectl_kruise.render.plan.sidecars import sidecar_sections, sidecar_summary
from kubectl_kruise.render.style import Style
from kubectl_kruise.simulate.forecast import Unknown
from kubectl_kruise.simulate.forecast.review import Pruned, Review
from kubectl_kruise.simulate.forecast.sidecars import SidecarForecast


class Row(NamedTuple):
    verdict: ForecastVerdict
    subject: Identity
    summary: str
    sections: list[list[str]]
    is_new: bool = False
    pvcs_lost: int = 0


def rows_of(review: Review, style: Style) -> list[Row]:
    rows = [
        Row(
            verdict_of(each),
            Identity.of(each.workload),
            summary_of(each),
            forecast_sections(each, review.volumes, style),
            each.is_new,
            len(each.pvcs_lost),
        )
        for each in review.forecasts
    ]
    rows += [_pruned_row(each, review.volumes, style) for each in review.pruned]
    rows += [_sidecar_row(each, style) for each in review.sidecars]
    unknowns: dict[Identity, list[Unknown]] = defaultdict(list)
    for entry in review.not_forecast:
        unknowns[entry.subject].append(entry.unknown)
    for subject, found in unknowns.items():
        verdict = verdict_on(found) or ForecastVerdict.NOT_FORECAST
        summary = "no harm is expected" if verdict is ForecastVerdict.NOT_FORECAST else "not forecast"
        rows.append(Row(verdict, subject, summary, [list(unknown_lines(found, style))]))
    rows += [
        Row(ForecastVerdict.INVALID, each.subject, "not forecast", [style.prose(str(each.unknown), "")])
        for each in review.invalid
    ]
    order = list(ForecastVerdict)
    return sorted(rows, key=lambda row: (order.index(row.verdict), -row.pvcs_lost))


def _sidecar_row(forecast: SidecarForecast, style: Style) -> Row:
    touched = ForecastVerdict.IN_PLACE if forecast.restarted else ForecastVerdict.NO_CHANGE
    verdict = ForecastVerdict.HOLDS if forecast.kept else touched
    sections = [*sidecar_sections(forecast, style)]
    return Row(verdict, forecast.subject, sidecar_summary(forecast), sections, forecast.is_new)


def _pruned_row(pruned: Pruned, volumes: Snapshot, style: Style) -> Row:
    lost = len(pruned.pvcs_lost)
    counts = ((len(pruned.pods), "pod", "removed"), (lost, "PVC", "deleted"), (len(pruned.pvcs_kept), "PVC", "kept"))
    summary = ", ".join(["pruned", *(f"{counted(number, noun)} {fate}" for number, noun, fate in counts if number)])
    why = style.prose(f"Deleted, because Helm release {pruned.release} no longer holds it", "")
    kept = style.prose(f"PVCs kept: {some_of(pruned.pvcs_kept)}", "", "  ") if pruned.pvcs_kept else []
    pvcs = pvc_lines(pruned.pvcs_lost, volumes, style)
    sections = [why, list(pvcs), kept, list(unknown_lines(pruned.unknowns, style))]
    verdict = ForecastVerdict.LOSES_DATA if lost else verdict_on(pruned.unknowns) or ForecastVerdict.DELETED
    return Row(verdict, pruned.subject, summary, list(filter(None, sections)), pvcs_lost=lost)


def total_of(review: Review, rows: list[Row]) -> str:
    objects = counted(len({row.subject for row in rows}), "object")
    return f"{objects}: {', '.join(_totals(review)) or 'no pod is touched'}"


def _totals(review: Review) -> Iterator[str]:
    forecasts = review.forecasts
    pvcs = {(pvc.namespace, pvc.name) for _, each in review.outcomes for pvc in each.pvcs_lost}
    removed = sum(len(each.removed) for each in forecasts) + sum(len(each.pods) for each in review.pruned)
    counts = (
        (len(pvcs), "PVC", "deleted"),
        (sum(len(each.recreated) + each.recreated_after_stall for each in forecasts), "pod", "recreated"),
        (sum(len(each.in_place) for each in forecasts), "pod", "updated in place"),
        (sum(each.restarted for each in review.sidecars), "pod", "given a new sidecar"),
        (sum(each.added for each in forecasts), "pod", "added"),
        (removed, "pod", "removed"),
        (len(review.pruned), "object", "pruned"),
        (len({each.subject for each in (*review.unknowns, *review.invalid)}), "object", "not fully forecast"),
    )
    yield from (f"{counted(number, noun)} {fate}" for number, noun, fate in counts if number)
