"""Reviews a whole input: its workloads, its objects of other kinds, and what it leaves out of a Helm release."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kubectl_kruise.applying.applier import How
from kubectl_kruise.applying.helm_release import HelmRelease, Rendered
from kubectl_kruise.kind_api.unknown import Unknown
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.resources import Json
from kubectl_kruise.simulate.forecast.review import NotForecast, Review
from kubectl_kruise.source.interface import Source
from kubectl_kruise.source.plan.helm import forecast_pruning
from kubectl_kruise.source.plan.hooks import recreated_hooks
from kubectl_kruise.source.plan.lacking import lacking_workloads
from kubectl_kruise.source.plan.other_kinds import changes_by_other_kinds, is_reviewed
from kubectl_kruise.source.plan.workloads import forecast_changes, possible_harms, read_changes


def review_of(
    source: Source, objects: Sequence[Json], how: How, *, chosen_namespace: str, helm_release: str | None
) -> Review:
    review = Review()
    # To Helm, -n is only the release's namespace: its objects may name others.
    changes = read_changes(source, objects, "" if helm_release else chosen_namespace, review)
    by_namespace: dict[str, list[Json]] = {}
    for raw in objects:
        by_namespace.setdefault(Identity.in_manifest(raw, source.namespace).namespace, []).append(raw)
    beside = {namespace: tuple(manifests) for namespace, manifests in by_namespace.items()}
    played = [*changes, *changes_by_other_kinds(source, objects, how, review)]
    forecast_changes(source, [replace(each, beside=beside.get(each.edited.namespace, ())) for each in played], review)
    review.not_forecast += [*_overwritten(source, objects, how), *recreated_hooks(source, objects)]
    rendered = Rendered(objects, source.namespace)
    if helm_release:
        forecast_pruning(source, rendered, HelmRelease(helm_release, source.namespace), review)
    else:
        review.warnings += lacking_workloads(source, rendered, [each.live for each in changes if each.live])
    review.volumes = source.volumes(pvc for _, each in review.outcomes for pvc in each.pvcs_lost)
    return review


def _overwritten(source: Source, objects: Sequence[Json], how: How) -> Iterator[NotForecast]:
    """Of two manifests for one object both are sent, and a controller may act on the first before the second comes."""
    reviewed = [(Identity.in_manifest(raw, source.namespace), raw) for raw in objects if is_reviewed(raw, source.kinds)]
    last = dict(reviewed)
    for subject, raw in reviewed:
        if raw != last[subject]:
            apart = Review()
            changes = [*read_changes(source, [raw], "", apart), *changes_by_other_kinds(source, [raw], how, apart)]
            if harms := possible_harms(source, changes, apart):
                reason = "the input has an earlier manifest for it, which is applied too and may do harm by itself"
                yield NotForecast(subject, Unknown(reason, "keep only one of them", harms))
