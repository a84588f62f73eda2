import pytest

from kubectl_kruise.kube.connection import Endpoint
from kubectl_kruise.kube.credentials import Credential
from kubectl_kruise.kube.pool import open_pool


@pytest.mark.parametrize(
    ("host", "no_proxy", "is_proxied"),
    [
        ("api.corp.invalid", "", True),
        ("api.corp.invalid", "other.invalid", True),
        ("api.corp.invalid", "other.invalid, .corp.invalid", False),
        ("api.corp.invalid", "*.corp.invalid", False),
        ("api.corp.invalid", "*", False),
        ("192.0.2.7", "192.0.2.0/24", False),
        ("localhost", "", False),
    ],
)
def test_no_proxy_decides_the_route_before_any_connection_is_made(monkeypatch, host, no_proxy, is_proxied):
    monkeypatch.setenv("https_proxy", "http://proxy.invalid:3128")
    monkeypatch.setenv("no_proxy", no_proxy)
    pool = open_pool(Endpoint(f"https://{host}:6443"), Credential(), 1)
    assert (pool.proxy is not None) == is_proxied
