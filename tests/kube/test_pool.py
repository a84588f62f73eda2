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
        ("api.corp.invalid", "API.Corp.invalid", False),
        ("api.corp.invalid", "corp.invalid", False),
        ("api.corp.invalid", "orp.invalid", True),
        ("corp.invalid", ".corp.invalid", True),
        ("corp.invalid", "*.corp.invalid", True),
        ("api.corp.invalid", "other.invalid,*", False),
        ("api.corp.invalid", "api.corp.invalid:443", False),
        ("api.corp.invalid", ".corp.invalid:443", False),
        ("api.corp.invalid", "api.corp.invalid:6443", True),
        ("api.corp.invalid:6443", "api.corp.invalid:6443", False),
        ("api.corp.invalid:6443", "api.corp.invalid:443", True),
        ("api.corp.invalid:6443", "api.corp.invalid", False),
        ("api.corp.invalid", ",:443,/,[,192.0.2.0/24", True),
        ("192.0.2.7", "192.0.2.7:443", False),
        ("192.0.2.7", "192.0.2.7:80", True),
        ("192.0.2.7", "2.7", True),
        ("192.0.2.7", "192.0.2.1/24", False),
        ("192.0.2.7", "2001:db8::/32", True),
        ("[2001:db8::7]", "2001:db8:0::7", False),
        ("[2001:db8::7]", "[2001:db8::7]:443", False),
        ("[2001:db8::7]:6443", "[2001:db8::7]:443", True),
        ("[2001:db8::7]", "2001:db8::/32", False),
    ],
)
def test_no_proxy_decides_the_route_before_any_connection_is_made(monkeypatch, host, no_proxy, is_proxied):
    monkeypatch.setenv("https_proxy", "http://proxy.invalid:3128")
    monkeypatch.setenv("no_proxy", no_proxy)
    pool = open_pool(Endpoint(f"https://{host}"), Credential(), 1)
    assert (pool.proxy is not None) == is_proxied
