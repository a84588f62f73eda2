"""Which proxy, if any, leads to a server. The rules are those of Go programs, and so of kubectl."""

import ipaddress
import os
import re
from contextlib import suppress
from urllib.parse import urlsplit

from kubectl_kruise.kube.connection import Endpoint
from kubectl_kruise.kube.errors import KubeError
from kubectl_kruise.kube.kubeconfig import is_url

_HOST_AND_PORT = re.compile(r"(?:\[(?P<bracketed>.*)\]|(?P<plain>[^:]*)):(?P<port>[^:]*)")


def is_loopback(server: str) -> bool:
    host = urlsplit(server).hostname or ""
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def proxy_for(endpoint: Endpoint) -> str:
    """`proxy-url` always applies; the environment's proxy spares loopback and NO_PROXY. Empty for none."""
    if endpoint.proxy_url or is_loopback(endpoint.server):
        return endpoint.proxy_url
    url = urlsplit(endpoint.server)
    host, port = url.hostname or "", url.port or (443 if url.scheme == "https" else 80)
    variable = f"{url.scheme.upper()}_PROXY"
    proxy = _environment(variable)
    if not proxy or any(_covers(entry.strip(), host, port) for entry in _environment("NO_PROXY").lower().split(",")):
        return ""
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if not is_url(proxy, ("http", "https", "socks5", "socks5h")):
        raise KubeError(f"{variable} is not a valid proxy URL", remedy="correct or unset it")
    return proxy


def _covers(entry: str, host: str, port: int) -> bool:
    """Whether one entry of NO_PROXY names this server. One that is malformed names none."""
    if entry == "*":
        return True
    address = _address(host)
    if "/" in entry:
        with suppress(ValueError):
            return address is not None and address in ipaddress.ip_network(entry, strict=False)
        return False
    if parts := _HOST_AND_PORT.fullmatch(entry):
        if parts["port"] not in ("", str(port)):
            return False
        entry = parts["bracketed"] or parts["plain"] or ""
    if address or not entry:
        return address is not None and address == _address(entry)
    # A leading dot leaves out the domain itself.
    return host.endswith(entry.removeprefix("*")) if entry.startswith((".", "*.")) else f".{host}".endswith(f".{entry}")


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _environment(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.lower(), "")
