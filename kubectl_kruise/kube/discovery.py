"""Finds the version in which to read and write a custom resource.

That is the storage version: any other needs the conversion webhook, which is down when we are needed most, or has no
conversion at all and loses the fields that differ.
"""

import threading
import time
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar, cast

from kubectl_kruise.kube.client import Client
from kubectl_kruise.kube.errors import Forbidden, NotFound
from kubectl_kruise.model.resources import CRDS, Json, Resource

_Answer = TypeVar("_Answer")
# A server without aggregated discovery takes the last, and lists only its groups.
_AS_LIST = "application/json;g=apidiscovery.k8s.io;as=APIGroupDiscoveryList"
_AGGREGATED = f"{_AS_LIST};v=v2,{_AS_LIST};v=v2beta1,application/json"
# One command asks once. A controller that first needs a kind hours later asks again.
_FRESH_SECONDS = 30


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
        self._answers: dict[Hashable, tuple[float, Any]] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def locate(self, client: Client, resource: Resource) -> Served | None:
        """None when the cluster does not serve the resource."""
        if resource.is_built_in:
            return Served(resource)
        versions = self.versions(client, resource)
        if not versions:
            return None
        crd = self._once(resource.full_name, lambda: _crd(client, resource)) if len(versions) > 1 else None
        return _from_crd(resource, crd, versions[0]) if crd else Served(resource.at(versions[0]), versions=versions)

    def versions(self, client: Client, resource: Resource) -> tuple[str, ...]:
        """Those in which it is served, the preferred one first."""
        offered = self._once((), lambda: _groups(client)).get(resource.group, {})

        def plurals_in(version: str) -> list[str]:
            if (known := offered[version]) is not None:
                return known
            path = resource.at(version).api_version
            return [each["name"] for each in self._once(path, lambda: _resources(client, path))]

        return tuple(version for version in offered if resource.plural in plurals_in(version))

    def server_version(self, client: Client) -> tuple[int, int]:
        return self._once("/version", client.server_version)

    def _once(self, question: Hashable, ask: Callable[[], _Answer]) -> _Answer:
        with self._locks.setdefault(question, threading.Lock()):
            if question not in self._answers or time.monotonic() - self._answers[question][0] > _FRESH_SECONDS:
                answer = ask()
                self._answers[question] = time.monotonic(), answer
            return cast("_Answer", self._answers[question][1])


def locate(client: Client, resource: Resource) -> Served | None:
    return Discovery().locate(client, resource)


def resource_of_kind(client: Client, api_version: str, kind: str) -> Resource | None:
    """None when the cluster does not serve the kind in that version."""
    group, _, version = api_version.rpartition("/")
    entries = (each for each in _resources(client, api_version) if each.get("kind") == kind and "/" not in each["name"])
    return next((Resource(group, version, each["name"], kind, each["namespaced"]) for each in entries), None)


def _groups(client: Client) -> dict[str, dict[str, list[str] | None]]:
    """The plurals by group and version. None where that version must itself be asked."""
    reply = client.request("GET", "/apis", accept=_AGGREGATED, action="look up the APIs")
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
    return groups


def _resources(client: Client, api_version: str) -> list[Json]:
    group, _, version = api_version.rpartition("/")
    try:
        path = ["apis", group, version] if group else ["api", version]
        return client.request("GET", path, action=f"look up the API {api_version}").get("resources") or []
    except NotFound:
        return []


def _crd(client: Client, resource: Resource) -> Json | None:
    try:
        return client.get(CRDS, None, resource.full_name)
    except Forbidden:
        return None


def _from_crd(resource: Resource, crd: Json, preferred: str) -> Served:
    served = [version for version in crd["spec"]["versions"] if version.get("served")]
    chosen = next((version["name"] for version in served if version.get("storage")), preferred)
    converts = crd["spec"].get("conversion", {}).get("strategy") == "Webhook"
    others = () if converts else tuple(version["name"] for version in served if version["name"] != chosen)
    return Served(resource.at(chosen), others, crd, tuple(version["name"] for version in served))
