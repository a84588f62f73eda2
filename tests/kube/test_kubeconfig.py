import base64
import copy
import json
import os
import random
import subprocess

import pytest
import yaml

from kubectl_kruise.kube.connecting import connect
from kubectl_kruise.kube.connection import ConnectionFlags, Impersonation
from kubectl_kruise.kube.credentials import Credentials
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.kube.kubeconfig import resolve

SECRET = "s3cr3t-value"
SERVER = "https://one.invalid"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def config(name="one", *, cluster=(), user=(), context=(), current=None):
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name if current is None else current,
        "clusters": [{"name": name, "cluster": {"server": f"https://{name}.invalid", **dict(cluster)}}],
        "users": [{"name": name, "user": dict(user)}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name, **dict(context)}}],
    }


@pytest.fixture
def use(tmp_path, monkeypatch):
    """Lists these documents in KUBECONFIG, each in a folder of its own, and resolves them."""

    def use(*documents, **flags):
        paths = [tmp_path / str(index) / "config" for index in range(len(documents))]
        for path, document in zip(paths, documents, strict=True):
            path.parent.mkdir(exist_ok=True)
            if document is not None:
                path.write_bytes(document if isinstance(document, bytes) else yaml.safe_dump(document).encode())
        monkeypatch.setenv("KUBECONFIG", os.pathsep.join(["", *map(str, paths)]))
        return resolve(ConnectionFlags(**flags), service_account=tmp_path / "account")

    return use


@pytest.fixture
def in_a_pod(tmp_path, monkeypatch):
    (tmp_path / "account").mkdir()
    for name, content in {"token": "pod-token\n", "ca.crt": "pod-ca", "namespace": "pod-space"}.items():
        (tmp_path / "account" / name).write_text(content)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "::1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", "443")
    monkeypatch.delenv("POD_NAMESPACE", raising=False)


def authorization(connection):
    return Credentials(connection.identity, connection.endpoint).current().authorization


MERGES = {
    "first current-context wins": ([config("one"), config("two")], (SERVER, "", "default")),
    "empty current-context yields": ([config("two", current=""), config("one")], (SERVER, "", "default")),
    "empty and missing files are skipped": ([b"", None, b"# note\n", config()], (SERVER, "", "default")),
    "first entry is taken whole": (
        [config(), config(cluster={"server": "https://x.invalid"}, user={"token": "t"}, context={"namespace": "x"})],
        (SERVER, "", "default"),
    ),
    "a context spans files": (
        [config(context={"user": "two", "namespace": "shop"}), config("two", user={"token": "t"})],
        (SERVER, "t", "shop"),
    ),
    "null lists": ([b"clusters: null\nusers:\ncontexts: []\n", config()], (SERVER, "", "default")),
}


@pytest.mark.parametrize(("documents", "expected"), MERGES.values(), ids=MERGES)
def test_files_are_merged(use, documents, expected):
    connection = use(*documents)
    assert (connection.endpoint.server, connection.identity.token, connection.namespace) == expected


@pytest.mark.parametrize(("documents", "expected"), MERGES.values(), ids=MERGES)
def test_kubectl_merges_them_the_same_way(use, sandbox, documents, expected):
    use(*documents)
    command = [sandbox.bin / "kubectl", "config", "view", "--minify", "--raw", "-o", "json"]
    view = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    cluster, user, context = (view[f"{kind}s"][0][kind] for kind in ("cluster", "user", "context"))
    assert (cluster["server"], user.get("token", ""), context.get("namespace", "default")) == expected


def test_the_flag_names_one_file_and_the_variable_is_then_ignored(use, tmp_path):
    assert use(config(), config("two"), kubeconfig=str(tmp_path / "1/config")).endpoint.server == "https://two.invalid"


def test_the_home_file_is_read_when_the_variable_is_empty(tmp_path, monkeypatch):
    (tmp_path / ".kube").mkdir()
    (tmp_path / ".kube/config").write_text(json.dumps(config()))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("KUBECONFIG", "")
    assert connect(ConnectionFlags()).server == SERVER


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read(use, encoding):
    assert use(yaml.safe_dump(config()).replace("\n", "\r\n").encode(encoding)).endpoint.server == SERVER


