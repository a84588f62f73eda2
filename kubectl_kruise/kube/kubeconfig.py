"""Decides which server to talk to, and as whom, from kubectl's flags, the kubeconfig or the pod's service account."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from kubectl_kruise.common.text import some_of
from kubectl_kruise.kube.connection import (
    Connection,
    ConnectionFlags,
    Endpoint,
    Impersonation,
    OidcUser,
    UserCredentials,
)
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.kube.kubeconfig_files import KubeconfigEntry, load_kubeconfig, read_file, search_path

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_URL_CHARACTERS = re.compile(r"[!-~]+")


def resolve(flags: ConnectionFlags, service_account: Path = SERVICE_ACCOUNT) -> Connection:
    config = load_kubeconfig(flags.kubeconfig)
    context = _choose("context", flags.context or config.current_context, config.contexts)
    cluster = _choose("cluster", flags.cluster or context.text("cluster"), config.clusters)
    # kubectl lets a context name a user that no file defines, so that flags can supply the credentials.
    user = (
        _choose("user", flags.user, config.users)
        if flags.user
        else config.users.get(context.text("user"), KubeconfigEntry())
    )
    namespace = flags.namespace or context.text("namespace")

    pod_server = _server_seen_from_pod(service_account)
    if pod_server and not namespace:
        namespace = _namespace_of_pod(service_account)
    if not flags.server and not cluster.text("server"):
        if not pod_server or cluster.fields:
            raise _no_cluster(flags, cluster, list(config.contexts))
        cluster = KubeconfigEntry(
            {"server": pod_server, "certificate-authority": "ca.crt"}, file=service_account / "token"
        )
        user = KubeconfigEntry({"tokenFile": "token"}, file=service_account / "token")

    endpoint = _endpoint(flags, cluster)
    # As in kubectl, credentials never travel over plain HTTP.
    identity = (
        _identity(flags, flags.user or context.text("user"), user)
        if endpoint.server.startswith("https:")
        else UserCredentials()
    )
    return Connection(endpoint, identity, _impersonation(flags, user), namespace or "default")


def _choose(kind: str, name: str, entries: dict[str, KubeconfigEntry]) -> KubeconfigEntry:
    if name and name not in entries:
        known = f"use --{kind} with one of: {some_of(sorted(entries), 8)}" if entries else ""
        raise KubeError(
            f'{kind} "{name}" is not in the kubeconfig', remedy=known or "check --kubeconfig and KUBECONFIG"
        )
    return entries.get(name, KubeconfigEntry())


def _no_cluster(flags: ConnectionFlags, cluster: KubeconfigEntry, contexts: list[str]) -> KubeError:
    if cluster.label:
        return cluster.invalid("server", "is missing")
    if contexts:
        return KubeError(
            "the kubeconfig selects no cluster", remedy=f"use --context with one of: {some_of(sorted(contexts), 8)}"
        )
    looked_in = ", ".join(map(str, search_path(flags.kubeconfig))) or "KUBECONFIG"
    return KubeError(
        f"no cluster is configured (looked in {looked_in})",
        remedy="set KUBECONFIG or pass --kubeconfig, or try 'kubectl kruise sandbox up'",
    )


def _server_seen_from_pod(service_account: Path) -> str:
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT")
    if not host or not port or not os.access(service_account / "token", os.F_OK):
        return ""
    return f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"


def _namespace_of_pod(service_account: Path) -> str:
    try:
        return os.environ.get("POD_NAMESPACE") or (service_account / "namespace").read_text(errors="replace").strip()
    except OSError:
        return ""


def _endpoint(flags: ConnectionFlags, cluster: KubeconfigEntry) -> Endpoint:
    # Either flag replaces everything that the file says about trusting the server.
    if flags.insecure_skip_tls_verify or flags.certificate_authority:
        insecure = flags.insecure_skip_tls_verify
        authority = _pem(KubeconfigEntry(), "certificate-authority", flags.certificate_authority)
    else:
        insecure, authority = cluster.flag("insecure-skip-tls-verify"), _pem(cluster, "certificate-authority")
    if insecure and authority:
        raise KubeError("a certificate authority and insecure-skip-tls-verify are both set", remedy="drop one of them")
    proxy_url = cluster.text("proxy-url")
    if proxy_url and not is_url(proxy_url, ("http", "https", "socks5")):
        raise cluster.invalid("proxy-url", "must be an http, https or socks5 URL")
    extensions = {item.text("name"): item.fields.get("extension") for item in cluster.children("extensions")}
    return Endpoint(
        server=_server_url(flags.server or cluster.text("server")),
        authority=authority,
        insecure=insecure,
        tls_server_name=flags.tls_server_name or ("" if flags.server else cluster.text("tls-server-name")),
        proxy_url=proxy_url,
        disable_compression=flags.disable_compression or cluster.flag("disable-compression"),
        exec_config=extensions.get("client.authentication.k8s.io/exec"),
    )


def is_url(text: str, schemes: tuple[str, ...]) -> bool:
    try:
        url = urlsplit(text)
        return bool(_URL_CHARACTERS.fullmatch(text) and url.scheme in schemes and url.hostname and url.port != 0)
    except ValueError:
        return False


def _server_url(server: str) -> str:
    if "://" not in server:
        # As in kubectl, where `-s localhost:8001` is the way to reach `kubectl proxy`.
        server = f"http://{server}"
    if not is_url(server, ("http", "https")):
        raise KubeError("the server address is not a valid URL", remedy="write it like https://host:6443")
    url = urlsplit(server)
    # The address is shown in errors, so a password inside it is dropped.
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}"


def _pem(entry: KubeconfigEntry, key: str, override: str = "") -> bytes:
    if override:
        return read_file(override, key)
    path, data = entry.path(key), entry.data(f"{key}-data")
    if path and data:
        raise entry.invalid(key, f"and {key}-data are both set")
    return read_file(path, key) if path else data


def _identity(flags: ConnectionFlags, name: str, user: KubeconfigEntry) -> UserCredentials:
    certificate = _pem(user, "client-certificate", flags.client_certificate)
    token = flags.token or user.text("token")
    identity = UserCredentials(
        token=token,
        # kubectl lets the file beat even --token. Acting as someone other than the user asked for is worse.
        token_file="" if flags.token else user.path("tokenFile"),
        username=flags.username or user.text("username"),
        password=flags.password or user.text("password"),
        certificate=certificate,
        key=_pem(user, "client-key", flags.client_key) if certificate else b"",
        exec_plugin=user.child("exec") if user.fields.get("exec") is not None else None,
        oidc=None if token else _oidc_user(name, user),
    )
    if identity.certificate and not identity.key:
        raise KubeError("the client certificate has no key", remedy="set client-key as well")
    if (identity.token or identity.token_file or identity.oidc) and (identity.username or identity.password):
        raise KubeError("both a token and a username or password are set", remedy="drop one of them")
    return identity


def _oidc_user(name: str, user: KubeconfigEntry) -> OidcUser | None:
    provider = user.child("auth-provider")
    if provider.fields and provider.text("name") != "oidc":
        raise KubeError(
            f"kubeconfig {user.file}: {user.label}auth-provider is not oidc, the only one that kubectl still has",
            remedy="switch to an exec credential plugin",
        )
    return OidcUser(name, provider.child("config")) if provider.fields else None


def _impersonation(flags: ConnectionFlags, user: KubeconfigEntry) -> Impersonation:
    extra = user.child("as-user-extra")
    wanted = Impersonation(
        user=flags.as_user or user.text("as"),
        uid=flags.as_uid or user.text("as-uid"),
        groups=flags.as_groups or user.texts("as-groups"),
        extra=tuple((key, value) for key in extra.fields for value in extra.texts(key)),
    )
    if not wanted.user and wanted != Impersonation():
        raise KubeError("impersonating a group or a UID needs a user too", remedy="add --as")
    return wanted
