import pytest

from kubectl_kruise.kube.discovery import Discovery, Served, locate
from kubectl_kruise.model.resources import BATCH_RELEASES, CLONESETS, CRDS, LEASES, Resource
from tests.support.proxy import Answer

WIDGETS = Resource("test.example.com", "v1", "widgets", "Widget")


def install(cluster, **stored):
    schema = {"openAPIV3Schema": {"type": "object"}}
    spec = {
        "group": WIDGETS.group,
        "scope": "Namespaced",
        "names": {"plural": WIDGETS.plural, "kind": WIDGETS.kind},
        "versions": [{"name": name, "served": True, "storage": it, "schema": schema} for name, it in stored.items()],
    }
    header = {"apiVersion": CRDS.api_version, "kind": CRDS.kind, "metadata": {"name": WIDGETS.full_name}}
    cluster.create({**header, "spec": spec})
    cluster.eventually(lambda: (served := locate(cluster.client, WIDGETS)) and served.crd)


def test_a_built_in_resource_needs_no_request(client, proxy):
    assert (locate(client, LEASES), proxy.requests) == (Served(LEASES, (), None), [])


def test_an_absent_group_or_kind_is_none(client):
    assert locate(client, WIDGETS._replace(group="absent.example.com")) is None
    assert locate(client, CLONESETS._replace(plural="absent")) is None


def test_one_request_tells_of_every_kind_present_or_absent(client, proxy):
    discovery = Discovery()
    found = [discovery.locate(client, each) for each in (CLONESETS, BATCH_RELEASES, CLONESETS._replace(plural="no"))]
    assert ([bool(each) for each in found], [each.path for each in proxy.requests]) == ([True, True, False], ["/apis"])


def test_a_server_without_aggregated_discovery_is_asked_for_each_version(client, monkeypatch):
    monkeypatch.setattr("kubectl_kruise.kube.discovery._AGGREGATED", "application/json")
    assert locate(client, CLONESETS.at("v9")) == Served(CLONESETS, versions=("v1alpha1",))


def test_a_single_version_is_found_without_reading_the_crd(client, proxy):
    assert locate(client, CLONESETS.at("v9")) == Served(CLONESETS, versions=("v1alpha1",))
    assert not [request for request in proxy.requests if CRDS.plural in request.path]


def test_the_storage_version_wins_and_the_preferred_one_is_the_fallback(cluster, client, proxy):
    install(cluster, v1=False, v1alpha1=True)
    assert locate(client, WIDGETS)[:2] == (WIDGETS.at("v1alpha1"), ("v1",))
    proxy.rule = lambda request: Answer(403) if CRDS.plural in request.path else None
    assert locate(client, WIDGETS.at("v9")) == Served(WIDGETS, versions=("v1", "v1alpha1"))


@pytest.mark.crds("kruise-next")
def test_the_official_cloneset_after_1_9_is_stored_as_v1beta1(client):
    assert locate(client, CLONESETS)[:2] == (CLONESETS.at("v1beta1"), ("v1alpha1",))