def test_paths_are_relative_to_their_own_file_and_those_in_flags_to_the_working_directory(use, tmp_path, monkeypatch):
    for path in ("0/ca", "1/pem", "pem"):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(path)
    monkeypatch.chdir(tmp_path)
    connection = use(
        config(cluster={"certificate-authority": "ca"}, context={"user": "two"}),
        config("two", user={"client-certificate": "pem", "client-key-data": encoded("inline")}),
        client_key="pem",
    )
    identity = connection.identity
    assert (connection.endpoint.authority, identity.certificate, identity.key) == (b"0/ca", b"1/pem", b"pem")


def test_flags_replace_the_context_or_either_half_of_it(use):
    files = config(user={"token": "1"}), config("two", user={"token": "2"}, context={"namespace": "shop"})

    def chosen(**flags):
        connection = use(*files, **flags)
        return connection.endpoint.server, connection.identity.token, connection.namespace

    assert chosen(context="two") == ("https://two.invalid", "2", "shop")
    assert chosen(cluster="two") == ("https://two.invalid", "1", "default")
    assert chosen(user="two", namespace="x") == (SERVER, "2", "x")
    assert chosen(server="https://me:pw@three.invalid/k8s/", token="3") == ("https://three.invalid/k8s", "3", "default")


def test_flags_about_the_server_discard_what_the_file_says_about_trusting_it(use):
    file = config(cluster={"certificate-authority-data": encoded("ca"), "tls-server-name": "inner"})
    assert use(file, insecure_skip_tls_verify=True).endpoint.authority == b""
    assert use(file).endpoint.tls_server_name == "inner"
    assert use(file, server="https://two.invalid").endpoint.tls_server_name == ""


def test_credentials_are_not_sent_over_plain_http(use):
    assert authorization(use(config(user={"token": SECRET}), server="http://one.invalid")) == ""


def test_a_server_without_a_scheme_is_plain_http(use):
    file = config(cluster={"certificate-authority-data": encoded("ca")})
    assert use(file, server="one.invalid:8001").endpoint.server == "http://one.invalid:8001"


def test_a_token_file_beats_a_token_and_the_flag_beats_both(use, tmp_path):
    (tmp_path / "token").write_text(" filed\n")
    file = config(user={"token": "inline", "tokenFile": "../token"})
    assert authorization(use(file)) == "Bearer filed"
    assert authorization(use(file, token="flag")) == "Bearer flag"


def test_a_token_file_is_read_again_each_minute_and_a_gap_in_its_rotation_is_bridged(use, tmp_path):
    token, now = tmp_path / "token", 0
    token.write_text("first")
    connection = use(config(user={"tokenFile": str(token)}))
    credentials = Credentials(connection.identity, connection.endpoint, clock=lambda: now)
    credentials.current()
    token.write_text("second")
    assert credentials.current().authorization == "Bearer first"
    now = 61
    assert credentials.current().authorization == "Bearer second"
    token.unlink()
    now = 122
    assert credentials.current().authorization == "Bearer second"


def test_basic_and_stored_oidc_credentials_are_used(use):
    assert authorization(use(config(user={"username": "a", "password": "b"}))) == "Basic YTpi"
    oidc = {"auth-provider": {"name": "oidc", "config": {"id-token": "jwt"}}}
    assert authorization(use(config(user=oidc))) == "Bearer jwt"


def test_impersonation_comes_from_the_file_and_flags_override_it(use):
    file = config(user={"as": "ann", "as-groups": ["a"], "as-user-extra": {"scope": ["x", "z"]}})
    extra = (("scope", "x"), ("scope", "z"))
    assert use(file).impersonation == Impersonation("ann", "", ("a",), extra)
    assert use(file, as_user="bob", as_groups=("b",), as_uid="7").impersonation == Impersonation(
        "bob", "7", ("b",), extra
    )


@pytest.mark.usefixtures("in_a_pod")
def test_a_pod_uses_its_service_account_only_when_nothing_else_is_configured(use):
    connection = use(None)
    assert (connection.endpoint.server, connection.endpoint.authority) == ("https://[::1]:443", b"pod-ca")
    assert (authorization(connection), connection.namespace) == ("Bearer pod-token", "pod-space")
    assert use(config()).endpoint.server == SERVER
    assert authorization(use(b"", server=SERVER)) == ""
    with pytest.raises(KubeError, match='context "typo"'):
        use(config(), context="typo")


