"""Merges a manifest into the live workload as one applier would, in the manifest's API version."""

from collections.abc import Sequence
from functools import partial

from kubectl_kruise.applying.applier import ARGO_CD, FLUX, Applier, Method
from kubectl_kruise.applying.conversion import converted
from kubectl_kruise.applying.helm import merge_from_ownership, merge_two_way
from kubectl_kruise.applying.merged import Merged
from kubectl_kruise.applying.ownership import entries_of
from kubectl_kruise.applying.server_side import merge_server_side
from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.common.patches import patched, three_way_merge
from kubectl_kruise.model.identity import Identity
from kubectl_kruise.model.manager import NEWEST_VERSION
from kubectl_kruise.model.places import Place, value_at, with_value
from kubectl_kruise.model.resources import Json
from kubectl_kruise.model.template import with_pvc_defaults, with_webhook_defaults
from kubectl_kruise.model.workload import Workload

# How the keys start of the labels and annotations that a tool adds to each manifest.
_HELM_MARKS = ("meta.helm.sh/", "app.kubernetes.io/managed-by", "helm.toolkit.fluxcd.io/")
_MARKS = {
    ARGO_CD: ("argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance", "app.kubernetes.io/instance"),
    FLUX: ("kustomize.toolkit.fluxcd.io/name",),
}


def merge(manifest: Json, live: Workload, applier: Applier, helm_manifest: Sequence[Json] = ()) -> Merged:
    sent, held = as_sent(manifest, live, applier), live_part(live, manifest["apiVersion"])
    if applier.is_server_side:
        return merge_server_side(sent, held, applier, entries_of(live, manifest["apiVersion"]), live.bears_on_pods)
    if applier.method is Method.REPLACE:
        return Merged(patched({}, sent))
    if applier.method is Method.KUBECTL:
        return Merged(three_way_merge(authored_part(live.last_applied), sent, held))
    lacks_only_defaults = partial(_lacks_only_defaults, type(live), sent, held)
    inferred = merge_from_ownership(
        sent, held, applier, entries_of(live, manifest["apiVersion"]), live.bears_on_pods, lacks_only_defaults
    )
    own = (raw for raw in helm_manifest if Identity.in_manifest(raw, live.namespace) == Identity.of(live))
    if previous := next(own, None):
        return merge_two_way(authored_part(as_sent(previous, live, applier)), sent, held, inferred)
    return inferred


def as_sent(manifest: Json, live: Workload, applier: Applier) -> Json:
    """With the labels and annotations that the tool adds, and that other webhooks may look for."""
    starts = _HELM_MARKS if applier.method is Method.HELM else _MARKS.get(applier.field_manager, ())
    for section, values in (("labels", live.labels), ("annotations", live.annotations)):
        for key, value in values.items():
            if key.startswith(starts) and value_at(manifest, ("metadata", section, key)) is None:
                manifest = with_value(manifest, ("metadata", section, key), value)
    return manifest


def authored_part(raw: Json) -> Json:
    """Labels, annotations and the spec. The rest belongs to the server, even where a saved manifest lists it."""
    maps = {key: found for key in ("labels", "annotations") if (found := value_at(raw, ("metadata", key))) is not None}
    return {"metadata": maps, "spec": raw.get("spec") or {}}


def live_part(live: Workload, api_version: str) -> Json:
    """What a manifest in this version is merged into."""
    identity = {
        "apiVersion": live.served.api_version,
        "kind": live.resource.kind,
        "metadata": {"name": live.name, "namespace": live.namespace},
    }
    part = authored_part(live.raw)
    return converted(type(live), part | identity | {"metadata": identity["metadata"] | part["metadata"]}, api_version)


def _lacks_only_defaults(view: type[Workload], manifest: Json, live: Json, place: Place) -> bool:
    def defaulted(raw: Json) -> tuple[Json, list[Json]]:
        workload = view(raw)
        return with_webhook_defaults(workload.template, NEWEST_VERSION), with_pvc_defaults(workload.pvc_templates)

    if not view.is_template_defaulted or place[:2] not in (("spec", "template"), ("spec", "volumeClaimTemplates")):
        return False
    try:
        is_list = isinstance(value_at(live, place), list)
        return is_list and defaulted(with_value(live, place, value_at(manifest, place))) == defaulted(live)
    except InvalidField:
        # The forecast names the field.
        return False
