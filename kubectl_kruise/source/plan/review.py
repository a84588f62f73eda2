"""Reviews a whole input: its workloads, its objects of other kinds, and what it leaves out of a Helm release."""

from collections.abc import Sequence

from kubectl_kruise.applying.applier import How
from kubectl_kruise.applying.helm_release import HelmRelease, Rendered
from kubectl_kruise.model.resources import Json
from kubectl_kruise.simulate.forecast.review import Review
from kubectl_kruise.source.interface import Source
from kubectl_kruise.source.plan.helm import forecast_pruning
from kubectl_kruise.source.plan.lacking import lacking_workloads
from kubectl_kruise.source.plan.other_kinds import changes_by_other_kinds
from kubectl_kruise.source.plan.workloads import forecast_changes, read_changes


def review_of(
    source: Source, objects: Sequence[Json], how: How, *, chosen_namespace: str, helm_release: str | None
) -> Review:
    review = Review()
    # To Helm, -n is only the release's namespace: its objects may name others.
    changes = read_changes(source, objects, "" if helm_release else chosen_namespace, review)
    forecast_changes(source, [*changes, *changes_by_other_kinds(source, objects, how, review)], review)
    rendered = Rendered(objects, source.namespace)
    if helm_release:
        forecast_pruning(source, rendered, HelmRelease(helm_release, source.namespace), review)
    else:
        review.warnings += lacking_workloads(source, rendered, [each.live for each in changes if each.live])
    review.volumes = source.volumes(pvc for _, each in review.outcomes for pvc in each.pvcs_lost)
    return review