@pytest.mark.parametrize(
    ("document", "flags", "message"),
    [
        (None, {}, "no cluster is configured .*set KUBECONFIG"),
        (config(current=""), {}, "selects no cluster; use --context with one of: one"),
        (config(), {"kubeconfig": "/no/such"}, "cannot read kubeconfig /no/such: No such file"),
        (config(), {"kubeconfig": "/"}, "Is a directory"),
        (config(), {"context": "x"}, 'context "x" is not in the kubeconfig; use --context with one of: one'),
        (config(), {"cluster": "x"}, 'cluster "x" is not in'),
        (config(), {"user": "x"}, 'user "x" is not in'),
        (config(), {"as_groups": ("g",)}, "add --as"),
        (config(), {"server": "https://x:port"}, "not a valid URL"),
        (config(), {"token": f"{SECRET}\n"}, "line break"),
        (config(cluster={"server": ""}), {}, r"clusters\[0\].cluster.server is missing"),
        (config(cluster={"proxy-url": f"ftp://me:{SECRET}@x"}), {}, "proxy-url must be"),
        (config(cluster={"certificate-authority-data": "Y2E=", "insecure-skip-tls-verify": True}), {}, "both set"),
        (config(user={"client-certificate-data": "Y2E="}), {}, "has no key"),
        (config(user={"client-certificate-data": "Y2E=", "client-key-data": SECRET}), {}, "is not base64"),
        (config(user={"client-certificate-data": "Y2E=", "client-key": encoded(SECRET) * 30}), {}, "not a path"),
        (config(user={"token": [SECRET]}), {}, "token must be text"),
        (config(user={"token": SECRET, "username": "a"}), {}, "both a token and a username"),
        (config(user={"tokenFile": "gone"}), {}, "cannot read tokenFile .*gone"),
        (config(user={"auth-provider": {"name": "gcp"}}), {}, "exec credential plugin"),
        ({**config(), "users": config()["users"] * 2}, {}, 'two entries named "one"'),
        ({"apiVersion": "v1", "kind": "Pod"}, {}, "kind must be Config"),
        (SECRET.encode(), {}, "is not a kubeconfig"),
        (f"a: b\ntoken: *{SECRET}\n".encode(), {}, r"not valid YAML \(line 2\)"),
    ],
)
def test_a_bad_configuration_is_named_and_its_secrets_are_not(use, document, flags, message):
    with pytest.raises(KubeError, match=message) as caught:
        authorization(use(document, **flags))
    assert SECRET not in str(caught.value)
    assert encoded(SECRET) not in str(caught.value)


def test_no_secret_is_in_a_repr(use):
    connection = use(config(user={"token": SECRET}, cluster={"proxy-url": f"http://me:{SECRET}@x.invalid"}))
    assert SECRET not in repr((connection, ConnectionFlags(token=SECRET, password=SECRET), connect(ConnectionFlags())))


def _slots(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _slots(node[key])


def _damaged(document, chance):
    if chance.random() < 0.5:
        document = copy.deepcopy(document)
        parent, key = chance.choice([*_slots(document)])
        parent[key] = chance.choice([None, True, 7, 1.5, "", "\0", "é\n", "//[", [], [[SECRET]], {}, {1: [SECRET]}])
        return json.dumps(document).encode()
    text = bytearray(yaml.safe_dump(document).encode())
    for _ in range(chance.randint(1, 3)):
        at = chance.choice([chance.randrange(len(text)), max(text.rfind(SECRET.encode()), 0)])
        noise = [b"", b"\n", b"\t", b"\xff", b"\0", b"*", b"&", b"!", b"!!int ", b'"', b"{", b"[", b": ", b"- ", b"? "]
        text[at : at + chance.choice([0, 0, 1, 5])] = chance.choice(noise)
    return bytes(text)


@pytest.mark.slow
def test_a_damaged_file_gives_no_traceback_and_no_secret(use):
    user = {"token": SECRET, "client-certificate-data": "Y2E=", "client-key-data": encoded(SECRET), "as": "ann"}
    user |= {"as-groups": ["a"], "as-user-extra": {"k": ["v"]}}
    cluster = {"certificate-authority-data": "Y2E=", "proxy-url": f"http://me:{SECRET}@x.invalid"}
    document = config(user=user, cluster={**cluster, "extensions": [{"name": "x", "extension": {}}]})
    chance, messages = random.Random(1), []
    for _ in range(600):
        try:
            authorization(use(_damaged(document, chance)))
            connect(ConnectionFlags())
        except KubeError as error:
            messages.append(str(error))
    assert 100 < len(messages) < 600
    assert [message for message in messages if SECRET in message or encoded(SECRET) in message] == []
