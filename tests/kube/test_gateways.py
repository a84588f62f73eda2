"""What stands between us and the API server: proxies, gateways and token issuers. All are servers on loopback."""

import base64
import json
import select
import socket
import socketserver
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs

import pytest
import trustme
import yaml

from kubectl_kruise.kube import kubeconfig_files, oidc
from kubectl_kruise.kube.connecting import connect
from kubectl_kruise.kube.connection import ConnectionFlags
from kubectl_kruise.kube.errors import KubeError, Unreachable

AUTHORITY, STRANGER = trustme.CA(), trustme.CA()
AUTHORITY_DATA = base64.b64encode(AUTHORITY.cert_pem.bytes()).decode()


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, handler, authority, **fields):
        super().__init__(("127.0.0.1", 0), handler)
        self.address, self.asked = f"127.0.0.1:{self.server_address[1]}", []
        vars(self).update(fields)
        if authority:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            authority.issue_cert("127.0.0.1").configure_cert(context)
            self.socket = context.wrap_socket(self.socket, server_side=True)


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def serve(handler, authority=None, **fields):
            server = stack.enter_context(Server(handler, authority, **fields))
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield serve


class Undated(BaseHTTPRequestHandler):
    """Tells the caller its own Authorization header, and sends no Date."""

    def do_GET(self):
        self.server.asked.append(self.path)
        self.reply(200, {"authorization": self.headers["Authorization"]})

    def reply(self, status, body):
        content = json.dumps(body).encode()
        self.send_response_only(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


@pytest.fixture
def api(serve):
    return serve(Undated, AUTHORITY)


@pytest.fixture
def configure(api, own_kubeconfig):
    def configure(user=None, **cluster):
        cluster = {"server": f"https://{api.address}", "certificate-authority-data": AUTHORITY_DATA, **cluster}
        config = {
            "current-context": "c",
            "preferences": {"colors": True},
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "ann"}}],
            "clusters": [{"name": "c", "cluster": cluster}],
            "users": [{"name": "bob", "user": {"token": "0123"}}, {"name": "ann", "user": user or {"token": "t"}}],
        }
        own_kubeconfig.write_text(yaml.safe_dump(config))
        return config

    return configure


def sent_token(client=None):
    return (client or connect(ConnectionFlags())).request("GET", "/version")["authorization"].removeprefix("Bearer ")


def test_without_a_date_header_our_clock_stands_in_with_one_warning(api, configure):
    configure()
    warnings, before = [], time.time()
    client = connect(ConnectionFlags(), on_warning=warnings.append)
    assert before <= client.now() <= client.now() <= time.time()
    assert (len(api.asked), client.has_server_time) == (1, False)
    sent_token(client)
    assert ["no Date header" in each for each in warnings] == [True]


class Relay(socketserver.BaseRequestHandler):
    """Leads to the test's API server, whatever is asked for."""

    def relay(self, greeting):
        with socket.create_connection(self.server.api.server_address) as upstream, suppress(OSError):
            self.request.sendall(greeting)
            while data := (source := select.select([self.request, upstream], [], [])[0][0]).recv(65536):
                (self.request if source is upstream else upstream).sendall(data)


class Tunnel(Relay):
    def handle(self):
        self.server.asked.append(b"".join(iter(self.request.makefile("rb").readline, b"\r\n")))
        self.relay(b"HTTP/1.1 200 OK\r\n\r\n")


class Socks(Relay):
    def handle(self):
        read = self.request.makefile("rb").read

        def counted():
            return read(read(1)[0])

        read(1), counted()
        self.request.sendall(b"\5\2" if self.server.login else b"\5\0")
        if self.server.login:
            is_known = (read(1), counted(), counted())[1:] == self.server.login
            self.request.sendall(b"\1\0" if is_known else b"\1\1")
            if not is_known:
                return
        self.server.asked.append(counted() if read(4)[3] == 3 else read(4))
        read(2)
        self.relay(b"\5\0\0\1" + bytes(6))


BEYOND_THE_PROXY = {"server": "https://api.cluster.invalid", "tls-server-name": "127.0.0.1"}


def test_an_https_proxy_is_trusted_by_the_kubeconfigs_authority(serve, api, configure):
    proxy = serve(Tunnel, AUTHORITY, api=api)
    configure(**BEYOND_THE_PROXY, **{"proxy-url": f"https://{proxy.address}"})
    assert (sent_token(), len(proxy.asked)) == ("t", 1)


def test_another_https_proxy_needs_the_systems_trust_or_no_verification(serve, api, configure, monkeypatch):
    configure(**{"proxy-url": f"https://{serve(Tunnel, STRANGER, api=api).address}"})
    with pytest.raises(Unreachable, match=r"the proxy's certificate is not trusted.*check the proxy"):
        sent_token()
    assert sent_token(connect(ConnectionFlags(insecure_skip_tls_verify=True))) == "t"
    with STRANGER.cert_pem.tempfile() as path:
        monkeypatch.setenv("SSL_CERT_FILE", path)
        assert sent_token() == "t"


def test_an_https_proxy_before_a_plain_http_server_is_trusted_too(serve, configure):
    proxy = serve(Undated, AUTHORITY)
    configure(server="http://api.cluster.invalid", **{"proxy-url": f"https://{proxy.address}"})
    connect(ConnectionFlags()).request("GET", "/version")
    assert proxy.asked == ["http://api.cluster.invalid/version"]


