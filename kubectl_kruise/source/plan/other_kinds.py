"""Asks each kind that no planner plays what its manifests in the input would do."""

from collections.abc import Iterator, Sequence
from functools import partial

from kubectl_kruise.applying.applier import How
from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kind_api.registry import Registry
from kubectl_kruise.kind_api.unknown import Unknown
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.workload import Workload
from kubectl_kruise.simulate.forecast import Change
from kubectl_kruise.simulate.forecast.forecaster import Answer, Forecaster, Proposal, forecaster_of, not_modelled
from kubectl_kruise.simulate.forecast.pruning import is_data
from kubectl_kruise.simulate.forecast.review import NotForecast, Review
from kubectl_kruise.simulate.forecast.sidecars import SidecarForecast
from kubectl_kruise.source.forecast import workload_view
from kubectl_kruise.source.interface import Source, Unread
from kubectl_kruise.source.side_by_side import side_by_side


def is_reviewed(raw: Json, kinds: Registry) -> bool:
    """Whether `plan` has anything to say of this manifest."""
    return bool(workload_view(raw, kinds)) or _forecaster(raw, kinds).takes(raw)


def changes_by_other_kinds(source: Source, objects: Sequence[Json], how: How, review: Review) -> list[Change]:
    """The changes that they make to workloads. What they leave open goes into the review."""
    others = (raw for raw in objects if is_reviewed(raw, source.kinds) and not workload_view(raw, source.kinds))
    manifests = {_identity(raw, source): raw for raw in others}
    answers = side_by_side(lambda subject: [*_answers(source, subject, manifests[subject], how)], manifests)
    changes = []
    for subject, found in zip(manifests, answers, strict=True):
        for answer in found:
            if isinstance(answer, Change):
                changes.append(answer)
            elif isinstance(answer, SidecarForecast):
                review.sidecars.append(answer)
            elif isinstance(answer, InvalidField):
                review.invalid.append(NotForecast(subject, Unknown(answer.message, answer.remedy)))
            else:
                review.not_forecast.append(NotForecast(subject, answer))
    return changes


def _forecaster(raw: Json, kinds: Registry) -> Forecaster:
    resource = kinds.resource_of(raw)
    return forecaster_of(kinds[resource]) if resource else Forecaster()


def _identity(raw: Json, source: Source) -> Identity:
    subject, resource = Identity.in_manifest(raw, source.namespace), source.kinds.resource_of(raw)
    return subject._replace(namespace="") if resource and not resource.namespaced else subject


def _answers(source: Source, subject: Identity, raw: Json, how: How) -> Iterator[Answer | InvalidField]:
    forecaster = _forecaster(raw, source.kinds)
    if not forecaster.harms:
        yield not_modelled(subject, "; it deletes no PVC and recreates no workload's pod")
        return
    try:
        live = source.find(subject, raw["apiVersion"])
        yield from forecaster.review(Proposal(subject, raw, live, source.every, partial(may_have_pvcs, source), how))
    except Unread as error:
        yield forecaster.if_unread(subject, raw, error.message)
    except InvalidField as error:
        yield error


def may_have_pvcs(source: Source, owner: Identity) -> bool:
    views = [kind.view for kind in source.kinds if issubclass(kind.view, Workload) and not kind.view.follows_nodes]
    try:
        pvcs = [each for each in source.every(PVC, owner.namespace) if is_data(each)]
        holders = {holder for each in pvcs for holder in _owners(each)}
        if owner in holders or owner.is_of(*(view.resource for view in views)):
            return owner in holders
        for view in views if pvcs else ():
            for child in source.every(view, owner.namespace):
                # A StatefulSet's PVCs may have no owner until the change gives them one.
                has_pvcs = Identity.of(child) in holders or child.spec.get("volumeClaimTemplates")
                if has_pvcs and owner in _owners(child):
                    return True
    except Unread:
        return True
    return False


def _owners(item: Object) -> set[Identity]:
    return {Identity.of_owner(reference, item.namespace) for reference in item.owners}
