"""Kruise's conversion between `v1alpha1` and `v1beta1`, for when its webhook cannot be asked.

Only labels, annotations and the spec are converted. Like the webhook, it loses what the other version has no room for.
"""

from kubectl_kruise.common.errors import InvalidField
from kubectl_kruise.model.managed import Managed
from kubectl_kruise.model.resources import Json, Resource


def converted(view: type[Managed], raw: Json, api_version: str) -> Json:
    if raw["apiVersion"] == api_version:
        return raw
    old, new = (view.resource.at(each).version for each in (raw["apiVersion"], api_version))
    result = view.convert(raw, new) if {old, new} == {"v1alpha1", "v1beta1"} else None
    if result is None:
        problem = f"{raw['apiVersion']} cannot be converted to {api_version}"
        raise InvalidField("apiVersion", problem, remedy="use the version that the cluster stores")
    return result | {"apiVersion": api_version}


def not_converted(stored: Resource, api_version: str) -> InvalidField:
    """The error for a version that the cluster does not serve, or serves with no conversion."""
    problem = f"this cluster stores {stored.api_version} and cannot convert {stored.at(api_version).version} to it"
    return InvalidField("apiVersion", problem, remedy=f"write the manifest in {stored.version}")
