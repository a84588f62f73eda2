"""Finds the Helm hooks that may take PVCs along. A hook is never merged: it is deleted, and created again."""

from collections.abc import Iterator, Sequence

from kubectl_kruise.applying.gitops import is_argo_cds
from kubectl_kruise.applying.helm_release import hook_events
from kubectl_kruise.kind_api.unknown import ANY_HARM, DATA_LOSS, RECREATE, Unknown
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pvc import PVC
from kubectl_kruise.model.resources import Json
from kubectl_kruise.simulate.forecast.review import NotForecast
from kubectl_kruise.source.interface import Source, Unread
from kubectl_kruise.source.plan.other_kinds import may_have_pvcs
from kubectl_kruise.source.plan.owners import pvc_holders

_ON_UPGRADE = {"pre-upgrade", "post-upgrade"}
# Argo CD runs these at every sync too.
_ON_INSTALL = {"pre-install", "post-install"}


def recreated_hooks(source: Source, objects: Sequence[Json]) -> Iterator[NotForecast]:
    for raw in (raw for raw in objects if hook_events(raw) & (_ON_UPGRADE | _ON_INSTALL)):
        subject, on_upgrade = Identity.in_manifest(raw, source.namespace), bool(hook_events(raw) & _ON_UPGRADE)
        views: list[type[Object]] = [*pvc_holders(source.kinds), *pvc_holders(source.kinds, native=True), PVC]
        if not (view := next((each for each in views if subject.is_of(each.resource)), None)):
            continue
        try:
            live = (each for each in source.every(view, subject.namespace) if each.name == subject.name)
            is_deleted = any(on_upgrade or is_argo_cds(each) for each in live)
        except Unread:
            is_deleted = on_upgrade
        if is_deleted:
            harms = DATA_LOSS if view is PVC else ANY_HARM if may_have_pvcs(source, subject) else RECREATE
            reason = "it is a Helm hook, so an upgrade may delete it and create it again"
            yield NotForecast(subject, Unknown(reason, "check what that deletes, and then pass --allow-unknown", harms))
