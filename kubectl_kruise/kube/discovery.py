"""Finds the version in which to read and write a custom resource.

That is the storage version: any other needs the conversion webhook, which is down when we are needed most, or has no
conversion at all and loses the fields that differ.

What an earlier command found is on disk. It is never believed: it lets reads start early, and it spares the server
from sending again what has not changed.
"""

from collections.abc import Callable, Hashable
from typing import NamedTuple, TypeVar

from kubectl_kruise.kube.background import Answers, start
from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import Forbidden, NotFound
from kubectl_kruise.model.resources import CRDS, Json, Resource

_Answer = TypeVar("_Answer")
# A server without aggregated discovery takes the last, and lists only its groups.
_AS_LIST = "application/json;g=apidiscovery.k8s.io;as=APIGroupDiscoveryList"
_AGGREGATED = f"{_AS_LIST};v=v2,{_AS_LIST};v=v2beta1,application/json"
# One command asks once. A controller that first needs a kind hours later asks again.
_FRESH_SECONDS = 30
_GROUPS = "apis"


class Served(NamedTuple):
    resource: Resource
    unconverted_versions: tuple[str, ...] = ()
    """The other versions (such as `v1alpha1`) that are served without conversion. Empty if the CRD was not read."""
    crd: Json | None = None
    versions: tuple[str, ...] = ()
    """All that are served. Empty for a built-in kind."""


class Discovery:
    """One request tells of all kinds. Threads that ask the same question share its answer."""

    def __init__(self) -> None:
        self._answers = Answers(_FRESH_SECONDS, keeps_failures=False)

    def locate(self, client: Client, resource: Resource) -> Served | None:
        """None when the cluster does not serve the resource."""
        if resource.is_built_in:
            return Served(resource)
        early = start(self.crd, client, resource) if len(_cached_versions(client, resource)) > 1 else None
        versions = self.versions(client, resource)
        crd = None if len(versions) < 2 else early.result() if early else self.crd(client, resource)
        return _served(resource, versions, crd)

    def crd(self, client: Client, resource: Resource) -> Json | None:
        """None if it may not be read."""
        return self._once(client, resource.full_name, lambda: _crd(client, resource))

    def versions(self, client: Client, resource: Resource) -> tuple[str, ...]:
        """Those in which it is served, the preferred one first."""
        offered = self._once(client, (), lambda: _groups(client)).get(resource.group, {})

        def plurals_in(version: str) -> list[str]:
            if (known := offered[version]) is not None:
                return known
            return [each["name"] for each in self._resources(client, resource.at(version).api_version)]

        return tuple(version for version in offered if resource.plural in plurals_in(version))

    def resource_of_kind(self, client: Client, api_version: str, kind: str) -> Resource | None:
        """None when the cluster does not serve the kind in that version."""
        group, _, version = api_version.rpartition("/")
        served = self._resources(client, api_version)
        entries = (each for each in served if each.get("kind") == kind and "/" not in each["name"])
        return next((Resource(group, version, each["name"], kind, each["namespaced"]) for each in entries), None)

    def server_version(self, client: Client) -> tuple[int, int]:
        return self._once(client, "/version", client.server_version)

    def _resources(self, client: Client, api_version: str) -> list[Json]:
        return self._once(client, ("resources", api_version), lambda: _resources(client, api_version))

    def _once(self, client: Client, question: Hashable, ask: Callable[[], _Answer]) -> _Answer:
        return self._answers.once(question, ask, is_patient=client.is_patient)


def last_located(client: Client, resource: Resource) -> Resource | None:
    """What `locate` gave an earlier command. It makes no request, and may be out of date."""
    versions = _cached_versions(client, resource)
    crd = client.cache.get(resource.full_name) if len(versions) > 1 else {}
    served = None if crd is None else _served(resource, versions, crd)
    return served and served.resource


def locate(client: Client, resource: Resource) -> Served | None:
    return Discovery().locate(client, resource)


def _groups(client: Client) -> dict[str, dict[str, list[str] | None]]:
    """The plurals by group and version. None where that version must itself be asked."""
    cached = client.cache.get(_GROUPS) or {}
    reply, tag = client.read_if_changed("/apis", cached.get("tag", ""), accept=_AGGREGATED, action="look up the APIs")
    if reply is None:
        return dict(cached["groups"])
    groups: dict[str, dict[str, list[str] | None]] = {}
    for group in reply.get("groups") or ():
        preferred = group.get("preferredVersion", {}).get("version")
        names = (each["version"] for each in group.get("versions") or ())
        groups[group["name"]] = dict.fromkeys(sorted(names, key=preferred.__ne__) if preferred else names)
    for group in reply.get("items") or ():
        groups[group["metadata"].get("name", "")] = {
            each["version"]: None
            if each.get("freshness") == "Stale"
            else [entry["resource"] for entry in each.get("resources") or ()]
            for each in group.get("versions") or ()
        }
    client.cache.put(_GROUPS, {"tag": tag, "groups": groups})
    return groups


def _cached_versions(client: Client, resource: Resource) -> tuple[str, ...]:
    offered = (client.cache.get(_GROUPS) or {}).get("groups", {}).get(resource.group, {})
    return tuple(version for version, plurals in offered.items() if resource.plural in (plurals or ()))


def _resources(client: Client, api_version: str) -> list[Json]:
    group, _, version = api_version.rpartition("/")
    try:
        path = ["apis", group, version] if group else ["api", version]
        return client.request("GET", path, action=f"look up the API {api_version}").get("resources") or []
    except NotFound:
        return []


def _crd(client: Client, resource: Resource) -> Json | None:
    name = resource.full_name
    try:
        # The schema is by far the most of a CRD.
        if cached := client.cache.get(name):
            present = (client.get(CRDS, None, name, metadata_only=True) or {}).get("metadata", {})
            if all(present.get(key) == cached["metadata"].get(key) for key in ("uid", "resourceVersion")):
                return cached
        crd = client.get(CRDS, None, name)
    except Forbidden:
        crd = None
    client.cache.put(name, crd or {})
    return crd


def _served(resource: Resource, versions: tuple[str, ...], crd: Json | None) -> Served | None:
    if not crd:
        return Served(resource.at(versions[0]), versions=versions) if versions else None
    served = [version for version in crd["spec"]["versions"] if version.get("served")]
    chosen = next((version["name"] for version in served if version.get("storage")), versions[0])
    converts = crd["spec"].get("conversion", {}).get("strategy") == "Webhook"
    others = () if converts else tuple(version["name"] for version in served if version["name"] != chosen)
    return Served(resource.at(chosen), others, crd, tuple(version["name"] for version in served))
