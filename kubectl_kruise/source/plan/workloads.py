"""Forecasts the workloads in the input."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.text import some_of
from kubectl_kruise.formats.spelling import check_spelling
from kubectl_kruise.kind_api.context import Context
from kubectl_kruise.kind_api.unknown import Harm
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.node import Node
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.snapshot import Snapshot
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.simulate.forecast import Change, Forecast, Unknown, as_manifest, forecast_each_way, with_admission
from kubectl_kruise.simulate.forecast.blind_spots import lacks_nodes, unread, why_unplayable, with_blind_spots
from kubectl_kruise.simulate.forecast.forecaster import influenced
from kubectl_kruise.simulate.forecast.review import NotForecast, Review
from kubectl_kruise.source.forecast import FORECASTS_AT_ONCE, workload_view
from kubectl_kruise.source.interface import Source, Unread
from kubectl_kruise.source.plan.sources import wherever_allowed
from kubectl_kruise.source.side_by_side import side_by_side


def read_changes(source: Source, objects: Sequence[Json], only_namespace: str, review: Review) -> list[Change]:
    """Of two manifests for one workload this is the later, which is what stays once both were applied."""
    manifests: dict[Identity, tuple[type[Workload], Json]] = {}
    for raw, view in ((raw, view) for raw in objects if (view := workload_view(raw, source.kinds))):
        subject = Identity.in_manifest(raw, source.namespace)._replace(
            group=view.resource.group, kind=view.resource.kind
        )
        with _about(subject, review):
            check_spelling(raw, view.resource)
            own = Fields(raw["metadata"], "metadata").text("namespace")
            if own and only_namespace and own != only_namespace:
                problem = f"is {own}, but -n says {only_namespace}"
                raise InvalidField("metadata.namespace", problem, remedy="drop one of them")
            manifests[subject] = view, as_manifest(raw, subject.namespace)

    def read(subject: Identity) -> tuple[list[Change], Review]:
        with _about(subject, part := Review()):
            return [source.change(*manifests[subject])], part
        return [], part

    changes = []
    for found, part in side_by_side(read, manifests):
        changes += found
        _merge(part, review)
    return changes


def forecast_changes(source: Source, changes: Sequence[Change], review: Review) -> None:
    # One namespace at a time, so that what is hidden in one casts no doubt on another.
    by_namespace: dict[str, list[Change]] = defaultdict(list)
    for change in changes:
        by_namespace[change.edited.namespace].append(change)
    groups = list(by_namespace.values())
    surroundings = side_by_side(source.surroundings, groups, FORECASTS_AT_ONCE)
    worlds = ((together, *found) for together, found in zip(groups, surroundings, strict=True))
    played = [(world, _played(source, *world)) for world in worlds]

    def has_sharers(place: int) -> bool:
        (together, snapshot, context), part = played[place]
        may_lose = part.doing(Harm.DATA_LOSS) or part.not_ruling_out(Harm.DATA_LOSS)
        return bool(may_lose) and not context.manager.may_be_installed and source.add_sharers(snapshot, together)

    for (world, part), again in zip(played, side_by_side(has_sharers, range(len(played))), strict=True):
        _merge(_played(source, *world) if again else part, review)
    review.warnings += [f"{each.workload}: {warning}" for each in review.forecasts for warning in each.warnings]
    review.warnings += _namesakes(source, changes)


def _played(source: Source, changes: Sequence[Change], snapshot: Snapshot, context: Context) -> Review:
    needed = dict.fromkeys(view for each in changes for view in context.kinds.of(each.edited).needs(context.manager))
    lacking = (view for view in needed if view in snapshot.unknown)
    review = Review(read_errors=[source.complaint(view, snapshot.unknown[view]) for view in lacking])
    playable = []
    for change in changes:
        subject = Identity.of(change.edited)
        with _about(subject, review):
            admitted = with_admission(change, snapshot, context.manager)
            if unknown := why_unplayable(admitted, snapshot):
                review.not_forecast.append(NotForecast(subject, unknown))
            else:
                playable.append(influenced(change, admitted, snapshot, context.kinds))
    for change, result in zip(playable, forecast_each_way(playable, snapshot, context), strict=True):
        with _about(Identity.of(change.edited), review):
            if isinstance(result, InvalidField):
                raise result
            _record(with_blind_spots(result, change, snapshot, context.manager), snapshot, review)
    return review


def _merge(part: Review, review: Review) -> None:
    review.forecasts += part.forecasts
    review.not_forecast += part.not_forecast
    review.invalid += part.invalid
    review.read_errors += part.read_errors


def possible_harms(source: Source, changes: Sequence[Change], apart: Review) -> frozenset[Harm]:
    """What these changes do or may do. `apart` is a review of their own, which is not shown."""
    forecast_changes(source, changes, apart)
    return frozenset(harm for harm in Harm if apart.doing(harm) or apart.not_ruling_out(harm))


def _record(result: Forecast, snapshot: Snapshot, review: Review) -> None:
    if lacks_nodes(result.workload, snapshot):
        # Its template still tells whether pods would be recreated, wherever they run.
        harms = result.harms.union(*(each.harms for each in result.unknowns))
        review.not_forecast.append(NotForecast(Identity.of(result.workload), unread(Node, snapshot, harms)))
    else:
        review.forecasts.append(result)


def _namesakes(source: Source, changes: Sequence[Change]) -> Iterator[str]:
    """A wrong namespace makes any change look like a harmless first install."""
    in_input = {Identity.of(change.edited) for change in changes}
    for new in (change.edited for change in changes if change.live is None):
        found = wherever_allowed(source, [type(new)], [source.namespace])
        others = sorted(each.namespace for each in found if each.name == new.name and Identity.of(each) not in in_input)
        if others:
            yield f"{new} is new in {new.namespace}, but one of that name exists in {some_of(others)}; check -n"


@contextmanager
def _about(subject: Identity, review: Review) -> Iterator[None]:
    """One bad manifest does not hide the forecasts of the others."""
    try:
        yield
    except InvalidField as error:
        review.invalid.append(NotForecast(subject, Unknown(error.message, error.remedy)))
    except Unread as error:
        review.read_errors.append(str(error))
        remedy = error.remedy or "run plan where it can be read"
        review.not_forecast.append(NotForecast(subject, Unknown(error.message, remedy)))
