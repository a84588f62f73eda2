"""Each way of signing in and of getting to the server, against a real one."""

import base64
import json
import select
import socket
import socketserver
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from kubectl_kruise.kube import errors
from kubectl_kruise.kube.background import start
from kubectl_kruise.kube.connecting import connect
from kubectl_kruise.kube.connection import ConnectionFlags
from kubectl_kruise.kube.credentials import Credentials
from kubectl_kruise.kube.kubeconfig import resolve

V1 = "client.authentication.k8s.io/v1"
SECRET = "s3cr3t-value"


def who(client):
    path = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
    return client.request("POST", path, body={"metadata": {}})["status"]["userInfo"]


@pytest.fixture
def sign_in(cluster):
    """Changes the test's kubeconfig, and connects."""
    original = cluster.kubeconfig.read_text()

    def sign_in(user=None, settings=(), **flags):
        config = json.loads(original)
        config["users"][0]["user"] = user or config["users"][0]["user"]
        config["clusters"][0]["cluster"].update(settings)
        cluster.kubeconfig.write_text(json.dumps(config))
        return connect(ConnectionFlags(**flags))

    return sign_in


class Plugin:
    """An exec plugin that gives these answers in turn, and keeps what it was asked."""

    def __init__(self, directory, *statuses, ending=""):
        self._log = directory / "asked"
        self._log.touch()
        answers = [json.dumps({"apiVersion": V1, "kind": "ExecCredential", "status": each}) for each in statuses]
        script = f"""
import os, sys
with open(os.environ["LOG"], "r+") as log:
    turn = len(log.readlines())
    log.write(os.environ["KUBERNETES_EXEC_INFO"] + "\\n")
print({answers!r}[min(turn, {len(answers) - 1})])
{ending}
"""
        (directory / "plugin.py").write_text(script)
        self.entry = {
            "apiVersion": V1,
            "command": sys.executable,
            "args": [str(directory / "plugin.py")],
            "env": [{"name": "LOG", "value": str(self._log)}],
            "interactiveMode": "Never",
        }

    @property
    def asked(self):
        return [json.loads(line) for line in self._log.read_text().splitlines()]


def certificate_status(sandbox, name):
    certificate, key = (base64.b64decode(data).decode() for data in sandbox.certificate_user(name).values())
    return {"clientCertificateData": certificate, "clientKeyData": key}


def test_a_certificate_signs_in_from_the_kubeconfig_or_from_files(sign_in, sandbox, tmp_path):
    assert who(sign_in(sandbox.certificate_user("ann")))["username"] == "ann"
    for name, pem in certificate_status(sandbox, "bob").items():
        (tmp_path / name).write_text(pem)
    files = {
        "client_certificate": str(tmp_path / "clientCertificateData"),
        "client_key": str(tmp_path / "clientKeyData"),
    }
    assert who(sign_in(sandbox.certificate_user("ann"), **files))["username"] == "bob"


def test_a_key_of_another_certificate_is_named(sign_in, sandbox):
    user = {**sandbox.certificate_user("ann"), "client-key-data": sandbox.certificate_user("bob")["client-key-data"]}
    with pytest.raises(errors.KubeError, match="not a matching"):
        who(sign_in(user))


def test_a_wrong_token_is_named_and_not_shown(sign_in):
    with pytest.raises(errors.Unauthorized, match="rejected the credentials; log in again") as caught:
        who(sign_in(token=SECRET))
    assert SECRET not in str(caught.value)


def test_a_rotated_token_file_is_read_at_the_first_401(sign_in, sandbox, tmp_path):
    (tmp_path / "token").write_text("stale\n")
    client = sign_in({"tokenFile": str(tmp_path / "token")})
    with pytest.raises(errors.Unauthorized):
        who(client)
    (tmp_path / "token").write_text(f"{sandbox.token}\n")
    assert who(client)["username"] == "admin"


