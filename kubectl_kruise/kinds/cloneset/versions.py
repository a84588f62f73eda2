"""A CloneSet in `v1alpha1` and in `v1beta1`. Like the webhook, a conversion loses what has no room in the other."""

from kubectl_kruise.model.places import Place, is_within, section_at, value_at, with_value
from kubectl_kruise.model.resources import Json

EXCLUDE_PREPARING_DELETE_LABEL = "apps.kruise.io/cloneset-scaling-exclude-preparing-delete"

_STRATEGY = ("spec", "updateStrategy")
_ROLLING = (*_STRATEGY, "rollingUpdate")
_SCALING = ("spec", "scaleStrategy")
_NO_REUSE, _REUSE = (*_SCALING, "disablePVCReuse"), (*_SCALING, "enablePVCReuse")
_EXCLUDES = (*_SCALING, "excludePreparingDelete")


def converted_places(place: Place, version: str) -> list[Place]:
    """Where the field at `place` in one version is in the other."""
    if place in (_NO_REUSE, _REUSE):
        return [_REUSE if version == "v1beta1" else _NO_REUSE]
    kind_of_update, policy = (*_STRATEGY, "type"), (*_ROLLING, "podUpdatePolicy")
    if version == "v1alpha1":
        is_moved = is_within(place, _ROLLING)
        return [kind_of_update if place == policy else (*_STRATEGY, *place[3:]) if is_moved else place]
    if place == kind_of_update:
        return [place, policy]
    return [(*_ROLLING, *place[2:])] if is_within(place, _STRATEGY) and place != _STRATEGY else [place]


def _to_beta(raw: Json) -> Json:
    rolling = dict(section_at(raw, _STRATEGY).raw)
    policy = rolling.pop("type", None) or "ReCreate"
    strategy = {"type": "RollingUpdate", "rollingUpdate": rolling | {"podUpdatePolicy": policy}}
    excludes = value_at(raw, ("metadata", "labels", EXCLUDE_PREPARING_DELETE_LABEL)) == "true"
    raw = with_value(raw, _STRATEGY, {"type": policy} if policy == "OnDelete" else strategy)
    raw = with_value(raw, _REUSE, not section_at(raw, _SCALING).flag(_NO_REUSE[-1]))
    return with_value(with_value(raw, _NO_REUSE, None), _EXCLUDES, excludes or None)


def _to_alpha(raw: Json) -> Json:
    strategy = dict(section_at(raw, _ROLLING).raw)
    policy = strategy.pop("podUpdatePolicy", None) or "ReCreate"
    is_on_delete = value_at(raw, (*_STRATEGY, "type")) == "OnDelete"
    raw = with_value(raw, _STRATEGY, strategy | {"type": "OnDelete" if is_on_delete else policy})
    raw = with_value(raw, _NO_REUSE, not section_at(raw, _SCALING).flag(_REUSE[-1]) or None)
    return with_value(with_value(raw, _REUSE, None), _EXCLUDES, None)


CONVERSIONS = {"v1alpha1": _to_alpha, "v1beta1": _to_beta}
