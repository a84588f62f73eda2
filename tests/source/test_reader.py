"""Each reader here stands for one command. They share a cache on disk, which must never change an answer."""

import threading
from contextlib import ExitStack, closing

import pytest

from kubectl_kruise.kinds.registry import KINDS
from kubectl_kruise.kube.connecting import connect
from kubectl_kruise.kube.connection import ConnectionFlags
from kubectl_kruise.kube.discovery import locate
from kubectl_kruise.model.objects import Object
from kubectl_kruise.model.pod import Pod
from kubectl_kruise.model.resources import CRDS, Resource
from kubectl_kruise.source.reader import NotInstalled, Reader
from tests.support.builders import pod
from tests.support.proxy import Pass


@pytest.fixture
def command(proxy, tmp_path):
    with ExitStack() as stack:

        def command(cache=tmp_path / "cache", **options):
            flags = ConnectionFlags(kubeconfig=str(proxy.kubeconfig), cache_dir=str(cache))
            return Reader(stack.enter_context(closing(connect(flags, **options))), KINDS)

        yield command


class Gadgets:
    """A kind of the test's own, in two versions."""

    def __init__(self, cluster):
        self._cluster = cluster
        self.resource = Resource(f"{cluster.namespace}.example.com", "v1", "gadgets", "Gadget")
        self.view = type("Gadget", (Object,), {"resource": self.resource})

    def install(self, stored):
        names = {"plural": "gadgets", "kind": "Gadget"}
        spec = {"group": self.resource.group, "scope": "Namespaced", "names": names, "versions": self._versions(stored)}
        header = {"apiVersion": CRDS.api_version, "kind": CRDS.kind, "metadata": {"name": self.resource.full_name}}
        self._cluster.create({**header, "spec": spec})
        self._cluster.eventually(lambda: (served := locate(self._cluster.client, self.resource)) and served.crd)
        body = {"apiVersion": self.resource.at(stored).api_version, "kind": "Gadget", "metadata": {"name": "one"}}
        self._cluster.client.create(self.resource.at(stored), self._cluster.namespace, body)

    def store_as(self, stored):
        self._cluster.patch(CRDS, self.resource.full_name, {"spec": {"versions": self._versions(stored)}})

    def remove(self):
        self._cluster.delete(CRDS, self.resource.full_name)
        self._cluster.eventually(lambda: locate(self._cluster.client, self.resource) is None)

    def versions_read_by(self, reader):
        return [each.raw["apiVersion"].partition("/")[2] for each in reader.every(self.view, self._cluster.namespace)]

    @staticmethod
    def _versions(stored):
        common = {"served": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
        return [{"name": name, "storage": name == stored, **common} for name in ("v1", "v1alpha1")]


@pytest.fixture
def gadgets(cluster):
    return Gadgets(cluster)


def test_a_stale_cache_changes_no_answer(cluster, command, gadgets):
    assert gadgets.versions_read_by(command()) == []
    gadgets.install("v1alpha1")
    assert gadgets.versions_read_by(command()) == ["v1alpha1"]
    gadgets.store_as("v1")
    assert gadgets.versions_read_by(command()) == ["v1"]
    gadgets.remove()
    assert gadgets.versions_read_by(command()) == []
    with pytest.raises(NotInstalled):
        command().get(gadgets.view, cluster.namespace, "one")


def test_with_a_cache_a_read_waits_for_no_lookup_and_no_schema_is_sent_again(command, gadgets, proxy):
    gadgets.install("v1alpha1")
    gadgets.versions_read_by(command())
    proxy.requests.clear()
    all_three = threading.Barrier(3, timeout=30)
    proxy.rule = lambda request: Pass(before=all_three.wait) if len(proxy.requests) <= 3 else None

    assert gadgets.versions_read_by(command()) == ["v1alpha1"]
    apis, crd, _ = sorted(proxy.requests[:3], key=lambda each: (each.path != "/apis", CRDS.plural not in each.path))
    assert apis.headers["If-None-Match"]
    assert "PartialObjectMetadata" in crd.headers["Accept"]


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data.replace(b"gadgets", b"gidgets")])
def test_a_damaged_cache_is_a_miss(command, gadgets, tmp_path, damage):
    gadgets.install("v1alpha1")
    gadgets.versions_read_by(command())
    files = [each for each in (tmp_path / "cache").rglob("*") if each.is_file()]
    for file in files:
        file.write_bytes(damage(file.read_bytes()))
    assert (len(files), gadgets.versions_read_by(command())) == (2, ["v1alpha1"])


def test_a_cache_that_cannot_be_written_is_no_error(command, gadgets, tmp_path):
    gadgets.install("v1alpha1")
    (tmp_path / "file").touch()
    assert gadgets.versions_read_by(command(tmp_path / "file")) == ["v1alpha1"]


def test_the_flag_names_the_cache_before_the_variable_and_the_home_folder(cluster, tmp_path):
    def used(flag, variable):
        cluster.kruise(f"status {flag}", env={"HOME": str(tmp_path / "home"), "KUBECACHEDIR": variable})
        return sorted(str(each.parent.relative_to(tmp_path)) for each in tmp_path.rglob("kubectl-kruise"))

    assert used(f"--cache-dir {tmp_path}/flag", f"{tmp_path}/variable") == ["flag"]
    assert used("", f"{tmp_path}/variable") == ["flag", "variable"]
    assert used("", "") == ["flag", "home/.kube/cache", "variable"]


def test_only_a_reader_that_remembers_gives_an_old_answer(cluster, command):
    reader = command()
    remembering = reader.remembering()
    assert reader.every(Pod, cluster.namespace) == remembering.every(Pod, cluster.namespace) == []
    cluster.create(pod("new"))
    assert remembering.impatient().every(Pod, cluster.namespace) == []
    (found,) = reader.every(Pod, cluster.namespace, metadata_only=True)
    assert (found.name, sorted(found.raw)) == ("new", ["apiVersion", "kind", "metadata"])