def test_impersonation_reaches_the_server(sign_in, sandbox):
    user = {"token": sandbox.token, "as": "ann", "as-user-extra": {"example.com/scope": ["a", "b"]}}
    seen = who(sign_in(user, as_user="zoë", as_groups=("a,b", "c"), as_uid="7"))
    assert (seen["username"], seen["uid"], seen["groups"]) == ("zoë", "7", ["a,b", "c", "system:authenticated"])
    assert seen["extra"] == {"example.com/scope": ["a", "b"]}


def test_the_server_must_prove_who_it_is(sign_in):
    with pytest.raises(errors.Unreachable, match="certificate is not trusted"):
        who(sign_in(settings={"certificate-authority-data": ""}))
    with pytest.raises(errors.Unreachable, match="certificate is not trusted"):
        who(sign_in(tls_server_name="other.invalid"))
    with pytest.raises(errors.KubeError, match="not in PEM form"):
        who(sign_in(settings={"certificate-authority-data": "Y2E="}))
    assert who(sign_in(tls_server_name="other.invalid", insecure_skip_tls_verify=True))["username"] == "admin"


def test_a_plugin_runs_once_for_all_threads_and_once_more_after_a_401(sign_in, sandbox, tmp_path):
    plugin = Plugin(tmp_path, {"token": "revoked"}, {"token": sandbox.token})
    client = sign_in({"exec": {**plugin.entry, "provideClusterInfo": True}})
    with ThreadPoolExecutor(8) as threads:
        assert {user["username"] for user in threads.map(who, [client] * 16)} == {"admin"}
    first, _ = plugin.asked
    assert (first["spec"]["interactive"], first["spec"]["cluster"]["server"]) == (False, sandbox.server)


def test_a_plugin_can_replace_the_certificate(sign_in, sandbox, tmp_path):
    plugin = Plugin(tmp_path, {"token": "revoked"}, certificate_status(sandbox, "ann"))
    assert who(sign_in({"exec": plugin.entry}))["username"] == "ann"


def test_a_plugin_runs_again_when_its_credential_expires(sign_in, tmp_path):
    plugin = Plugin(tmp_path, {"token": "1", "expirationTimestamp": "2020-01-01T00:00:00Z"}, {"token": "2"})
    sign_in({"exec": plugin.entry})
    connection, now = resolve(ConnectionFlags()), 0
    credentials = Credentials(connection.identity, connection.endpoint, clock=lambda: now)
    assert [credentials.current().authorization for _ in range(2)] == ["Bearer 1"] * 2
    now = 60
    assert credentials.current().authorization == "Bearer 2"


def test_a_failed_login_is_not_repeated_for_each_waiting_request(sign_in, tmp_path):
    plugin = Plugin(tmp_path, {}, {"token": "2"})
    sign_in({"exec": plugin.entry})
    connection, now = resolve(ConnectionFlags()), 0
    credentials = Credentials(connection.identity, connection.endpoint, clock=lambda: now)
    for _ in range(2):
        with pytest.raises(errors.KubeError, match="neither a token"):
            credentials.current()
    now = 5
    assert credentials.current().authorization == "Bearer 2"


def test_a_token_flag_spares_the_plugin(sign_in, sandbox, tmp_path):
    plugin = Plugin(tmp_path, {"token": "unused"})
    assert who(sign_in({"exec": plugin.entry}, token=sandbox.token))["username"] == "admin"
    assert plugin.asked == []


@pytest.mark.parametrize(
    ("status", "ending", "changes", "message"),
    [
        ({"token": SECRET}, "sys.exit(3)", {}, "failed with exit status 3"),
        ({"token": SECRET}, "print('and more')", {}, "did not print an ExecCredential"),
        ({"token": [SECRET]}, "", {}, "neither a token nor a certificate"),
        ({"clientCertificateData": SECRET}, "", {}, "only one of"),
        ({"token": SECRET}, "", {"apiVersion": f"{V1}beta1"}, "did not answer in"),
        ({}, "", {"command": "./absent", "installHint": "Get it\nhere"}, "cannot run .*absent.*; Get it here"),
        ({}, "", {"interactiveMode": ""}, "interactiveMode must be"),
        ({}, "", {"env": [{"name": "A=B", "value": SECRET}]}, "cannot be passed"),
    ],
)
def test_a_failing_plugin_stops_the_request(sign_in, tmp_path, status, ending, changes, message):
    with pytest.raises(errors.KubeError, match=message) as caught:
        who(sign_in({"exec": {**Plugin(tmp_path, status, ending=ending).entry, **changes}}))
    assert SECRET not in str(caught.value)


