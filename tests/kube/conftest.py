import pytest

from kubectl_kruise.model.resources import Resource


@pytest.fixture
def client(proxied_client):
    return proxied_client


class ConfigMaps:
    """The plainest objects, made and read behind the proxy's back."""

    resource = Resource("", "v1", "configmaps", "ConfigMap")

    def __init__(self, cluster):
        self._cluster = cluster
        self.where = self.resource, cluster.namespace

    def add(self, name, **labels):
        return self._cluster.client.create(*self.where, {"metadata": {"name": name, "labels": labels}})

    def remove(self, name):
        self._cluster.client.delete(*self.where, name, uid=self.get(name)["metadata"]["uid"])

    def get(self, name):
        return self._cluster.client.get(*self.where, name)


@pytest.fixture
def maps(cluster):
    return ConfigMaps(cluster)