@pytest.mark.parametrize(("typed", "login"), [("", None), ("me:p%40s%3As@", (b"me", b"p@s:s"))])
def test_a_socks_proxy_resolves_the_servers_name(serve, api, configure, typed, login):
    proxy = serve(Socks, api=api, login=login)
    configure(**BEYOND_THE_PROXY, **{"proxy-url": f"socks5://{typed}{proxy.address}"})
    assert (sent_token(), proxy.asked) == ("t", [b"api.cluster.invalid"])


def test_a_socks_proxy_that_refuses_the_login_is_named(serve, api, configure):
    proxy = serve(Socks, api=api, login=(b"me", b"right"))
    configure(**{"proxy-url": f"socks5://me:wrong@{proxy.address}"})
    with pytest.raises(Unreachable, match=r"the proxy refused .*authentication failed.*check the proxy") as caught:
        sent_token(connect(ConnectionFlags()).with_timeout(5))
    assert "wrong" not in str(caught.value)


def jwt(seconds):
    pvcs = json.dumps({"exp": int(time.time()) + seconds}).encode()
    return f"e30.{base64.urlsafe_b64encode(pvcs).decode().rstrip('=')}.c2ln"


class Issuer(Undated):
    """Takes each refresh token once."""

    def do_GET(self):
        self.server.is_awake.wait()
        found = self.path == "/.well-known/openid-configuration"
        self.reply(200 if found else 404, {"token_endpoint": f"https://{self.server.address}/token"})

    def do_POST(self):
        [given] = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["refresh_token"]
        self.server.asked.append(given)
        if given != f"secret-{len(self.server.asked)}":
            return self.reply(400, {"error": "invalid_grant", "error_description": given})
        rotated = {"refresh_token": f"secret-{len(self.server.asked) + 1}"} if self.server.rotates else {}
        return self.reply(200, {"access_token": "a", "token_type": "Bearer", "id_token": self.server.token, **rotated})


@pytest.fixture
def issuer(serve):
    server = serve(Issuer, AUTHORITY, token=jwt(3600), rotates=True, is_awake=threading.Event())
    server.is_awake.set()
    return server


@pytest.fixture
def sign_in(issuer, configure):
    def sign_in(changes=()):
        settings = {
            "idp-issuer-url": f"https://{issuer.address}/",
            "idp-certificate-authority-data": AUTHORITY_DATA,
            "client-id": "kubectl",
            "id-token": jwt(-60),
            "refresh-token": "secret-1",
        } | dict(changes)
        return configure({"auth-provider": {"name": "oidc", "config": settings}}), settings

    return sign_in


@pytest.mark.parametrize(("changes", "rotates"), [({}, True), ({"id-token": ""}, True), ({}, False)])
def test_an_expired_token_is_refreshed_once_and_saved(issuer, sign_in, own_kubeconfig, changes, rotates):
    (config, settings), issuer.rotates = sign_in(changes), rotates
    real = own_kubeconfig.rename(own_kubeconfig.with_name("real"))
    real.chmod(0o640)
    own_kubeconfig.symlink_to(real)
    clients = [connect(ConnectionFlags()) for _ in range(3)]

    with ThreadPoolExecutor(3) as threads:
        assert set(threads.map(sent_token, clients)) == {issuer.token}

    settings.update({"id-token": issuer.token, "refresh-token": "secret-2" if rotates else "secret-1"})
    assert (issuer.asked, yaml.safe_load(real.read_text())) == (["secret-1"], config)
    assert (own_kubeconfig.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
    assert sorted(path.name for path in real.parent.iterdir()) == ["config", "real"]


def test_a_token_that_is_still_good_is_used_as_it_is(issuer, sign_in):
    _, settings = sign_in({"id-token": jwt(100)})
    assert (sent_token(), issuer.asked) == (settings["id-token"], [])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"refresh-token": "secret-0"}, "gave no new id-token; log in again"),
        ({"refresh-token": ""}, "there is no refresh-token"),
        ({"idp-certificate-authority-data": ""}, "certificate is not trusted"),
        ({"idp-issuer-url": "http://issuer.invalid"}, "must be an https URL"),
    ],
)
def test_a_refresh_that_fails_changes_nothing_and_shows_no_token(api, sign_in, own_kubeconfig, changes, message):
    sign_in(changes)
    before = own_kubeconfig.read_bytes()
    with pytest.raises(KubeError, match=message) as caught:
        sent_token()
    assert "secret" not in str(caught.value)
    assert (api.asked, own_kubeconfig.read_bytes(), len([*own_kubeconfig.parent.iterdir()])) == ([], before, 1)


def test_a_silent_issuer_is_given_up_on(issuer, sign_in, monkeypatch):
    sign_in()
    issuer.is_awake.clear()
    monkeypatch.setattr(oidc, "_TIMEOUT", 0.05)
    with pytest.raises(KubeError, match="no answer in"):
        sent_token()


def test_no_refresh_token_is_spent_while_its_successor_could_not_be_saved(issuer, sign_in, own_kubeconfig, monkeypatch):
    sign_in()
    lock = own_kubeconfig.with_name("config.lock")
    lock.touch()
    monkeypatch.setattr(kubeconfig_files, "_LOCK_PATIENCE", 0)
    with pytest.raises(KubeError, match=r"is locked.*remove .*config.lock"):
        sent_token()
    assert (issuer.asked, lock.exists()) == ([], True)
