"""Kruise's conversion between `v1alpha1` and `v1beta1`, for when its webhook cannot be asked.

Only labels, annotations and the spec are converted. Like the webhook, it loses what the other version has no room for.
"""

from collections.abc import Callable

from kubectl_kruise.applying.places import Place, is_within, value_at, with_value
from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.kinds.cloneset.view import EXCLUDE_PREPARING_DELETE_LABEL
from kubectl_kruise.kinds.daemonset.view import PROGRESSIVE_ANNOTATION
from kubectl_kruise.model.fields import Fields
from kubectl_kruise.model.resources import Json, Resource

_ALPHA, _BETA = "apps.kruise.io/v1alpha1", "apps.kruise.io/v1beta1"
_STRATEGY = ("spec", "updateStrategy")
_ROLLING = (*_STRATEGY, "rollingUpdate")
_SCALING = ("spec", "scaleStrategy")
_NO_REUSE, _REUSE = (*_SCALING, "disablePVCReuse"), (*_SCALING, "enablePVCReuse")
_EXCLUDES = (*_SCALING, "excludePreparingDelete")
_PROGRESSIVE = ("metadata", "annotations", PROGRESSIVE_ANNOTATION)
_STATEFULSET_BETA_FIELDS = (
    *("lifecycle", "ordinals", "persistentVolumeClaimRetentionPolicy"),
    *("reserveOrdinals", "scaleStrategy", "volumeClaimUpdateStrategy"),
)


def converted(raw: Json, api_version: str) -> Json:
    if raw["apiVersion"] == api_version:
        return raw
    convert = _CONVERSIONS.get((raw["kind"], raw["apiVersion"], api_version))
    if convert is None:
        problem = f"{raw['apiVersion']} cannot be converted to {api_version}"
        raise InvalidField("apiVersion", problem, remedy="use the version that the cluster stores")
    return convert(raw) | {"apiVersion": api_version}


def not_converted(stored: Resource, api_version: str) -> InvalidField:
    """The error for a version that the cluster does not serve, or serves with no conversion."""
    problem = f"this cluster stores {stored.api_version} and cannot convert {stored.at(api_version).version} to it"
    return InvalidField("apiVersion", problem, remedy=f"write the manifest in {stored.version}")


def converted_places(place: Place, kind: str, source: str, target: str) -> list[Place]:
    """Where the field at `place` in one version is in the other."""
    if kind != "CloneSet" or source == target:
        return [place]
    if place in (_NO_REUSE, _REUSE):
        return [_REUSE if target == _BETA else _NO_REUSE]
    kind_of_update, policy = (*_STRATEGY, "type"), (*_ROLLING, "podUpdatePolicy")
    if target == _ALPHA:
        is_moved = is_within(place, _ROLLING)
        return [kind_of_update if place == policy else (*_STRATEGY, *place[3:]) if is_moved else place]
    if place == kind_of_update:
        return [place, policy]
    return [(*_ROLLING, *place[2:])] if is_within(place, _STRATEGY) and place != _STRATEGY else [place]


def _section(raw: Json, place: Place) -> Fields:
    """Unlike `value_at`, it refuses what is not a map."""
    fields = Fields(raw.get(place[0]), place[0])
    for key in place[1:]:
        fields = fields.section(key)
    return fields


def _cloneset_to_beta(raw: Json) -> Json:
    rolling = dict(_section(raw, _STRATEGY).raw)
    policy = rolling.pop("type", None) or "ReCreate"
    strategy = {"type": "RollingUpdate", "rollingUpdate": rolling | {"podUpdatePolicy": policy}}
    excludes = value_at(raw, ("metadata", "labels", EXCLUDE_PREPARING_DELETE_LABEL)) == "true"
    raw = with_value(raw, _STRATEGY, {"type": policy} if policy == "OnDelete" else strategy)
    raw = with_value(raw, _REUSE, not _section(raw, _SCALING).flag(_NO_REUSE[-1]))
    return with_value(with_value(raw, _NO_REUSE, None), _EXCLUDES, excludes or None)


def _cloneset_to_alpha(raw: Json) -> Json:
    strategy = dict(_section(raw, _ROLLING).raw)
    policy = strategy.pop("podUpdatePolicy", None) or "ReCreate"
    is_on_delete = value_at(raw, (*_STRATEGY, "type")) == "OnDelete"
    raw = with_value(raw, _STRATEGY, strategy | {"type": "OnDelete" if is_on_delete else policy})
    raw = with_value(raw, _NO_REUSE, not _section(raw, _SCALING).flag(_REUSE[-1]) or None)
    return with_value(with_value(raw, _REUSE, None), _EXCLUDES, None)


def _daemonset_to_beta(raw: Json) -> Json:
    rolling = _section(raw, _ROLLING).raw
    if rolling.get("rollingUpdateType") == "Surging":
        surge = {"maxSurge": 1, "maxUnavailable": 0}
        raw = with_value(raw, _ROLLING, surge | rolling | {"rollingUpdateType": "Standard"})
    return with_value(raw, _SCALING, {"partitionedScaling": True} if value_at(raw, _PROGRESSIVE) == "true" else None)


def _daemonset_to_alpha(raw: Json) -> Json:
    if _section(raw, _SCALING).flag("partitionedScaling"):
        raw = with_value(raw, _PROGRESSIVE, "true")
    return with_value(raw, _SCALING, None)


def _statefulset(raw: Json) -> Json:
    """`v1alpha1` has no room for these fields, so an object that is written through it loses them."""
    return raw | {"spec": {key: value for key, value in raw["spec"].items() if key not in _STATEFULSET_BETA_FIELDS}}


_CONVERSIONS: dict[tuple[str, str, str], Callable[[Json], Json]] = {
    ("CloneSet", _ALPHA, _BETA): _cloneset_to_beta,
    ("CloneSet", _BETA, _ALPHA): _cloneset_to_alpha,
    ("DaemonSet", _ALPHA, _BETA): _daemonset_to_beta,
    ("DaemonSet", _BETA, _ALPHA): _daemonset_to_alpha,
    ("StatefulSet", _ALPHA, _BETA): _statefulset,
    ("StatefulSet", _BETA, _ALPHA): _statefulset,
}
