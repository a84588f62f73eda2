"""A DaemonSet in `v1alpha1` and in `v1beta1`. Like the webhook, a conversion loses what has no room in the other."""

from kubectl_kruise.model.places import section_at, value_at, with_value
from kubectl_kruise.model.resources import Json

PROGRESSIVE_ANNOTATION = "daemonset.kruise.io/progressive-create-pod"

_PROGRESSIVE = ("metadata", "annotations", PROGRESSIVE_ANNOTATION)
_ROLLING = ("spec", "updateStrategy", "rollingUpdate")
_SCALING = ("spec", "scaleStrategy")


def _to_beta(raw: Json) -> Json:
    rolling = section_at(raw, _ROLLING).raw
    if rolling.get("rollingUpdateType") == "Surging":
        surge = {"maxSurge": 1, "maxUnavailable": 0}
        raw = with_value(raw, _ROLLING, surge | rolling | {"rollingUpdateType": "Standard"})
    return with_value(raw, _SCALING, {"partitionedScaling": True} if value_at(raw, _PROGRESSIVE) == "true" else None)


def _to_alpha(raw: Json) -> Json:
    if section_at(raw, _SCALING).flag("partitionedScaling"):
        raw = with_value(raw, _PROGRESSIVE, "true")
    return with_value(raw, _SCALING, None)


CONVERSIONS = {"v1alpha1": _to_alpha, "v1beta1": _to_beta}
