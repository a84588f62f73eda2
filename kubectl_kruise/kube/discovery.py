"""Finds the version in which to read and write a custom resource.

That is the storage version: any other needs the conversion webhook, which is down when we are needed most, or has no
conversion at all and loses the fields that differ.
"""

from typing import NamedTuple

from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import Forbidden, NotFound
from kubectl_kruise.model.resources import CRDS, Json, Resource


class Served(NamedTuple):
    resource: Resource
    unconverted_versions: tuple[str, ...] = ()
    """The other versions (such as `v1alpha1`) that are served without conversion. Empty if the CRD was not read."""
    crd: Json | None = None
    versions: tuple[str, ...] = ()
    """All that are served. Empty for a built-in kind."""


def locate(client: Client, resource: Resource) -> Served | None:
    """None when the cluster does not serve the resource."""
    if resource.is_built_in:
        return Served(resource)
    group = _discover(client, resource.group)
    preferred = group.get("preferredVersion", {}).get("version")
    # A group's versions are those of all its kinds together, so each must be asked about this one.
    offered = sorted((entry["version"] for entry in group.get("versions") or ()), key=lambda name: name != preferred)
    versions = [version for version in offered if serves(client, resource.at(version))]
    if not versions:
        return None
    fallback = Served(resource.at(versions[0]), versions=tuple(versions))
    if len(versions) == 1:
        return fallback
    try:
        crd = client.get(CRDS, None, resource.full_name)
    except Forbidden:
        return fallback
    return _from_crd(resource, crd, versions[0]) if crd else fallback


def _from_crd(resource: Resource, crd: Json, preferred: str) -> Served:
    served = [version for version in crd["spec"]["versions"] if version.get("served")]
    chosen = next((version["name"] for version in served if version.get("storage")), preferred)
    converts = crd["spec"].get("conversion", {}).get("strategy") == "Webhook"
    others = () if converts else tuple(version["name"] for version in served if version["name"] != chosen)
    return Served(resource.at(chosen), others, crd, tuple(version["name"] for version in served))


def serves(client: Client, resource: Resource) -> bool:
    listed = _discover(client, resource.api_version).get("resources") or ()
    return any(entry["name"] == resource.plural for entry in listed)


def resource_of_kind(client: Client, api_version: str, kind: str) -> Resource | None:
    """None when the cluster does not serve the kind in that version."""
    group, _, version = api_version.rpartition("/")
    try:
        path = ["apis", group, version] if group else ["api", version]
        listed = client.request("GET", path, action=f"look up the API {api_version}").get("resources") or ()
    except NotFound:
        return None
    entries = (each for each in listed if each.get("kind") == kind and "/" not in each["name"])
    return next((Resource(group, version, each["name"], kind, each["namespaced"]) for each in entries), None)


def _discover(client: Client, group_or_version: str) -> Json:
    try:
        return client.request("GET", f"/apis/{group_or_version}", action=f"look up the API {group_or_version}")
    except NotFound:
        return {}