class Tunnel(socketserver.StreamRequestHandler):
    """A CONNECT proxy that leads to the sandbox whatever host is asked for."""

    def handle(self):
        self.server.asked.append(b"".join(iter(self.rfile.readline, b"\r\n")).decode())
        self.server.is_open.wait()
        with socket.create_connection(self.server.target) as upstream, suppress(OSError):
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            while True:
                source = select.select([self.connection, upstream], [], [])[0][0]
                data = source.recv(65536)
                if not data or (source is upstream and self.server.drops_replies):
                    return
                self.server.bytes_down += len(data) if source is upstream else 0
                (self.connection if source is upstream else upstream).sendall(data)


@pytest.fixture
def tunnel(sandbox):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as server:
        server.daemon_threads, server.asked, server.drops_replies, server.bytes_down = True, [], False, 0
        server.is_open = threading.Event()
        server.is_open.set()
        server.target = "127.0.0.1", urlsplit(sandbox.server).port
        server.address = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


BEYOND_THE_TUNNEL = {"server": "https://api.cluster.invalid:6443", "tls-server-name": "localhost"}


def test_proxy_url_is_used_with_its_login_whatever_no_proxy_says(sign_in, tunnel, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "*")
    assert who(sign_in(settings={"proxy-url": f"http://me:p%40ss@{tunnel.address}"}))["username"] == "admin"
    assert f"Basic {base64.b64encode(b'me:p@ss').decode()}" in tunnel.asked[0]
    assert "Bearer" not in tunnel.asked[0]


def test_https_proxy_is_used_except_for_loopback(sign_in, tunnel, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", tunnel.address)
    who(sign_in())
    assert tunnel.asked == []
    who(sign_in(settings=BEYOND_THE_TUNNEL))
    assert tunnel.asked[0].startswith("CONNECT api.cluster.invalid:6443 ")


def test_a_reply_lost_behind_a_proxy_is_an_unknown_outcome(sign_in, tunnel, maps):
    client = sign_in(settings={"proxy-url": f"http://{tunnel.address}"})
    who(client)
    tunnel.drops_replies = True
    with pytest.raises(errors.UnknownOutcome):
        client.create(*maps.where, {"metadata": {"name": "a"}})
    assert len(tunnel.asked) == 1


def test_connections_to_a_far_server_are_opened_beside_the_first_and_then_used(cluster, sign_in, tunnel, maps):
    sign_in(settings={"proxy-url": f"http://{tunnel.address}"})
    client = connect(ConnectionFlags(), pool_size=4, opens_ahead=4)
    tunnel.is_open.clear()
    first = start(who, client)
    cluster.eventually(lambda: len(tunnel.asked) >= 4)
    tunnel.is_open.set()
    first.result()
    # Each has then been sent its TLS session ticket, which must not pass for the end of the connection.
    idle = client._transport._pool.pool
    cluster.eventually(
        lambda: idle.full() and len(select.select([each.sock for each in idle.queue], [], [], 0)[0]) >= 3
    )
    opened = len(tunnel.asked)

    watches = [client.open_watch(*maps.where, {}, timeout=60, on_socket=lambda _: None) for _ in range(4)]
    assert ([each.status for each in watches], len(tunnel.asked)) == ([200] * 4, opened)
    for watch in watches:
        watch.close()


@pytest.mark.parametrize("disabled", [False, True])
def test_a_list_through_a_tunnel_on_loopback_is_compressed_unless_that_is_disabled(
    cluster, sign_in, tunnel, maps, disabled
):
    data = {"text": "x" * 500_000}
    cluster.client.create(*maps.where, {"metadata": {"name": "a"}, "data": data})
    settings = {"proxy-url": f"http://{tunnel.address}"}
    assert sign_in(settings=settings, disable_compression=disabled).list(*maps.where).items[0]["data"] == data
    assert (tunnel.bytes_down > 500_000) == disabled
