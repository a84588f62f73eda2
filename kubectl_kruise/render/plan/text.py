"""`plan` on a screen."""

from collections.abc import Iterator, Sequence

from kubectl_kruise.common.text import printable, some_of
from kubectl_kruise.render.forecast import ForecastVerdict, block
from kubectl_kruise.render.plan.rows import Row, rows_of, total_of
from kubectl_kruise.render.style import Style, columns
from kubectl_kruise.simulate.forecast import Harm
from kubectl_kruise.simulate.forecast.review import Review

_DEEDS = {Harm.DATA_LOSS: "PVCs would be deleted for", Harm.RECREATE: "pods would be recreated in"}


def review_text(review: Review, style: Style) -> str:
    rows = rows_of(review, style)
    # The error lines tell of an invalid manifest.
    blocks = [_block(row, style) for row in rows if row.verdict is not ForecastVerdict.INVALID]
    if len(rows) < 2:
        return "".join(blocks)
    cells = [
        [row.verdict.badge(style), printable(row.subject.namespace), printable(row.subject.target), row.summary]
        for row in rows
    ]
    table = columns([["VERDICT", "NAMESPACE", "NAME", "CHANGE"], *cells])
    total = f"{rows[0].verdict.badge(style)}  {total_of(review, rows)}"
    return "\n\n".join([total, "\n".join(table), *blocks])


def _block(row: Row, style: Style) -> str:
    return block(row.verdict, f"{row.subject}{' (new)' if row.is_new else ''}", row.summary, row.sections, style)


def gate_failures(review: Review, harms: Sequence[Harm], *, allow_unknown: bool) -> Iterator[str]:
    """Why `--fail-on` fails. Nothing if it passes."""
    is_unsure = False
    for harm in harms:
        if subjects := review.doing(harm):
            yield f"--fail-on {harm.value}: {_DEEDS[harm]} {some_of([str(each) for each in subjects])}"
        for each in () if allow_unknown else review.not_ruling_out(harm):
            is_unsure = True
            yield f"--fail-on {harm.value}: cannot be ruled out for {each.subject}; to settle it, {each.unknown.remedy}"
    if is_unsure:
        yield "--allow-unknown lets pass what cannot be ruled out"
