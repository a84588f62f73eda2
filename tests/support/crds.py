"""Swapping the CRDs on the shared sandbox."""

from functools import cache

import yaml

from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kube.crds import definitions, wait_until_established
from kubectl_kruise.model.resources import CRDS, Resource
from tests.support.waiting import eventually


class InstalledCrds:
    """Changes only what differs from the last test's needs, and repairs what that test removed or replaced."""

    def __init__(self, client):
        self._client = client
        self._definitions = _by_name(definitions(KINDS))
        self._versions = self._live_versions()

    def use(self, folders):
        """Install the CRDs in `folders`, and ours for the kinds that those lack."""
        wanted = _by_name([*definitions(KINDS), *(crd for folder in folders for crd in _read(folder))])
        live = self._live_versions()
        intact = {
            name
            for name in live.keys() & wanted.keys()
            if live[name] == self._versions.get(name) and wanted[name] == self._definitions.get(name)
        }
        self.remove(*live.keys() - intact)
        for name in wanted.keys() - intact:
            self._client.create(CRDS, None, wanted[name])
        for name in wanted.keys() - intact:
            wait_until_established(self._client, name)
        self._definitions = wanted
        self._versions = live if intact == live.keys() == wanted.keys() else self._live_versions()

    def remove(self, *names):
        for name in names:
            if crd := self._client.get(CRDS, None, name):
                self._client.delete(CRDS, None, name, uid=crd["metadata"]["uid"])
        eventually(lambda: not any(self._client.get(CRDS, None, name) for name in names))

    def resources(self):
        """Each custom resource, in its storage version."""
        return [stored_resource(crd) for crd in self._definitions.values()]

    def _live_versions(self):
        listed = (crd["metadata"] for crd in self._client.list(CRDS, None).items)
        return {meta["name"]: (meta["uid"], meta["generation"], meta.get("deletionTimestamp")) for meta in listed}


def stored_resource(crd):
    spec = crd["spec"]
    version = next(version["name"] for version in spec["versions"] if version["storage"])
    names = spec["names"]
    return Resource(spec["group"], version, names["plural"], names["kind"], spec["scope"] == "Namespaced")


@cache
def _read(folder):
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    found = [yaml.load(path.read_text(), loader) for path in sorted(folder.glob("*.yaml"))]
    assert found, f"no CRDs in {folder}"
    return found


def _by_name(crds):
    return {crd["metadata"]["name"]: crd for crd in crds}
