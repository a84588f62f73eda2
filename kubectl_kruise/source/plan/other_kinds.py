"""Lists the Kruise objects in the input that are not forecast, each with the harm that it could do."""

from collections.abc import Iterator, Sequence
from functools import partial

from kubectl_kruise.kinds.cloneset.view import CloneSet
from kubectl_kruise.kinds.statefulset.view import AdvancedStatefulSet, NativeStatefulSet
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.simulate.forecast.other_kinds import (
    CLUSTER_SCOPED,
    by_kind_alone,
    is_harmless,
    is_kruise,
    unmodelled,
)
from kubectl_kruise.simulate.forecast.pruning import is_data
from kubectl_kruise.simulate.forecast.review import NotForecast
from kubectl_kruise.simulate.forecast.unknown import Unknown
from kubectl_kruise.source.forecast import workload_view
from kubectl_kruise.source.interface import Source, Unread


def other_kruise_objects(source: Source, objects: Sequence[Json]) -> Iterator[NotForecast]:
    others = (raw for raw in objects if is_kruise(raw) and not workload_view(raw, source.kinds))
    for subject, raw in {_identity(raw, source.namespace): raw for raw in others}.items():
        yield NotForecast(subject, _unknown(source, subject, raw))


def _identity(raw: Json, namespace: str) -> Identity:
    subject = Identity.in_manifest(raw, namespace)
    return subject._replace(namespace="") if subject.kind in CLUSTER_SCOPED else subject


def _unknown(source: Source, subject: Identity, raw: Json) -> Unknown:
    if is_harmless(subject):
        return by_kind_alone(subject)
    try:
        live = source.find(subject, raw["apiVersion"])
    except Unread as error:
        return by_kind_alone(subject, error.message)
    return unmodelled(subject, raw, live, partial(_may_have_pvcs, source))


def _may_have_pvcs(source: Source, owner: Identity) -> bool:
    try:
        pvcs = [each for each in source.every(PVC, owner.namespace) if is_data(each)]
        holders = {holder for each in pvcs for holder in _owners(each)}
        if owner in holders or owner.is_of(CloneSet.resource):
            return owner in holders
        for view in (CloneSet, AdvancedStatefulSet, NativeStatefulSet) if pvcs else ():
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
