"""Builds the connection pool with the official client: TLS, proxies and keep-alive."""

import os
import ssl
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import urllib3

from kubectl_kruise.kube.connection import Endpoint
from kubectl_kruise.kube.credentials import Credential
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.kube.proxies import proxy_for


def open_pool(endpoint: Endpoint, credential: Credential, size: int) -> urllib3.HTTPConnectionPool:
    from kubectl_kruise.kube.official import Configuration, RESTClientObject

    settings = Configuration(host=endpoint.server)
    settings.verify_ssl = not endpoint.insecure
    settings.tls_server_name = endpoint.tls_server_name or None
    settings.connection_pool_maxsize = size
    settings.keep_alive = True
    settings.retries = False
    proxy = proxy_for(endpoint)
    _set_proxy(settings, proxy, endpoint, credential)
    try:
        manager: urllib3.PoolManager = RESTClientObject(settings).pool_manager
        if endpoint.server.startswith("https:"):
            # One context for all connections: certificates are parsed once, and the key needs no file.
            manager.connection_pool_kw["ssl_context"] = _tls_context(endpoint, credential)
        if socks := manager.connection_pool_kw.get("_socks_options"):
            # urllib3 would send a login that it finds in the URL with its percent signs.
            socks["username"], socks["password"] = _login_in(proxy)
        return manager.connection_from_url(endpoint.server)
    except (urllib3.exceptions.HTTPError, ValueError):
        raise KubeError("the server or proxy address is not a valid URL", remedy="check the kubeconfig") from None


def _set_proxy(settings: Any, proxy: str, endpoint: Endpoint, credential: Credential) -> None:
    url = urlsplit(proxy)
    address, settings.no_proxy = url.netloc.rpartition("@")[2], ""
    if url.scheme.startswith("socks5"):
        # kubectl has the proxy resolve the server's name, which is often known only on the far side.
        settings.proxy = f"socks5h://{address}"
        return
    settings.proxy = f"{url.scheme}://{address}" if proxy else None
    if url.username:
        login = ":".join(_login_in(proxy))
        settings.proxy_headers = urllib3.make_headers(proxy_basic_auth=login.encode().decode("latin-1"))
    if url.scheme == "https":
        # kubectl meets the proxy with the server's TLS settings. A proxy with a public certificate works here too.
        settings.proxy_ssl_context = _tls_context(endpoint, credential)
        settings.proxy_ssl_context.load_default_certs()


def _login_in(proxy: str) -> tuple[str, str]:
    url = urlsplit(proxy)
    return unquote(url.username or ""), unquote(url.password or "")


def _tls_context(endpoint: Endpoint, credential: Credential) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if endpoint.insecure:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        warnings.filterwarnings("ignore", category=urllib3.exceptions.InsecureRequestWarning)
    elif endpoint.authority:
        # kubectl trusts whatever it is given, even an intermediate authority.
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        try:
            context.load_verify_locations(cadata=endpoint.authority.decode("ascii", errors="ignore"))
        except (ssl.SSLError, ValueError):
            raise KubeError("the certificate authority is not in PEM form", remedy="check the kubeconfig") from None
    else:
        context.load_default_certs()
    if credential.certificate:
        try:
            with _briefly_as_file(credential.certificate + b"\n" + credential.key) as path:
                # Without a password, OpenSSL would prompt for an encrypted key.
                context.load_cert_chain(path, password="")
        except ssl.SSLError:
            raise KubeError(
                "the client certificate and key are not a matching, unencrypted PEM pair", remedy="check the kubeconfig"
            ) from None
    return context


@contextmanager
def _briefly_as_file(secret: bytes) -> Iterator[str]:
    """Python loads keys only by path. On Linux the file is in memory, so even SIGKILL leaves nothing behind."""
    if hasattr(os, "memfd_create") and Path("/proc/self/fd").is_dir():
        with os.fdopen(os.memfd_create("key"), "wb") as file:
            file.write(secret)
            file.flush()
            yield f"/proc/self/fd/{file.fileno()}"
    else:
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "key").write_bytes(secret)
            yield str(Path(directory, "key"))
